//! The score of a folder.

use score::Score;

use crate::{count, interval, one_line};

pub fn text(score: &Score) -> String {
    let mut lines = Vec::new();
    if !score.build.built && !score.build.build_output.is_empty() {
        lines.push(format!("{}\n", score.build.build_output.trim_end()));
    }
    let games = count(score.games, "game");
    if let Some(loss) = score.loss_per_move {
        lines.push(format!("It lost {loss:.1} centipawns a move to Stockfish, in {games}."));
    } else if score.scale.is_some() {
        let elo = score.rating.elo.map(|elo| format!("{elo:.0}, ")).unwrap_or_default();
        lines.push(format!("Rating: {elo}{} at 95%, from {games}.", interval(score.rating)));
    }
    lines.extend(score.build.problems.iter().map(|it| format!("Problem: {}", one_line(it))));
    lines.push(format!("Reward: {:.3}, with seed {}.", score.reward, score.seed));
    lines
        .push("This engine was made elsewhere, so its score is not added to any board.".to_owned());
    lines.join("\n")
}
