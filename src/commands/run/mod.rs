//! `chessbench run`.

mod bundle;
mod summary;
mod transcript;

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use records::run::RunRecord;
use report::figures;
use serde::Serialize;
use store::Store;

use crate::{
    config::Config,
    context::Context,
    generation::{
        self,
        matches::{Library, Match},
    },
    output,
};

/// List the models' runs, or look into one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chessbench run list
  chessbench run show mailbox-run1
  chessbench run show mailbox-run1 --transcript
  chessbench run similarity mailbox-run1 --compare-with ~/src/Stockfish")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Every run, in the order in which they were started
    #[command(after_help = "Examples:\n  chessbench run list\n  chessbench run list --json")]
    List,
    /// A run's status, manifest, tokens and cost, and if asked its transcript and sources
    #[command(after_help = "\
Examples:
  chessbench run show mailbox-run1
  chessbench run show mailbox-run1 --transcript | less
  chessbench run show mailbox-run1 --sources --json")]
    Show(Show),
    /// How much of a run's source is found in other runs and other engines
    #[command(after_help = "\
Examples:
  chessbench run similarity mailbox-run1
  chessbench run similarity mailbox-run1 --compare-with ~/src/Stockfish --json")]
    Similarity(Subject),
    /// Write a run's sources, transcript and games as one file, which `import` reads and rebuilds
    #[command(after_help = "Examples:\n  chessbench run bundle mailbox-run1 -o mailbox.tar.zst")]
    Bundle(bundle::Args),
    /// Take back the runs in the home's folder after its database was lost, and register their engines
    #[command(after_help = "Examples:\n  chessbench run recover")]
    Recover,
}

#[derive(clap::Args)]
struct Subject {
    /// The run's id, or the name of its engine
    run: String,
    /// Engine sources, a file or a folder, to look for in the run's code (repeatable)
    #[arg(long, value_name = "PATH")]
    compare_with: Vec<PathBuf>,
}

#[derive(clap::Args)]
struct Show {
    #[command(flatten)]
    subject: Subject,
    /// Add every reply, call and result
    #[arg(long)]
    transcript: bool,
    /// Add the sources of the last successful build, or the model's files if there was none
    #[arg(long)]
    sources: bool,
}

/// `run show --json`.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    run: &'a RunRecord,
    per_turn: Vec<report::Turn>,
    similarity: Vec<Match>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Option<&'a [llm::Entry]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<BTreeMap<String, String>>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let store = context.store_to_report()?;
    match args.command {
        Command::List => list(context, &store)?,
        Command::Recover => match generation::recover(&context.store()?)? {
            runs if context.json => output::json(&runs)?,
            runs if runs.is_empty() => output::say("The database lists every run already.")?,
            runs => output::say(figures::table(&runs))?,
        },
        Command::Show(args) => show(context, &store, &args)?,
        Command::Bundle(args) => bundle::run(context, &store, args)?,
        Command::Similarity(subject) => match subject.compare(&store)?.1 {
            matches if context.json => output::json(&matches)?,
            matches => output::say(summary::similarity(&matches))?,
        },
    }
    Ok(ExitCode::SUCCESS)
}

fn list(context: &Context, store: &Store) -> anyhow::Result<()> {
    if let Err(error) = generation::check_listed(store) {
        output::note(format_args!("warning: {error}"));
    }
    for known in store.engines()? {
        if let Some(id) = known.run.filter(|id| !known.retired && !store.run_dir(id).exists()) {
            let name = known.engine.name;
            output::note(format_args!(
                "warning: the folder of run `{id}` is missing; put it back, or retire its engine `{name}`"
            ));
        }
    }
    let runs = generation::readable_runs(store)?;
    if context.json {
        output::json(&runs)?;
    } else if runs.is_empty() {
        output::say("There are no runs yet. `chessbench generate MODEL` starts one.")?;
    } else {
        output::say(figures::table(&runs))?;
    }
    Ok(())
}

fn show(context: &Context, store: &Store, args: &Show) -> anyhow::Result<()> {
    let (run, similarity) = args.subject.compare(store)?;
    let folder = generation::folder(store, &run.id);
    let events = folder.transcript()?;
    let shown = Shown {
        run: &run,
        per_turn: report::turns(&events),
        similarity,
        transcript: args.transcript.then(|| events.entries()),
        sources: args.sources.then(|| folder.sources(&run)).transpose()?.map(BTreeMap::from_iter),
    };
    if context.json {
        return Ok(output::json(&shown)?);
    }
    summary::print(&run, &folder, &events, &shown.per_turn, &shown.similarity)?;
    if !args.transcript && !args.sources {
        output::say("\n--transcript adds every reply, call and result, and --sources the code.")?;
    }
    if args.transcript {
        transcript::print(&events)?;
    }
    for (path, text) in shown.sources.iter().flatten() {
        output::say(format_args!("\n==> {path} <==\n{}", text.replace("\r\n", "\n").trim_end()))?;
    }
    Ok(())
}

impl Subject {
    fn compare(&self, store: &Store) -> anyhow::Result<(RunRecord, Vec<Match>)> {
        let run = generation::find(store, &self.run)?;
        let library = Library::read(&self.compare_with, &Config::load(store.home())?)?;
        let matches = library.with_runs(store)?.matches(&run);
        Ok((run, matches))
    }
}
