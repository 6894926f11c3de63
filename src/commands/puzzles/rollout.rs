//! `chessbench puzzles rollout`.

use clap::value_parser;
use puzzles::{Models, RolledOut, Rollouts, Terms};
use report::{Cell, Sheet, figures::dollars};
use sandbox::Jail;

use super::asking::{self, Asking};
use crate::{bars, config::Config, context::Context, model, output};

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
    let (target, label) = args.asking.target(&args.model, &Config::load(&context.home)?)?;
    let prompt = args.asking.prompt(context)?.map(|(prompt, _)| prompt).unwrap_or_default();
    let models = Models::new(model::client(context, &target, target.cost_limit())?, None);
    let (jail, store, bar) = (Jail::new()?, context.store()?, bars::spinner());
    let mut plan = Rollouts::new(label, tournament::stockfish(&store, &jail)?.engine);
    (plan.prompt, plan.depth) = (prompt, args.depth);
    (plan.games, plan.max_plies) = (args.games, args.max_plies);
    let launch = tournament::launch(&store, &jail, &plan.opponent)?;
    let follow = |pulse| asking::follow(&bar, pulse);
    let mut terms = Terms::new(&follow);
    terms.max_cost = target.cost_limit();
    let played = puzzles::roll_out(&store, &launch, &models, &plan, &terms);
    bar.finish_and_clear();
    Ok(if context.json { output::json(&played?) } else { output::say(describe(&played?)) }?)
}

fn describe(RolledOut { games, record, usage, .. }: &RolledOut) -> String {
    let mut sheet = Sheet::default();
    for game in games {
        sheet.row([
            ("Id", Cell::figure(Some(game.id))),
            ("White", Cell::text(&game.white)),
            ("Black", Cell::text(&game.black)),
            ("Result", Cell::text(output::result(game.result))),
            ("Ending", Cell::text(game.termination.words())),
            ("Plies", Cell::figure(Some(game.plies))),
        ]);
    }
    format!(
        "{}\n\nThe model won {}, drew {} and lost {}, in {}. Cost: {}.\nTo see a game: chessbench game ID",
        sheet.table(),
        record.wins,
        record.draws,
        record.losses,
        output::count(usage.calls, "call"),
        dollars(usage.cost_usd),
    )
}
