use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context as _, bail};
use engines::{Added, NewEngine};
use records::{Backend, EngineName, Role};
use sandbox::Jail;

use crate::{
    context::{Context, Usage},
    flags::{self, BackendFlag},
    output, playing,
};

/// Add, rebuild, list, check and retire engines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench engine add mine ./my-engine/
  chessbench engine add gnuchess /usr/games/gnuchess --arg --uci
  chessbench engine check mine
  chessbench engine list")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(Add),
    Rebuild(Rebuild),
    /// List the engines
    List {
        /// List the ladder's rungs too
        #[arg(long)]
        rungs: bool,
    },
    /// Run the admission check again; the exit status is 1 if any part fails
    Check {
        /// The engine
        name: EngineName,
    },
    /// Take an engine out of play; its games and rating stay
    Retire {
        /// The engine
        name: EngineName,
        /// Bring it back
        #[arg(long)]
        undo: bool,
    },
}

/// Freeze a copy of an engine, check it and register it
///
/// An engine that fails the check is registered all the same, with a warning. Under the name of an
/// anchor that has not played, it becomes that anchor. Adding an engine again restores a copy that
/// was deleted or changed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench engine add toga /usr/games/toga2 --option Hash=64 --option OwnBook=false
  chessbench engine add nn ./nn --read net.nnue --option EvalFile=net.nnue
  chessbench engine add gnuchess /usr/games/gnuchess -- --uci")]
struct Add {
    /// Its name on the board
    name: EngineName,
    /// An executable, or a folder with a Makefile, which is built in the jail
    path: PathBuf,
    /// Set a UCI option before each game; repeatable
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = uci_option)]
    options: Vec<(String, String)>,
    /// Pass an argument to the engine; repeatable
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    args: Vec<String>,
    /// Let it read this file or folder, which it can then open by this same name; repeatable
    #[arg(long = "read", value_name = "PATH")]
    readable: Vec<PathBuf>,
    /// Start it in this folder and let it read all that is there, as cutechess's `dir` does
    #[arg(long = "dir", value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    backend: BackendFlag,
    /// More arguments for the engine
    #[arg(last = true, value_name = "ARG")]
    more_args: Vec<String>,
}

/// Build a model's engine again from its sources, for the other back end
///
/// The result is an added engine, and never the model's entry: the model wrote for another compiler,
/// so a failure to build or to play here is not held against it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench engine rebuild lanternfish --backend wasm")]
struct Rebuild {
    /// The engine, or its run
    engine: String,
    /// What to build it for
    #[arg(long, value_parser = flags::named::<Backend>(), ignore_case = true)]
    backend: Backend,
    /// The new engine's name [default: ENGINE-for-BACKEND]
    #[arg(long)]
    name: Option<EngineName>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Add(args) => add(context, args)?,
        Command::Rebuild(args) => rebuild(context, args)?,
        Command::List { rungs } => {
            let mut engines = context.store_to_report()?.engines()?;
            engines.retain(|known| rungs || known.role != Role::Rung);
            if context.json || context.home.exists() {
                context.show(&engines, report::engine::list(&engines))?;
            }
        }
        Command::Check { name } => return check(context, &name),
        Command::Retire { name, undo } => {
            let store = context.store()?;
            playing::register_named_anchors(&store, &Jail::new()?, &[&name])?;
            let record = store.set_retired(&name, !undo)?;
            let state = if undo { "plays again" } else { "is retired" };
            context.show(&record, format!("{} {state}.", record.engine.name))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(context: &Context, args: Add) -> anyhow::Result<()> {
    let Add { name, path, options, readable, folder, backend: BackendFlag { backend }, .. } = args;
    EngineName::check(&name)?;
    let needs_native =
        engines::anchor_named(&name).is_some() || !readable.is_empty() || folder.is_some();
    if needs_native && !backend.is_native() {
        bail!(Usage("a wasm engine cannot be an anchor, and has no files to --read".into()));
    }
    let (jail, store) = (Jail::new()?.building_for(backend)?, context.store()?);
    let args = [args.args, args.more_args].concat();
    let new = NewEngine { name, path, args, options, readable, folder };
    match engines::add(&store, &jail, new) {
        Err(error @ engines::Error::NotNative(_)) => bail!("{error}, so add --backend wasm"),
        Err(engines::Error::NotBuilt { path, cause }) if context.json => {
            output::json(&score::Build::failed(&cause))?;
            bail!(engines::Error::NotBuilt { path, cause })
        }
        added => show_added(context, added?),
    }
}

fn rebuild(context: &Context, Rebuild { engine, backend, name }: Rebuild) -> anyhow::Result<()> {
    let found = context.runs(&context.store_to_read()?).find(&engine);
    let run = found
        .context("only a run's engine has its sources here; `engine add` builds any folder")?;
    if let Some(engine) = run.engine.as_ref().filter(|_| run.model.backend == backend) {
        bail!(Usage(format!("`{engine}` is a {backend} engine already")));
    }
    let (jail, store) = (Jail::new()?.building_for(backend)?, context.store()?);
    show_added(context, Added::New(engines::rebuild(&store, &jail, &run, name)?))
}

fn show_added(context: &Context, added: Added) -> anyhow::Result<()> {
    let (text, record) = match added {
        Added::Restored(it) => (format!("Restored the executable of {}.", it.engine.name), it),
        Added::New(record) => {
            for check in record.check.failures() {
                Context::warn(&format!("{}: {}", check.name, check.detail));
            }
            (report::engine::added(&record), record)
        }
    };
    context.show(&record, text)
}

fn check(context: &Context, name: &str) -> anyhow::Result<ExitCode> {
    let (jail, store) = (Jail::new()?, context.store()?);
    playing::register_named_anchors(&store, &jail, &[name])?;
    let check = engines::with_check(&store, &jail, store.engine(name)?)?.check;
    context.show(&check, report::engine::checks(&check))?;
    Ok(if check.failures().next().is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn uci_option(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, or NAME= for a button")?;
    if name.trim().is_empty() || text.contains(char::is_control) {
        return Err("an option needs a name, and must fit on one line");
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
