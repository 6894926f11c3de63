use std::{path::PathBuf, process::ExitCode};

use anyhow::{anyhow, ensure};
use records::{Backend, Engine, Program};
use referee::{Analyst, Launch};
use sandbox::Jail;
use serde::Serialize;
use serde_json::json;

use crate::{
    config::Config,
    context::Context,
    generation,
    output::{self, Table},
};

/// Say what this machine has, what it lacks, and the command that mends it
///
/// It also checks the home's database, engines and settings. The exit status is 1 if any part is
/// FAILED. The benchmark can run without one that is only missing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench doctor
  chessbench --home /data/chessbench doctor --json")]
pub struct Args {}

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    ok: bool,
    /// Whether the benchmark cannot run without it.
    required: bool,
    /// What was found, or what is wrong and how to mend it.
    detail: String,
}

impl Finding {
    fn new(name: &'static str, required: bool, found: anyhow::Result<String>) -> Finding {
        Finding {
            name,
            ok: found.is_ok(),
            required,
            detail: found.unwrap_or_else(|error| format!("{error:#}")),
        }
    }

    fn state(&self) -> &'static str {
        match (self.ok, self.required) {
            (true, _) => "ok",
            (false, true) => "FAILED",
            (false, false) => "missing",
        }
    }
}

pub fn run(context: &Context, _: Args) -> anyhow::Result<ExitCode> {
    let jail = || Ok(format!("{}, with seccomp", Jail::new()?.isolation()));
    let machine = referee::measure_machine();
    let cores = output::count(tournament::default_jobs() as u64, "core");
    let findings = [
        Finding::new("jail", true, jail()),
        Finding::new("compiler", true, trial_build(Backend::Native)),
        Finding::new("wasm", false, trial_build(Backend::Wasm)),
        stockfish(context),
        Finding::new("machine", false, Ok(format!("{cores} of {}", machine.cpu))),
        Finding::new("home", true, home(context)),
        Finding::new("settings", true, settings(context)),
    ];
    let ready = findings.iter().all(|finding| finding.ok || !finding.required);
    if context.json {
        output::json(&json!({"ready": ready, "checks": findings}))?;
    } else {
        let mut table = Table::new(&["Part", "State", "Detail"]);
        for finding in findings {
            table.row([finding.name.to_owned(), finding.state().to_owned(), finding.detail]);
        }
        output::say(table)?;
    }
    Ok(if ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn trial_build(backend: Backend) -> anyhow::Result<String> {
    let jail = Jail::new()?.building_for(backend)?;
    jail.check_toolchain_afresh()?;
    let compiler = jail.compiler().unwrap_or_else(|| "g++".to_owned());
    Ok(format!("{compiler} builds an engine that plays in the jail"))
}

/// A home does without Stockfish if there is none, but stops at a false one unless it has its anchor.
fn stockfish(context: &Context) -> Finding {
    let name = brief::STOCKFISH.name;
    match tournament::find_stockfish() {
        Err(missing) => Finding::new(name, false, Err(missing.into())),
        Ok(path) => {
            let found = identify_stockfish(path);
            let has_anchor = context.store_to_read().is_ok_and(|store| store.engine(name).is_ok());
            Finding::new(name, found.is_err() && !has_anchor, found)
        }
    }
}

/// Starts the executable in the jail, and asks its name.
fn identify_stockfish(path: PathBuf) -> anyhow::Result<String> {
    let name = brief::STOCKFISH.name;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    // It runs where it lies, so it has no frozen program.
    let engine = Engine::new(name, Program::Absent, file_name);
    let running = Analyst::start(Launch::new(&Jail::new()?, path.clone()), engine, brief::LIMITS)
        .map_err(|failure| {
        let (path, detail) = (path.display(), failure.detail);
        anyhow!("{path} does not answer as Stockfish: {detail}; name one in CHESSBENCH_STOCKFISH")
    })?;
    let id_name = running.name().unwrap_or_default().to_owned();
    if !id_name.to_lowercase().contains(name) {
        return Err(tournament::Error::NotStockfish { path, id_name }.into());
    }
    Ok(format!("{id_name} at {}", path.display()))
}

fn home(context: &Context) -> anyhow::Result<String> {
    let store = context.store_to_read()?;
    store.check()?;
    let ledger = puzzles::Ledger::open_to_read(&store)?;
    ledger.check()?;
    let archive = agents::Archive::open_to_read(&store)?;
    archive.check()?;
    for (track, known) in
        [("puzzles", ledger.runs()?.len()), ("agents", archive.all_series()?.len())]
    {
        ensure!(
            known > 0 || !store.home().join(track).exists(),
            "{track}.sqlite3 holds nothing of the folder `{track}`; restore it from a backup, or move \
             that folder out of the home"
        );
    }
    generation::check_listed(&store)?;
    let engines = store.engines()?;
    for known in &engines {
        if let (Some(digest), false) = (known.engine.program.digest(), known.retired) {
            store.frozen(digest).map_err(|error| anyhow!("{}: {error}", known.engine.name))?;
        }
    }
    let engines = output::count(engines.len() as u64, "engine");
    let games = output::count(store.count_games(&store::Filter::default())?, "game");
    Ok(format!("{} holds {engines} and {games}", context.home.display()))
}

fn settings(context: &Context) -> anyhow::Result<String> {
    Config::load(&context.home)?;
    let path = Config::path(&context.home);
    Ok(if path.exists() { path.display().to_string() } else { "the defaults".to_owned() })
}
