//! One file for each command. The comment on each `Args` is the command's help.

#[cfg(feature = "full")]
mod agents;
mod bench;
mod card;
mod compare;
mod compete;
mod completions;
mod demo;
mod doctor;
mod engine;
#[cfg(feature = "full")]
mod export;
mod game;
mod games;
mod generate;
mod head_to_head;
mod import;
mod ladder;
mod leaderboard;
#[cfg(feature = "full")]
mod mcp;
mod merge;
#[cfg(feature = "full")]
mod puzzles;
mod reference;
mod run;
mod score;
#[cfg(feature = "full")]
mod serve;
#[cfg(feature = "full")]
mod toolchain;
mod verify;
#[cfg(feature = "full")]
mod worker;

use std::{path::PathBuf, process::ExitCode};

use crate::context::Context;

/// Rates a language model by the chess engine it can write
#[derive(clap::Parser)]
#[command(
    version,
    after_help = "Examples:
  chessbench demo                                  try the whole benchmark, with no key
  chessbench bench anthropic/claude-opus-4-7       benchmark a model
  chessbench compare step-40000 step-20000         compare two models or checkpoints
  chessbench score ./my-engine                     rate a folder that was written elsewhere
  chessbench games --forfeits; chessbench game 17  see why an engine forfeited
  chessbench export public                         publish the board

Words:
  entrant  a model together with its server, parameters and edition
  entry    an entrant's first run, whose engine represents it on the board
  sample   any later run of an entrant
  edition  a version of the brief: standard, or sparring, in which a model can test its engine
  pool     games that were played under the same rules, and so are rated together
  rung     an opponent of known strength on the ladder that new engines are rated against"
)]
pub struct Cli {
    /// The folder that holds the database and the runs
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "CHESSBENCH_HOME",
        default_value = "runs",
        help_heading = "Global options"
    )]
    home: PathBuf,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Demo(demo::Args),
    Bench(Box<bench::Args>),
    Generate(Box<generate::Args>),
    Score(score::Args),
    #[cfg(feature = "full")]
    Mcp(mcp::Args),
    Engine(engine::Args),
    Compete(compete::Args),
    Match(head_to_head::Args),
    Leaderboard(leaderboard::Args),
    Card(card::Args),
    Compare(compare::Args),
    Ladder(ladder::Args),
    Games(games::Args),
    Game(game::Args),
    Verify(verify::Args),
    #[cfg(feature = "full")]
    Worker(worker::Args),
    Run(run::Args),
    Import(import::Args),
    Merge(merge::Args),
    #[cfg(feature = "full")]
    Serve(serve::Args),
    #[cfg(feature = "full")]
    Export(export::Args),
    #[cfg(feature = "full")]
    Puzzles(puzzles::Args),
    #[cfg(feature = "full")]
    Agents(agents::Args),
    #[cfg(feature = "full")]
    Toolchain(toolchain::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    ReferenceEngine(reference::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let context = Context { home: self.home, json: self.json };
        match self.command {
            Command::Demo(args) => return demo::run(&context, args),
            Command::Bench(args) => return bench::run(&context, *args),
            Command::Score(args) => return score::run(&context, args),
            #[cfg(feature = "full")]
            Command::Mcp(args) => mcp::run(args)?,
            Command::Card(args) => card::run(&context, args)?,
            Command::Merge(args) => merge::run(&context, args)?,
            Command::Compare(args) => compare::run(&context, args)?,
            Command::Generate(args) => return generate::run(&context, *args),
            Command::Engine(args) => return engine::run(&context, args),
            Command::Compete(args) => compete::run(&context, args)?,
            Command::Match(args) => head_to_head::run(&context, args)?,
            Command::Leaderboard(args) => leaderboard::run(&context, args)?,
            Command::Ladder(args) => ladder::run(&context, args)?,
            Command::Games(args) => games::run(&context, args)?,
            Command::Game(args) => game::run(&context, args)?,
            Command::Run(args) => run::run(&context, args)?,
            Command::Import(args) => import::run(&context, args)?,
            #[cfg(feature = "full")]
            Command::Serve(args) => serve::run(&context, args)?,
            #[cfg(feature = "full")]
            Command::Export(args) => export::run(&context, args)?,
            Command::Verify(args) => return verify::run(&context, args),
            #[cfg(feature = "full")]
            Command::Toolchain(args) => toolchain::run(&context, args)?,
            #[cfg(feature = "full")]
            Command::Worker(args) => worker::run(args)?,
            #[cfg(feature = "full")]
            Command::Puzzles(args) => puzzles::run(&context, args)?,
            #[cfg(feature = "full")]
            Command::Agents(args) => agents::run(&context, args)?,
            Command::Doctor(args) => return doctor::run(&context, args),
            Command::Completions(args) => completions::run(args)?,
            Command::ReferenceEngine(args) => reference::run(args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
