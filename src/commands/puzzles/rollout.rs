//! `chessbench puzzles rollout`.

use clap::value_parser;
use indicatif::ProgressBar;
use puzzles::{Models, Rollouts, Terms};
use report::Table;
use sandbox::Jail;
use serde_json::json;

use super::asking::{self, Asking};
use crate::{config::Config, context::Context, model, output};

/// Have a prompted model play whole games against Stockfish
///
/// It is asked each position as if it were a puzzle's, and an illegal or unreadable move loses. The
/// games are stored with the home's others, and never touch the board of engines. Repeating the command
/// carries on where it stopped.
#[derive(clap::Args)]
pub struct Args {
    /// provider/model, or a short name from chessbench.toml
    model: String,
    /// How many games there are to be in all
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=2000))]
    games: u32,
    /// Stockfish's depth
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=60))]
    depth: u32,
    /// Draw a game at this length, its opening of 8 plies included
    #[arg(long, value_name = "N", default_value_t = brief::LIMITS.max_plies, value_parser = value_parser!(u32).range(10..=2000))]
    max_plies: u32,
    #[command(flatten)]
    asking: Asking,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { games, depth, max_plies, .. } = args;
    let (target, label) = args.asking.target(&args.model, &Config::load(&context.home)?)?;
    let prompt = args.asking.prompt(context)?.map(|(prompt, _)| prompt).unwrap_or_default();
    let models =
        Models { target: model::client(context, &target, target.cost_limit())?, meta: None };
    let (jail, store, bar) = (Jail::new()?, context.store()?, ProgressBar::new_spinner());
    let opponent = tournament::stockfish(&store, &jail)?.engine;
    let launch = tournament::launch(&store, &jail, &opponent)?;
    let go_on = &|pulse| asking::follow(&bar, pulse);
    let terms = Terms {
        concurrency: 1,
        continue_on_error: false,
        max_cost: target.cost_limit(),
        spent_before: 0.0,
        go_on,
    };
    let played = puzzles::roll_out(
        &store,
        &launch,
        &models,
        &Rollouts { label, prompt, opponent, depth, games, max_plies },
        &terms,
    );
    bar.finish_and_clear();
    let played = played?;
    if context.json {
        return Ok(output::json(&json!({"games": played}))?);
    }
    let mut table = Table::new(&[">Id", "White", "Black", "Result", "Ending", ">Plies"]);
    for game in played {
        let (result, ending) = (output::result(game.result), game.termination.words().to_owned());
        table.row([
            game.id.to_string(),
            game.white,
            game.black,
            result,
            ending,
            game.plies.to_string(),
        ]);
    }
    Ok(output::say(format_args!("{table}\n\nTo see one: chessbench game ID"))?)
}
