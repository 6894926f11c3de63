use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context as _, bail, ensure};
use sandbox::Jail;
use store::Store;
use tournament::{Imported, Importer, Source};

use crate::{
    context::Context,
    output::{self, count},
    play,
    text::Encoding,
};

const DATABASE: &str = "competition.sqlite3";
const GENERATIONS: &str = "generations";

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
    /// The original's folder, its competition.sqlite3 or its generations; a PGN file; or a bundle
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Names the pool, import:LABEL, and ends the engines' names [default: original, bundles, or the
    /// PGN file's name]
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Competition,
    Generations,
    Bundle,
    Pgn,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mut sources = Vec::new();
    for path in &args.paths {
        sources.extend(find(path).with_context(|| cannot(path))?);
    }
    let label = args.label.unwrap_or_else(|| match &sources[0] {
        (Kind::Competition | Kind::Generations, _) => "original".to_owned(),
        (Kind::Bundle, _) => "bundles".to_owned(),
        (Kind::Pgn, path) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
    });
    let store = context.store()?;
    let mut importer = Importer::new(&store, &label)?;
    for (kind, path) in &sources {
        let open = || Ok(args.encoding.decode(File::open(path)?));
        let source = match kind {
            Kind::Competition => Source::Competition(path),
            Kind::Generations => Source::Generations(path),
            Kind::Bundle => register_ladder(&store).map(|()| Source::Bundle(path))?,
            Kind::Pgn => Source::Pgn(&open),
        };
        let building = |name: &str| output::note(format_args!("Taking in {name}."));
        importer.add(source, &building).with_context(|| cannot(path))?;
    }
    let imported = importer.finish();
    imported.warnings.iter().for_each(|text| output::note(format_args!("warning: {text}")));
    if context.json { output::json(&imported) } else { output::say(in_words(&imported)?) }?;
    Ok(ExitCode::SUCCESS)
}

fn cannot(path: &Path) -> String {
    format!("cannot import {}", path.display())
}

/// A bundle's games against rungs are rated through the home's ladder.
fn register_ladder(store: &Store) -> anyhow::Result<()> {
    play::register_anchors(store, &Jail::new()?)?;
    Ok(tournament::register_rungs(store).map(drop)?)
}

/// What lies at `path`. The original's database brings the generations that belong to it.
fn find(path: &Path) -> anyhow::Result<Vec<(Kind, PathBuf)>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_dir() {
        ensure!(metadata.is_file(), "it is read twice, so give a file and not a pipe");
        let mut start = Vec::new();
        File::open(path)?.take(16).read_to_end(&mut start)?;
        return Ok(match start.as_slice() {
            b"SQLite format 3\0" => with_generations(path)?,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => vec![(Kind::Bundle, path.to_owned())],
            _ => vec![(Kind::Pgn, path.to_owned())],
        });
    }
    let databases = [path.join("results").join(DATABASE), path.join(DATABASE)];
    if let Some(database) = databases.iter().find(|database| database.is_file()) {
        return with_generations(database);
    }
    let folders = [path.join(GENERATIONS), path.canonicalize()?];
    match folders.into_iter().find(|folder| folder.is_dir() && folder.ends_with(GENERATIONS)) {
        Some(folder) => Ok(vec![(Kind::Generations, folder)]),
        None => bail!("the folder holds neither {DATABASE} nor {GENERATIONS}/"),
    }
}

fn with_generations(database: &Path) -> anyhow::Result<Vec<(Kind, PathBuf)>> {
    let absolute = database.canonicalize()?;
    let mut near = absolute.ancestors().skip(1).take(2).map(|folder| folder.join(GENERATIONS));
    let generations = near.find(|folder| folder.is_dir()).map(|folder| (Kind::Generations, folder));
    Ok([(Kind::Competition, database.to_owned())].into_iter().chain(generations).collect())
}

fn in_words(imported: &Imported) -> anyhow::Result<String> {
    let Imported { games, unfinished, known_games, unnamed, engines, runs, .. } = imported;
    let mut lines = vec![format!(
        "Imported {}, {} and {}.",
        count(*games, "game"),
        count(engines.len() as u64, "engine"),
        count(runs.len() as u64, "run")
    )];
    for (games, what) in [
        (unfinished, "Kept as void, since there is no result"),
        (known_games, "Already here"),
        (unnamed, "Left out, without two named players"),
    ] {
        lines.extend((*games > 0).then(|| format!("{what}: {}.", count(*games, "game"))));
    }
    for pool in &imported.pools {
        lines.push(format!(
            "To rate them: chessbench leaderboard --pool {}",
            shlex::try_quote(pool)?
        ));
    }
    Ok(lines.join("\n"))
}
