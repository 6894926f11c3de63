use std::process::ExitCode;

use anyhow::Context as _;
use models::Config;
use records::Backend;
use sandbox::Jail;
use serde::Serialize;

use crate::{
    context::Context,
    output::{self, Table},
};

/// Say what this machine has, what it lacks, and the command that fixes it
///
/// It also checks the home's database, engines and settings. The exit status is 1 if any part is
/// FAILED. The benchmark can run without one that is only missing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench doctor
  chessbench --home /data/chessbench doctor --json")]
pub struct Args {}

#[derive(Serialize)]
struct Report {
    ready: bool,
    checks: Vec<Finding>,
}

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
    let cores = output::count(engines::default_jobs() as u64, "core");
    let checks = vec![
        Finding::new("jail", true, jail()),
        Finding::new("compiler", true, trial_build(Backend::Native)),
        Finding::new("wasm", false, trial_build(Backend::Wasm)),
        stockfish(context),
        Finding::new("machine", false, Ok(format!("{cores} of {}", machine.cpu))),
        Finding::new("home", true, home(context)),
        runs(context),
        Finding::new("settings", true, settings(context)),
    ];
    let ready = checks.iter().all(|finding| finding.ok || !finding.required);
    let mut table = Table::new(&["Part", "State", "Detail"]);
    for finding in &checks {
        table.row(&[&finding.name, &finding.state(), &finding.detail]);
    }
    context.show(&Report { ready, checks }, table)?;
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
    match engines::find_stockfish() {
        Err(missing) => Finding::new(name, false, Err(missing.into())),
        Ok(path) => {
            let identify = || anyhow::Ok(engines::identify_stockfish(&Jail::new()?, &path)?);
            let found = identify().map(|version| format!("{version} at {}", path.display()));
            let has_anchor = context.store_to_read().is_ok_and(|store| store.engine(name).is_ok());
            Finding::new(name, found.is_err() && !has_anchor, found)
        }
    }
}

fn home(context: &Context) -> anyhow::Result<String> {
    let store = context.store_to_read()?;
    store.check()?;
    #[cfg(feature = "full")]
    {
        puzzles::check_home(&store)?;
        agents::check_home(&store)?;
    }
    entries::check_listed(&store)?;
    let engines = store.engines()?;
    for known in &engines {
        if let (Some(digest), false) = (known.engine.program.digest(), known.retired) {
            store.frozen(digest).with_context(|| known.engine.name.clone())?;
        }
    }
    let engines = output::count(engines.len() as u64, "engine");
    let games = output::count(store.count_games(&store::Filter::default())?, "game");
    Ok(format!("{} holds {engines} and {games}", context.home.display()))
}

/// A lost folder fails the home only while its engine is in play, since the user may have meant it.
fn runs(context: &Context) -> Finding {
    let store = context.store_to_read().ok();
    let missing = store.and_then(|it| context.runs(&it).missing().ok()).unwrap_or_default();
    let problems: Vec<_> = missing.iter().map(report::runs::missing).collect();
    let found = match problems.is_empty() {
        true => Ok("no run has lost its folder".to_owned()),
        false => Err(anyhow::Error::msg(problems.join("; "))),
    };
    Finding::new("runs", missing.iter().any(|(_, engine)| engine.is_some()), found)
}

fn settings(context: &Context) -> anyhow::Result<String> {
    context.config()?;
    let path = Config::path(&context.home);
    Ok(if path.exists() { path.display().to_string() } else { "the defaults".to_owned() })
}
