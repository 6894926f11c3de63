use std::process::ExitCode;

use entries::RunSelection;
use play::{Placement, Rules, Tournament};
use records::TimeControl;

use super::bench;
use crate::{
    context::Context,
    generation::{self, RunFlags},
    output, playing,
};

const SAMPLES: [&str; 2] = ["replay/mailbox", "replay/lanternfish"];
const CONTROL: TimeControl = TimeControl::MoveTime(50);
/// As much as two cores can play in about two minutes.
const PLACEMENT: Placement = Placement { precision: 150.0, max_games: 24 };

/// Run the whole benchmark on two bundled samples, with no key
///
/// The samples' recorded turns go through the real tools and jail, and their engines are placed at
/// 50 ms a move. All of it stays in a home of its own: the folder `demo` inside the home.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench demo
  chessbench --home runs/demo games")]
pub struct Args {}

pub fn run(context: &Context, _: Args) -> anyhow::Result<ExitCode> {
    let context = Context { home: context.home.join("demo"), ..context.clone() };
    output::note("Replaying two bundled samples. They are no named model's results.");
    let samples = SAMPLES.map(str::to_owned);
    let (batch, corpus) = RunFlags::default().batch(&context, &samples, RunSelection::Total(1))?;
    let runs = generation::drive(&context, &batch, corpus)?;

    let rules = Rules { controls: vec![CONTROL], ..Rules::default() };
    let (tournament, store) = (Tournament::new(rules), context.store()?);
    let engines = bench::engines_of(&runs);
    let played =
        playing::run(&store, "demo", |with| play::place(with, &tournament, engines, PLACEMENT))?;
    let status = bench::report(&context, &store, &tournament.pool, &runs, played)?;
    if !context.json {
        let home = shlex::try_quote(context.home.to_str().unwrap_or("HOME"))?;
        output::say(format_args!(
            "\nThese are samples, played at {CONTROL} only. To look closer:\n  \
             chessbench --home {home} games\n  \
             chessbench --home {home} run show lanternfish --transcript\n\
             To open its site:\n  \
             chessbench --home {home} serve"
        ))?;
    }
    Ok(status)
}
