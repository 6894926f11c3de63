use play::Placement;
use records::TimeControl;
use store::Store;

use crate::{
    context::Context,
    flags::precision,
    generation::explain,
    interrupt,
    playing::{self, ScaleOptions},
};

/// The cheapest of the standard controls, since a run has many builds.
const CONTROL: TimeControl = brief::TIME_CONTROLS[0];

#[derive(clap::Args)]
pub struct Args {
    /// The run's id, or the name of its engine
    run: String,
    /// Stop once the games put both ends of each 95% interval this near
    #[arg(long, value_name = "ELO", default_value_t = 100.0, value_parser = precision)]
    precision: f64,
    #[command(flatten)]
    games: ScaleOptions,
}

pub fn run(context: &Context, store: &Store, args: Args) -> anyhow::Result<()> {
    let run = context.runs(store).find(&args.run)?;
    let tournament = args.games.tournament(&[CONTROL], run.model.backend)?;
    let placement = Placement { precision: args.precision, max_games: args.games.max_games };
    let store = context.store()?;
    playing::run(&store, "run curve", |with| {
        entries::rate_builds(with, &run, &tournament, placement).map_err(explain)
    })?;
    let curve = entries::curve(&store, &run)?;
    context.show(&curve, report::curve::sheet(&curve).table())?;
    anyhow::ensure!(!interrupt::flag().is_set(), "interrupted; repeat the command to carry on");
    Ok(())
}
