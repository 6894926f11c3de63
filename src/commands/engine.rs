use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context as _, bail};
use records::{Backend, CheckReport, Digest, Engine, EngineRecord, PositionForm, Program, Role};
use sandbox::Jail;

use crate::{
    context::{Context, Usage},
    flags::{self, BackendFlag},
    generation,
    output::{self, Table},
    play,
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
        name: String,
    },
    /// Take an engine out of play; its games and rating stay
    Retire {
        /// The engine
        name: String,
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
  chessbench engine add nn ./nn --read net.nnue --option EvalFile=$PWD/net.nnue
  chessbench engine add gnuchess /usr/games/gnuchess -- --uci")]
struct Add {
    /// Its name on the board
    name: String,
    /// An executable, or a folder with a Makefile, which is built in the jail
    path: PathBuf,
    /// Set a UCI option before each game; repeatable
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = uci_option)]
    options: Vec<(String, String)>,
    /// Pass an argument to the engine; repeatable
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    args: Vec<String>,
    /// Let it read this file or folder, which it must open by an absolute path; repeatable
    #[arg(long = "read", value_name = "PATH")]
    readable: Vec<PathBuf>,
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
    name: Option<String>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Add(add) => add.run(context)?,
        Command::Rebuild(rebuild) => rebuild.run(context)?,
        Command::List { rungs } => list(context, rungs)?,
        Command::Check { name } => return check(context, &name),
        Command::Retire { name, undo } => {
            let store = context.store()?;
            play::register_named_anchors(&store, &Jail::new()?, &[&name])?;
            let record = store.set_retired(&name, !undo)?;
            let state = if undo { "plays again" } else { "is retired" };
            report(context, &record, format!("{} {state}.", record.engine.name))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Add {
    fn run(self, context: &Context) -> anyhow::Result<()> {
        store::check_name(&self.name)?;
        let readable = self.readable.iter().map(|path| {
            path.canonicalize().with_context(|| format!("cannot give access to {}", path.display()))
        });
        let readable = readable.collect::<Result<_, _>>()?;
        let anchor =
            brief::ANCHORS.iter().find(|anchor| anchor.name.eq_ignore_ascii_case(&self.name));
        let (name, role) = anchor
            .map_or((self.name, Role::Added), |anchor| (anchor.name.to_owned(), Role::Anchor));
        let backend = self.backend.backend;
        if !backend.is_native() && (role == Role::Anchor || !self.readable.is_empty()) {
            bail!(Usage("a wasm engine cannot be an anchor, and has no files to --read".into()));
        }
        let (jail, store) = (Jail::new()?.building_for(backend)?, context.store()?);
        let known = store.engine(&name).ok();
        let is_lost = |digest| store.frozen(digest).is_err();
        let lost = known.as_ref().filter(|it| it.engine.program.digest().is_some_and(is_lost));
        let is_taken = role != Role::Anchor && known.is_some();
        if is_taken && lost.is_none() {
            bail!(store::Error::EngineExists(name));
        }

        let executable = tournament::executable_from(&store, &jail, &self.path)?;
        let digest = Digest::of(&executable.bytes);
        if let Some(lost) = lost.filter(|it| it.engine.program.digest() == Some(digest)) {
            store.freeze(&executable.bytes)?;
            return report(context, lost, format!("Restored the executable of {name}."));
        } else if is_taken {
            bail!("that is not the executable that `{name}` was added with; choose another name");
        }
        let program = Program::built_for(backend, store.freeze(&executable.bytes)?);
        let mut engine = Engine::new(name, program, executable.file_name);
        engine.args = [self.args, self.more_args].concat();
        (engine.options, engine.readable) = (self.options, readable);
        added(context, &tournament::admit(&store, &jail, engine, role, None)?)
    }
}

impl Rebuild {
    fn run(self, context: &Context) -> anyhow::Result<()> {
        let Rebuild { engine, backend, name } = self;
        let run = generation::find(&context.store_to_read()?, &engine)
            .context("only a run's engine has its sources here; `engine add` builds any folder")?;
        let (Some(build), Some(engine)) = (&run.build, &run.engine) else {
            bail!("run `{}` left no engine", run.id);
        };
        if run.model.backend == backend {
            bail!(Usage(format!("`{engine}` is a {backend} engine already")));
        }
        let name = name.unwrap_or_else(|| format!("{engine}-for-{backend}"));
        store::check_name(&name)?;
        let (jail, store) = (Jail::new()?.building_for(backend)?, context.store()?);
        let is_anchor = brief::ANCHORS.iter().any(|anchor| anchor.name.eq_ignore_ascii_case(&name));
        if is_anchor || store.engine(&name).is_ok() {
            bail!(store::Error::EngineExists(name));
        }
        let sources = generation::folder(&store, &run.id).sources_path(build);
        let built = tournament::executable_from(&store, &jail, &sources).with_context(|| {
            format!(
                "`{engine}` was not written for {backend}, so this is not held against its model"
            )
        })?;
        let program = Program::built_for(backend, store.freeze(&built.bytes)?);
        let engine = Engine::new(name, program, built.file_name);
        added(context, &tournament::admit(&store, &jail, engine, Role::Added, None)?)
    }
}

fn added(context: &Context, record: &EngineRecord) -> anyhow::Result<()> {
    for failed in record.check.failures() {
        output::note(format_args!("warning: {}: {}", failed.name, failed.detail));
    }
    let what = if record.role == Role::Anchor { " as an anchor" } else { "" };
    let (name, check) = (&record.engine.name, verdict(&record.check));
    report(context, record, format!("Added {name}{what}. Admission check: {check}."))
}

fn list(context: &Context, with_rungs: bool) -> anyhow::Result<()> {
    if !context.home.exists() {
        context.note_missing_home();
        return Ok(if context.json { output::json(&[(); 0]) } else { Ok(()) }?);
    }
    let store = context.store()?;
    if let Err(error) =
        Jail::new().map_err(Into::into).and_then(|jail| play::register_anchors(&store, &jail))
    {
        output::note(format_args!("warning: the anchors are not registered: {error:#}"));
    }
    let mut engines = store.engines()?;
    engines.retain(|known| with_rungs || known.role != Role::Rung);
    if context.json {
        return Ok(output::json(&engines)?);
    }
    let mut table = Table::new(&["Engine", "Role", "Program", "Calls itself", "Admission check"]);
    for EngineRecord { engine, role, retired, check, .. } in engines {
        let program = match engine.program {
            Program::Binary(digest) => format!("{digest:.12}"),
            Program::Wasm(digest) => format!("wasm {digest:.12}"),
            Program::Reference(version) => format!("reference {version}"),
            _ => "none".to_owned(),
        };
        let role = format!("{role}{}", if retired { ", retired" } else { "" });
        let form =
            if engine.position_form == PositionForm::BareFen { "; is sent bare FENs" } else { "" };
        let id_name = format!("{:.40}", check.id_name.as_deref().unwrap_or(""));
        table.row([engine.name, role, program, id_name, verdict(&check) + form]);
    }
    Ok(output::say(table)?)
}

fn check(context: &Context, name: &str) -> anyhow::Result<ExitCode> {
    let (jail, store) = (Jail::new()?, context.store()?);
    play::register_named_anchors(&store, &jail, &[name])?;
    let report = tournament::check(&store, &jail, &store.engine(name)?.engine)?;
    if context.json {
        output::json(&report)?;
    } else {
        let mut table = Table::new(&["Check", "Result", "What was seen"]);
        for check in &report.checks {
            let result = if check.passed { "ok" } else { "FAILED" };
            table.row([check.name.clone(), result.to_owned(), check.detail.clone()]);
        }
        output::say(table)?;
    }
    Ok(if report.failures().next().is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn report(context: &Context, record: &EngineRecord, text: String) -> anyhow::Result<()> {
    Ok(if context.json { output::json(record) } else { output::say(text) }?)
}

fn verdict(check: &CheckReport) -> String {
    match check.failures().map(|failed| failed.name.as_str()).collect::<Vec<_>>().join(", ") {
        _ if check.checks.is_empty() => "not run".to_owned(),
        failed if failed.is_empty() => "passed".to_owned(),
        failed => format!("failed {failed}"),
    }
}

fn uci_option(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, or NAME= for a button")?;
    if name.trim().is_empty() || text.contains(char::is_control) {
        return Err("an option needs a name, and must fit on one line");
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
