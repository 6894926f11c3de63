//! What virtual time costs: each sample against itself at a fixed depth, natively and on wasmtime.

use anyhow::ensure;
use records::{GameRecord, Termination};
use store::{Filter, Store};

use crate::{
    common::{Bench, install_wasm_toolchain},
    measure::{RUNS, Report},
};

/// Depths at which a move takes a few tenths of a second.
const SAMPLES: [(&str, u32); 2] = [("lanternfish", 17), ("mailbox", 5)];
const STARTS: usize = 50;

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    install_wasm_toolchain();
    let mut product = 1.0;
    for (sample, depth) in SAMPLES {
        let bench = Bench::without_stockfish();
        let (mut nodes, mut least_ms) = ([0.0; 2], [[u64::MAX; 2]; 2]);
        let mut virtual_speed = 0.0;
        for backend in ["native", "wasm"] {
            let run = bench.json(&["generate", &format!("replay/{sample}"), "--backend", backend]);
            let sources = format!("home/{}/workspace", run["run"].as_str().unwrap_or_default());
            for side in ["a", "b"] {
                bench.ok(&[
                    "engine",
                    "add",
                    &format!("{side}-{backend}"),
                    &sources,
                    "--backend",
                    backend,
                ]);
            }
        }
        for _ in 0..RUNS {
            for (at, backend) in ["native", "wasm"].into_iter().enumerate() {
                let game = |depth| {
                    let flags = format!("--games 1 --time-control depth:{depth} --max-plies 20");
                    play(&bench, backend, &flags).map(|mut games| games.remove(0))
                };
                // A game at depth 1 takes the time that the engines need to fill their tables.
                let (idle, game) = (game(1)?, game(depth)?);
                // The nodes of an iteration that an engine breaks off are never reported.
                let is_whole = game.moves.iter().all(|played| played.depth == Some(depth));
                ensure!(is_whole, "{sample} stopped short of depth {depth}");
                nodes[at] = game.moves.iter().filter_map(|played| played.nodes).sum::<u64>() as f64;
                let [idle_ms, game_ms] = least_ms[at];
                least_ms[at] = [idle_ms.min(idle.duration_ms), game_ms.min(game.duration_ms)];
                virtual_speed =
                    1e3 * nodes[at] / game.moves.iter().map(|m| m.charged_us).sum::<u64>() as f64;
            }
        }
        // The least of the differences would favour a run whose tables were filled slowly.
        let best = [0, 1].map(|at| nodes[at] / (least_ms[at][1] - least_ms[at][0]) as f64);
        report.figure(&format!("{sample}: nodes a millisecond, native"), best[0]);
        report.figure(&format!("{sample}: nodes a millisecond, wasm"), best[1]);
        report.figure(&format!("{sample}: nodes a virtual millisecond"), virtual_speed);
        product *= best[1] / best[0];
    }
    report.target(
        "wasm over native, geometric mean",
        product.powf(1.0 / SAMPLES.len() as f64),
        0.5..,
    );

    // An engine with no tables to fill, so that what is timed is ours.
    let bench = Bench::without_stockfish();
    bench.write("zoo/zoo.cpp", include_str!("../../tests/zoo/zoo.cpp"));
    bench.write("zoo/Makefile", include_str!("../../tests/zoo/Makefile"));
    for name in ["a-wasm", "b-wasm"] {
        bench.ok(&["engine", "add", name, "zoo", "--backend", "wasm"]);
    }
    let games = play(&bench, "wasm", &format!("--games {STARTS} --max-plies 9"))?;
    let total = games.iter().map(|game| game.duration_ms).sum::<u64>() as f64;
    report.target(
        "milliseconds to start, greet and end a cached engine",
        total / (2 * STARTS) as f64,
        ..50.0,
    );
    Ok(())
}

/// The games that a match adds, the last first.
fn play(bench: &Bench, backend: &str, flags: &str) -> anyhow::Result<Vec<GameRecord>> {
    let store = Store::open(&bench.home())?;
    let before = store.count_games(&Filter::default())?;
    let line =
        format!("match a-{backend} b-{backend} --backend {backend} --no-sprt --jobs 1 {flags}");
    bench.ok(&line.split(' ').collect::<Vec<_>>());
    let added = store.count_games(&Filter::default())? - before;
    let games = store.last_games(&Filter::default(), added as u32, 0)?;
    ensure!(
        games.iter().all(|game| game.termination == Termination::MaxPlies),
        "a game ended early"
    );
    Ok(games.iter().rev().map(|game| store.game(game.id)).collect::<Result<_, _>>()?)
}
