use std::path::PathBuf;

use crate::{bars, context::Context};

/// Write the site as static files, which work from disk and from any folder of a web host
///
/// It holds every source and transcript, but no key, no private server's address and no path of
/// this machine. Exporting again replaces the files of the last export, and never touches any
/// other.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench export public
  chessbench --home runs/demo export ~/www/chessbench")]
pub struct Args {
    /// The folder to write, which is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    context.store_to_report()?;
    let bar = bars::counting("files", None);
    let done = site::export(&context.home, &args.folder, &|all| {
        bar.set_length(all);
        bar.inc(1);
    })?;
    bar.finish_and_clear();
    let text = format!("Wrote {} files. Open {}.", done.files, done.index);
    context.show(&done, text)
}
