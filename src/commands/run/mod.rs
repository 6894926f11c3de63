//! `chessbench run`.

mod bundle;
mod curve;

use std::path::PathBuf;

use entries::{Corpus, Match};
use records::run::RunRecord;
use report::{RunDetails, figures};
use store::Store;

use crate::{context::Context, generation::explain, output};

/// List the models' runs, look into one, or withdraw one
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
    /// Rate each successful build of a run, to see what each turn and dollar bought
    ///
    /// The builds play the ladder at 50 ms a move, unless other controls are named. Their games are kept
    /// in the run's folder, so the command carries on where it stopped, and the run's page draws the
    /// curve. They change neither the board nor which build is the entry.
    #[command(after_help = "\
Examples:
  chessbench run curve mailbox-run1
  chessbench run curve mailbox-run1 --precision 50 --json")]
    Curve(curve::Args),
    /// Write a run's sources, transcript and games as one file, which `import` reads and rebuilds
    #[command(after_help = "Examples:\n  chessbench run bundle mailbox-run1 -o mailbox.tar.zst")]
    Bundle(bundle::Args),
    /// Take a run off the board, with a reason that the board shows
    ///
    /// The run keeps its place, so no other becomes the entry, and on its model's card it counts as a
    /// run without an engine. Its games are kept, and still count for its opponents.
    #[command(after_help = "\
Examples:
  chessbench run withdraw my-model-run2 --why 'It copies another engine.'
  chessbench run withdraw my-model-run2 --undo")]
    Withdraw(Withdraw),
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
struct Withdraw {
    /// The run's id, or the name of its engine
    run: String,
    /// The reason, which is published with the board
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    why: Option<String>,
    /// Put the run back on the board
    #[arg(long, conflicts_with = "why")]
    undo: bool,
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

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    match args.command {
        Command::List => {
            entries::check_listed(&store).unwrap_or_else(|error| Context::warn(&error));
            for run in context.runs(&store).missing()? {
                Context::warn(&report::runs::missing(&run));
            }
            let none = "There are no runs yet. `chessbench generate MODEL` starts one.";
            list(context, &context.runs(&store).all()?, none)?;
        }
        Command::Recover => {
            let runs = entries::recover(context.runs(&context.store()?))?;
            list(context, &runs, "The database lists every run already.")?;
        }
        Command::Withdraw(Withdraw { run, why, .. }) => {
            // A mistyped run or home is refused before any home is created.
            let (id, store) = (context.runs(&store).find(&run)?.id, context.store()?);
            let (run, state) = match why {
                Some(why) => (context.runs(&store).withdraw(&id, &why), "is off the board"),
                None => (context.runs(&store).reinstate(&id), "is back on the board"),
            };
            context.show(&run.map_err(explain)?, format!("{id} {state}."))?;
        }
        Command::Show(args) => show(context, &store, &args)?,
        Command::Bundle(args) => bundle::run(context, &store, args)?,
        Command::Curve(args) => curve::run(context, &store, args)?,
        Command::Similarity(subject) => {
            let matches = subject.compare(context, &store)?.1;
            context.show(&matches, figures::similarity(&matches))?;
        }
    }
    Ok(())
}

fn list(context: &Context, runs: &[RunRecord], if_none: &str) -> anyhow::Result<()> {
    let text = if runs.is_empty() { if_none.to_owned() } else { figures::table(runs).to_string() };
    context.show(&runs, text)
}

fn show(context: &Context, store: &Store, args: &Show) -> anyhow::Result<()> {
    let (run, matches) = args.subject.compare(context, store)?;
    let folder = entries::folder(store, &run.id);
    let transcript = folder.transcript()?;
    let sources = args.sources.then(|| folder.sources(&run)).transpose()?;
    let details = RunDetails {
        run: &run,
        per_turn: report::turns(&transcript),
        similarity: matches,
        transcript: args.transcript.then(|| transcript.entries()),
        sources: sources.map(FromIterator::from_iter),
    };
    if context.json {
        return Ok(output::json(&details)?);
    }
    output::say(report::labelled(&report::facts(&run, &folder, &transcript)))?;
    details.sections().try_for_each(output::say)?;
    if !args.transcript && !args.sources {
        output::say("\n--transcript adds every reply, call and result, and --sources the code.")?;
    }
    Ok(())
}

impl Subject {
    fn compare(&self, context: &Context, store: &Store) -> anyhow::Result<(RunRecord, Vec<Match>)> {
        let run = context.runs(store).find(&self.run)?;
        let corpus = Corpus::read(&self.compare_with, &context.config()?, Context::warn)?;
        let matches = corpus.with_runs(context.runs(store))?.matches(&run);
        Ok((run, matches))
    }
}
