//! The conversation with a referee.

use std::io::{self, BufRead, Write};

use shakmaty::{Move, Position};

use crate::{
    STRENGTH_VERSION,
    budget::Planner,
    game::Game,
    search::{Report, search},
};

/// Speaks UCI until `quit` or the end of `input`. Unknown commands are ignored, as UCI asks.
///
/// # Errors
///
/// Only those of reading `input` and writing `output`.
pub fn run(input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    // `None` after a bad `position`: a move for the position before it would mislead.
    let mut game = Some(Game::default());
    let mut planner = Planner::default();
    for line in input.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["uci", ..] => {
                writeln!(output, "id name chessbench reference engine {STRENGTH_VERSION}")?;
                writeln!(output, "id author chessbench\nuciok")?;
            }
            ["isready", ..] => writeln!(output, "readyok")?,
            ["ucinewgame", ..] => (game, planner) = (Some(Game::default()), Planner::default()),
            ["position", words @ ..] => match Game::parse(words) {
                Ok(parsed) => game = Some(parsed),
                Err(error) => {
                    game = None;
                    writeln!(output, "info string {error}")?;
                }
            },
            ["go", words @ ..] => {
                let report = game
                    .as_ref()
                    .and_then(|game| search(game, planner.budget(words, game.position.turn())));
                answer(&mut output, report)?;
            }
            ["quit", ..] => break,
            _ => {}
        }
        output.flush()?;
    }
    Ok(())
}

fn answer(output: &mut impl Write, report: Option<Report>) -> io::Result<()> {
    let Some(Report { depth, nodes, line }) = report else {
        return writeln!(output, "bestmove 0000");
    };
    let score = match line.mate_in() {
        Some(moves) => format!("mate {moves}"),
        None => format!("cp {}", line.score),
    };
    let text = |m: &Move| m.to_uci(shakmaty::CastlingMode::Standard).to_string();
    let pv: Vec<_> = line.moves.iter().map(text).collect();
    writeln!(output, "info depth {depth} score {score} nodes {nodes} pv {}", pv.join(" "))?;
    writeln!(output, "bestmove {}", pv[0])
}
