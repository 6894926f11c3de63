//! Merging two homes of 500,000 games each, beside a plain copy of one of them.

use std::path::Path;

use anyhow::ensure;
use records::{Engine, EngineRecord, Program, Role};
use rusqlite::Connection;
use store::Store;

use crate::{
    common::Bench,
    measure::{CHESSBENCH, Report, time},
};

const GAMES: u64 = 500_000;
const REAL_GAMES: u64 = 10;

/// Fills a home with whole rounds among its engines `e0` to `e49`. Each game has the record and the raw
/// log of one of the real games, and the fingerprints begin at `?1`.
const FILL: [&str; 2] = [
    "WITH RECURSIVE rounds (round) AS (SELECT 1 UNION ALL SELECT round + 1 FROM rounds WHERE round < 205)
     INSERT INTO games (pool, white, black, round, time_control, result, termination, plies, duration_ms,
         white_overrun_ms, black_overrun_ms, fingerprint)
     SELECT 'standard', a.id, b.id, round, 'movetime:50', '1/2-1/2', 'repetition', 120, 6000, 0, 0,
         ?1 + round * 10000 + a.id * 100 + b.id
     FROM rounds, engines a, engines b WHERE a.id <> b.id ORDER BY round LIMIT 500000",
    "INSERT INTO game_details SELECT id, record, log
     FROM games CROSS JOIN real.game_details ON game = 1 + id % ?1",
];

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = Bench::new();
    let play = format!("match stockfish megalodon --games {REAL_GAMES} --no-sprt --movetime-ms 50");
    bench.exits(0, &format!("--home real {play}"));
    for (home, first_fingerprint) in [("home", 0), ("other", 1 << 40)] {
        fill(&bench.path(home), &bench.path("real"), first_fingerprint)?;
    }
    let size = bench.path("other/chessbench.sqlite3").metadata()?.len();
    report.figure("GB in each home", size as f64 / 1e9);
    let copied = time(&bench, "dd", "if=other/chessbench.sqlite3 of=copy bs=1M conv=fsync")?;
    report.figure("seconds to copy one database with dd", copied.seconds);
    std::fs::remove_file(bench.path("copy"))?;

    for (what, new) in [("merge", GAMES), ("repeat the merge", 0)] {
        let merged = time(&bench, CHESSBENCH, "merge other --json")?;
        let added = serde_json::from_str::<serde_json::Value>(&merged.stdout)?["games"].as_u64();
        ensure!(added == Some(new), "{added:?} games were added");
        report.target(&format!("seconds to {what}"), merged.seconds, ..120.0);
        report.target(&format!("peak MB to {what}"), merged.peak_mb, ..500.0);
    }
    Ok(())
}

fn fill(home: &Path, real: &Path, first_fingerprint: i64) -> anyhow::Result<()> {
    let store = Store::open(home)?;
    for number in 0..50 {
        let engine = Engine::new(format!("e{number}"), Program::Absent, "");
        store.add_engine(&EngineRecord::new(engine, Role::Added))?;
    }
    drop(store);
    let db = Connection::open(home.join("chessbench.sqlite3"))?;
    db.pragma_update(None, "journal_mode", "OFF")?;
    db.execute("ATTACH ? AS real", [real.join("chessbench.sqlite3").to_str()])?;
    db.execute(FILL[0], [first_fingerprint])?;
    db.execute(FILL[1], [REAL_GAMES as i64])?;
    Ok(db.pragma_update(Some("main"), "journal_mode", "WAL")?)
}
