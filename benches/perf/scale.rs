//! A home with 200 engines and a million games, a tenth of them forfeits.

use std::time::Instant;

use anyhow::Context;
use play::Rounds;
use records::{Engine, EngineRecord, Pool, Program, Role};
use store::Store;

use crate::{
    common::Bench,
    measure::{CHESSBENCH, Report, time},
};

const CHOICES: u32 = 100_000;

/// Whole rounds of made-up games. They have no moves or logs, which nothing measured here reads.
const GAMES: &str = "
    WITH RECURSIVE rounds (round) AS (SELECT 1 UNION ALL SELECT round + 1 FROM rounds WHERE round < 26)
    INSERT INTO games (id, pool, white, black, round, time_control, result, termination, forfeited_by,
        plies, duration_ms, white_overrun_ms, black_overrun_ms)
    SELECT NULL, 'standard', white, black, round, 'movetime:50', iif(luck < 50, '1-0', '0-1'),
        iif(luck < 10, 'crash', 'checkmate'), iif(luck < 10, black, NULL), 80, 4000, 0, 0
    FROM (
        SELECT a.id AS white, b.id AS black, round, (a.id * 31 + b.id * 17 + round * 7) % 100 AS luck
        FROM rounds, engines a, engines b WHERE a.id <> b.id ORDER BY round
    )";

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = Bench::without_stockfish();
    let store = Store::open(&bench.home())?;
    let names: Vec<_> = (0..200).map(|number| format!("engine-{number}")).collect();
    for name in &names {
        store
            .add_engine(&EngineRecord::new(Engine::new(name, Program::Absent, ""), Role::Added))?;
    }
    let games =
        rusqlite::Connection::open(bench.home().join("chessbench.sqlite3"))?.execute(GAMES, [])?;
    report.figure("stored games", games as f64);

    let start = Instant::now();
    let mut schedule = Rounds::load(&store, &Pool::STANDARD, &brief::TIME_CONTROLS)?;
    schedule.set_field(&names.iter().map(|name| (name.as_str(), true)).collect::<Vec<_>>());
    report.figure("seconds to load the schedule, once a tournament", start.elapsed().as_secs_f64());
    let start = Instant::now();
    for _ in 0..CHOICES {
        std::hint::black_box(schedule.next_least_played().context("there is no next game")?);
    }
    report.target(
        "microseconds to choose the next game",
        (start.elapsed() / CHOICES).as_secs_f64() * 1e6,
        ..1000.0,
    );
    report.target(
        "seconds for games --forfeits",
        time(&bench, CHESSBENCH, "games --forfeits")?.seconds,
        ..1.0,
    );
    report.figure(
        "seconds for leaderboard",
        time(&bench, CHESSBENCH, "leaderboard --anchor engine-0=1500")?.seconds,
    );
    Ok(())
}
