use std::path::{Path, PathBuf};

use anyhow::Context as _;
use import::{Importer, Source};

use crate::{context::Context, flags::Encoding, output};

/// Take in the original ChessBench's results and engines, a PGN file, or a run's bundle
///
/// The games are marked as refereed elsewhere, and have a pool of their own. Engines that come with
/// sources are built in the jail. Importing the same thing again adds only what is new.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench import ~/ChessBench
  chessbench import results/competition.sqlite3 generations
  chessbench import cup.pgn --label spring-cup
  chessbench import their-run.tar.zst")]
pub struct Args {
    /// The original's folder, its competition.sqlite3 or its generations; a PGN file, which may be .gz,
    /// .zst or .zip; or a bundle
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Names the pool, import:LABEL, and ends the engines' names [default: original, bundles, or the
    /// PGN file's name]
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    encoding: Encoding,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let cannot = |path: &Path| format!("cannot import {}", path.display());
    let mut sources = Vec::new();
    for path in &args.paths {
        sources.extend(Source::find(path).with_context(|| cannot(path))?);
    }
    let store = context.store()?;
    let mut importer = Importer::new(&store, &args.label.unwrap_or(sources[0].default_label()))?;
    for source in &sources {
        let added = importer.add(source, args.encoding.encoding, &|it| output::note(it));
        added.with_context(|| cannot(&source.path))?;
    }
    let imported = importer.finish();
    imported.warnings.iter().for_each(|text| output::note(format_args!("warning: {text}")));
    context.show(&imported, report::outcomes::of_import(&imported))
}
