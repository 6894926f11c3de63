use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;

/// Print a shell's script for completing commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench completions bash > ~/.local/share/bash-completion/completions/chessbench
  chessbench completions fish > ~/.config/fish/completions/chessbench.fish")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    // The generator panics if its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "chessbench", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
