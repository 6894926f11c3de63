use std::path::PathBuf;

use brief::Edition;
use harness::OutsideFolder;
use sandbox::Jail;

use crate::{flags::EditionFlag, output};

/// Serve the brief and its tools to any coding agent, over MCP on stdin and stdout
///
/// The prompt is named `brief`. Nothing here counts the agent's turns, so its engine is never a model's
/// entry. Rate it with `chessbench score`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench mcp ./my-engine
  chessbench mcp ./my-engine --edition sparring
  chessbench mcp ./my-engine --state ./state; chessbench score ./state/last-build")]
pub struct Args {
    /// The folder that the agent writes and builds in, which is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Keep the sources of the last successful build in this folder, which must lie outside DIR
    /// [default: one in the user's cache]
    #[arg(long, value_name = "STATE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    edition: EditionFlag,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let jail = Jail::new()?;
    let state = args.state.map_or_else(|| mcp::default_state(&args.folder), Ok)?;
    let folder = OutsideFolder::open(&args.folder, &state)?;
    output::note(format_args!(
        "Serving the tools on {}. The sources of the last successful build are kept in {}.",
        args.folder.display(),
        folder.last_build().display()
    ));
    Ok(mcp::serve(Edition::named(args.edition.edition), jail, folder)?)
}
