use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use serde::Serialize;
use store::Store;

use crate::context::{Context, Usage};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id, or the name of its engine
    run: String,
    /// The file to write [default: RUN.tar.zst]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if there is one
    #[arg(long)]
    overwrite: bool,
}

#[derive(Serialize)]
struct Bundled {
    run: String,
    file: PathBuf,
    games: u64,
}

pub fn run(context: &Context, store: &Store, args: Args) -> anyhow::Result<()> {
    let run = context.runs(store).find(&args.run)?;
    ensure!(
        run.status.is_over() || !run.standing.is_live(),
        "run `{}` is not over ({}), so it is no result yet",
        run.id,
        run.status
    );
    let path = args.output.unwrap_or_else(|| format!("{}.tar.zst", run.id).into());
    ensure!(path != Path::new("-"), Usage("a bundle cannot go to stdout; name a file".into()));
    ensure!(args.overwrite || !path.exists(), "{} exists; --overwrite replaces it", path.display());
    let cannot = || format!("cannot write {}", path.display());
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = (tempfile::Builder::new())
        .make_in(folder, |path| std::fs::File::create_new(path))
        .with_context(cannot)?;
    let games = import::write_bundle(store, &run, &mut file)?;
    file.as_file().sync_all().with_context(cannot)?;
    file.persist(&path).with_context(cannot)?;
    let text = format!(
        "Wrote {}: the sources, the transcript and {}. `chessbench import` reads it.",
        path.display(),
        report::count(games, "game")
    );
    context.show(&Bundled { run: run.id, file: path, games }, text)
}
