use std::{io, num::NonZeroUsize, ops::ControlFlow, process::ExitCode};

use clap::value_parser;
use sandbox::Jail;
use store::Store;
use tournament::{Ladder, LadderPlan};

use crate::{
    bars,
    context::Context,
    interrupt,
    output::{self, Table},
    play,
};

/// Show the ladder between the anchors, or play it for another Stockfish
///
/// The rungs are engines at fixed node counts. Their games are the same on every machine, so the
/// totals for some versions ship with chessbench.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench ladder
  chessbench ladder play
  chessbench leaderboard --rungs")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Play(Play),
    /// Print every link as a line of JSON; saved as ladder.jsonl, they serve any other home
    Export,
}

/// Play the links that this home's engines lack, continuing where it stopped
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench ladder play
  chessbench ladder play --games 200 --stockfish-nodes 100,300,1000,3000")]
struct Play {
    /// The games of each link
    #[arg(long, value_name = "N", default_value_t = LadderPlan::default().games, value_parser = value_parser!(u32).range(2..=2000))]
    games: u32,
    /// The node counts of Stockfish's rungs
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = LadderPlan::default().stockfish_nodes, value_parser = value_parser!(u32).range(1..=1_000_000))]
    stockfish_nodes: Vec<u32>,
    /// The node counts of the reference engine's rungs
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = LadderPlan::default().reference_nodes, value_parser = value_parser!(u32).range(1..=1_000_000))]
    reference_nodes: Vec<u32>,
    /// Play even the links whose totals ship with chessbench, as a check on them
    #[arg(long)]
    afresh: bool,
    /// How many games to play at once [default, and at most: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let export = matches!(args.command, Some(Command::Export));
    if let Some(Command::Play(play)) = args.command {
        play.run(&context.store()?)?;
    }
    let ladder = Ladder::load(&context.store_to_read()?)?;
    if export {
        ladder.write(io::stdout().lock())?;
        return Ok(ExitCode::SUCCESS);
    }
    if context.json {
        output::json(&ladder.links())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::new(&["Lower", "Upper", "Control", ">Games", ">Score", ">Step"]);
    for link in ladder.links() {
        let share = link.score() / link.games() as f64;
        let step = 400.0 * (share / (1.0 - share)).log10();
        table.row([
            link.lower.to_string(),
            link.upper.to_string(),
            link.control.map(String::from).unwrap_or_default(),
            link.games().to_string(),
            format!("{:.1}%", 100.0 * share),
            if step.is_finite() { format!("{step:+.0}") } else { "-".to_owned() },
        ]);
    }
    output::say(table)?;
    Ok(ExitCode::SUCCESS)
}

impl Play {
    fn run(self, store: &Store) -> anyhow::Result<()> {
        let jail = Jail::new()?;
        play::register_anchors(store, &jail)?;
        let mut plan = LadderPlan::default();
        (plan.games, plan.afresh) = (self.games, self.afresh);
        (plan.stockfish_nodes, plan.reference_nodes) = (self.stockfish_nodes, self.reference_nodes);
        plan.jobs = self.jobs.map_or(plan.jobs, NonZeroUsize::get).min(sandbox::cores().len());
        let bar = bars::counting("games", None);
        tournament::extend_ladder(store, &jail, &plan, |played, wanted| {
            bar.set_length(wanted);
            bar.set_position(played);
            if bar.is_hidden() {
                output::note(format_args!("{played}/{wanted} games"));
            }
            if interrupt::requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        bar.finish_and_clear();
        tournament::register_rungs(store)?;
        Ok(())
    }
}
