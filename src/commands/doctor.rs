use std::{fs, process::ExitCode};

use records::Backend;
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
}

pub fn run(context: &Context, _: Args) -> anyhow::Result<ExitCode> {
    let jail = || Ok(format!("Landlock ABI {}, with seccomp", Jail::new()?.landlock_abi()));
    let stockfish = || Ok(tournament::find_stockfish()?.display().to_string());
    let machine = referee::measure_machine();
    let cores = output::count(tournament::default_jobs() as u64, "core");
    let findings = [
        Finding::new("jail", true, jail()),
        Finding::new("compiler", true, trial_build(Backend::Native)),
        Finding::new("wasm", false, trial_build(Backend::Wasm)),
        Finding::new("stockfish", false, stockfish()),
        Finding::new("machine", false, Ok(format!("{cores} of {}", machine.cpu))),
        Finding::new("home", true, home(context)),
        Finding::new("settings", true, settings(context)),
    ];
    let ready = findings.iter().all(|finding| finding.ok || !finding.required);
    if context.json {
        output::json(&json!({"ready": ready, "checks": findings}))?;
    } else {
        let mut table = Table::new(&["Part", "State", "Detail"]);
        for Finding { name, ok, required, detail } in findings {
            let state = if ok {
                "ok"
            } else if required {
                "FAILED"
            } else {
                "missing"
            };
            table.row([name.to_owned(), state.to_owned(), detail]);
        }
        output::say(table)?;
    }
    Ok(if ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Builds a small C++ program in the jail, as a model's engine would be.
fn trial_build(backend: Backend) -> anyhow::Result<String> {
    let folder = tempfile::tempdir()?;
    fs::write(
        folder.path().join("engine.cpp"),
        "#include <cstdio>\nint main() { std::puts(\"uciok\"); }\n",
    )?;
    fs::write(folder.path().join("Makefile"), "engine: engine.cpp\n")?;
    let jail = Jail::new()?.building_for(backend)?;
    let build = jail.build(folder.path(), None)?;
    let remedy = match backend {
        Backend::Wasm => "deleting the cache and running `chessbench toolchain`",
        _ => "`sudo apt install g++ make`",
    };
    anyhow::ensure!(
        build.succeeded && !build.executables.is_empty(),
        "a trial build failed; {remedy} should mend it: {}",
        build.output
    );
    Ok(format!("{} builds in the jail", jail.compiler().unwrap_or_else(|| "g++".to_owned())))
}

fn home(context: &Context) -> anyhow::Result<String> {
    let store = context.store_to_read()?;
    store.check()?;
    puzzles::Ledger::open_to_read(&store)?.runs()?;
    agents::Archive::open_to_read(&store)?.all_series()?;
    generation::check_listed(&store)?;
    let engines = store.engines()?;
    for known in &engines {
        if let (Some(digest), false) = (known.engine.program.digest(), known.retired) {
            store
                .frozen(digest)
                .map_err(|error| anyhow::anyhow!("{}: {error}", known.engine.name))?;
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
