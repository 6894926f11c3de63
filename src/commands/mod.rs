//! One file for each command. The comment on each `Args` is the command's help.

mod generate;
mod run;

use std::{path::PathBuf, process::ExitCode};

use crate::context::Context;

/// Rates a language model by the chess engine it can write
#[derive(clap::Parser)]
#[command(version)]
pub struct Cli {
    /// The folder that holds the database and the runs
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "CHESSBENCH_HOME",
        default_value = "runs"
    )]
    home: PathBuf,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Generate(Box<generate::Args>),
    Run(run::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let context = Context { home: self.home, json: self.json };
        match self.command {
            Command::Generate(args) => generate::run(&context, *args),
            Command::Run(args) => run::run(&context, args),
        }
    }
}
