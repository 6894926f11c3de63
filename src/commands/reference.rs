use std::io;

/// Run the 1300 anchor as a UCI engine on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:
  printf 'position startpos\\ngo movetime 200\\n' | chessbench reference-engine")]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<()> {
    Ok(reference_engine::run(io::stdin().lock(), io::stdout().lock())?)
}
