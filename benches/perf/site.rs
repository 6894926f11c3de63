//! Serving a home of 100,000 games, and exporting one of 5,000.

use std::time::Instant;

use anyhow::ensure;
use records::{BySide, Engine, EngineRecord, GameRecord, Pool, Program, Role};
use store::{Filter, Store};

use crate::{
    common::Bench,
    measure::{CHESSBENCH, RUNS, Report, time},
};

const ENGINES: usize = 20;
const PAGES: [&str; 12] = [
    "index.html",
    "board/standard--movetime-50.html",
    "engine/engine-1.html",
    "games.html",
    "games.html?page=1000",
    "games.html?engine=engine-1&result=lost&cause=forfeits",
    "game/1.html",
    "forfeits.html",
    "runs.html",
    "run/lanternfish-run1.html",
    "method.html",
    "data/standings.json",
];

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    // Real games of a talkative engine, and a real forfeit, which are then stored over and over.
    let source = Bench::new();
    source.record_zoo("zoo.jsonl", "illegal");
    source.ok(&["generate", "replay/zoo", "--recording", "zoo.jsonl"]);
    source.ok(&[
        "match",
        "stockfish",
        "megalodon",
        "--games",
        "9",
        "--no-sprt",
        "--movetime-ms",
        "50",
    ]);
    source.ok(&["match", "zoo", "megalodon", "--games", "1", "--no-sprt"]);
    let store = Store::open(&source.home())?;
    let games = store.last_games(&Filter::default(), 10, 0)?;
    let mut games: Vec<_> =
        games.iter().map(|game| store.game(game.id)).collect::<Result<_, _>>()?;

    let bench = Bench::without_stockfish();
    bench.ok(&["generate", "replay/lanternfish"]);
    let store = Store::open(&bench.home())?;
    let engine = |number| Engine::new(format!("engine-{number}"), Program::Absent, "");
    let roles = (1..ENGINES).map(|number| (engine(number), Role::Added));
    let mut anchor = engine(0);
    anchor.name = brief::MEGALODON.name.into();
    let field: Vec<_> = [(anchor, Role::Anchor)].into_iter().chain(roles).collect();
    for (engine, role) in &field {
        store.add_engine(&EngineRecord::new(engine.clone(), *role))?;
    }
    let game = |number: usize, games: &[GameRecord]| {
        let (pairing, round) =
            (number % (ENGINES * (ENGINES - 1)), number / (ENGINES * (ENGINES - 1)));
        let (white, step) = (pairing % ENGINES, 1 + pairing / ENGINES);
        let mut game = games[(number + round) % games.len()].clone();
        game.spec.engines = BySide {
            white: field[white].0.clone(),
            black: field[(white + step) % ENGINES].0.clone(),
        };
        (game.spec.pool, game.spec.round) = (Pool::STANDARD, round as u32 + 1);
        game.spec.control = brief::TIME_CONTROLS[round % 4];
        game
    };

    store.add_games((0..5000).map(|number| game(number, &games)))?;
    report.target(
        "seconds to export 5,000 games",
        time(&bench, CHESSBENCH, "export out")?.seconds,
        ..20.0,
    );

    // No page reads the log of a game that it does not show.
    games.iter_mut().for_each(|game| game.log.clear());
    store.add_games((5000..100_000).map(|number| game(number, &games)))?;
    let server = bench.serve();
    let milliseconds = |page: &str| {
        let start = Instant::now();
        ensure!(server.get(page).0 == 200, "{page} was not served");
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    for page in PAGES {
        let times = (0..RUNS).map(|_| milliseconds(page)).collect::<anyhow::Result<Vec<_>>>()?;
        report.target(
            &format!("ms for {page}"),
            times.into_iter().fold(f64::MAX, f64::min),
            ..200.0,
        );
    }
    report.figure("ms for data/games.json", milliseconds("data/games.json")?);
    report.figure("ms for data/games.csv", milliseconds("data/games.csv")?);
    Ok(())
}
