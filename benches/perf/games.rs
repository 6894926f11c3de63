//! The referee's own cost: the zoo's `instant` against itself, one game at a time.

use std::fs;

use anyhow::ensure;

use crate::{
    common::{Bench, text},
    measure::{CHESSBENCH, RUNS, Report, time},
    zoo,
};

const GAMES: usize = 200;

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let (mut ours, mut fresh, mut persistent, mut bytes) = (0f64, 0f64, 0f64, 0.0);
    let mut their_bytes = 0.0;
    for _ in 0..RUNS {
        let (speed, size) = chessbench()?;
        (ours, bytes) = (ours.max(speed), size);
        fresh = fresh.max(fastchess("restart=on")?.0);
        let (speed, size) = fastchess("")?;
        (persistent, their_bytes) = (persistent.max(speed), size);
    }
    report.figure("plies a second, chessbench", ours);
    report.figure("plies a second, fastchess with restart=on", fresh);
    report.figure("plies a second, fastchess with persistent processes", persistent);
    report.target("chessbench over fastchess with restart=on", ours / fresh, 3.0..);
    report.figure("chessbench over fastchess with persistent processes", ours / persistent);
    report.target("bytes a ply, chessbench", bytes, ..=200.0);
    report.figure("bytes a ply, fastchess", their_bytes);
    Ok(())
}

/// A scratch folder with the engine, and with the final positions of some lines of the book.
fn prepare() -> anyhow::Result<Bench> {
    let bench = Bench::without_stockfish();
    fs::copy(zoo::program("zoo-instant"), bench.path("zoo-instant"))?;
    let position = |opening| Ok(referee::Board::new(opening)?.fen() + "\n");
    let book = brief::book();
    bench.write(
        "book.epd",
        book[..GAMES / 2].iter().map(position).collect::<anyhow::Result<String>>()?,
    );
    Ok(bench)
}

/// Plies a second, and bytes a ply.
fn chessbench() -> anyhow::Result<(f64, f64)> {
    let bench = prepare()?;
    for name in ["a", "b"] {
        bench.ok(&["engine", "add", name, text(&bench.path("zoo-instant"))]);
    }
    let size = || fs::metadata(bench.home().join("chessbench.sqlite3")).map(|file| file.len());
    let empty = size()?;
    let rules = "--time-control clock:60000+500 --openings-file book.epd --max-plies 240";
    let timed =
        time(&bench, CHESSBENCH, &format!("match a b --no-sprt --jobs 1 --games {GAMES} {rules}"))?;
    let games = bench.json(&["games"]);
    let plies: Vec<f64> =
        games.as_array().into_iter().flatten().filter_map(|game| game["plies"].as_f64()).collect();
    rates(&plies, timed.seconds, size()? - empty)
}

fn fastchess(restart: &str) -> anyhow::Result<(f64, f64)> {
    let bench = prepare()?;
    let arguments = format!(
        "-engine cmd=./zoo-instant name=a -engine cmd=./zoo-instant name=b -each tc=60+0.5 {restart} \
         -rounds {} -repeat -concurrency 1 -maxmoves 120 -openings file=book.epd format=epd \
         -pgnout file=games.pgn -log file=engines.log engine=true",
        GAMES / 2
    );
    let timed = time(&bench, "fastchess", &arguments)?;
    let pgn = fs::read_to_string(bench.path("games.pgn"))?;
    let count = |line: &str| line.strip_prefix("[PlyCount \"")?.strip_suffix("\"]")?.parse().ok();
    let plies: Vec<f64> = pgn.lines().filter_map(count).collect();
    rates(&plies, timed.seconds, pgn.len() as u64 + fs::metadata(bench.path("engines.log"))?.len())
}

fn rates(plies: &[f64], seconds: f64, bytes: u64) -> anyhow::Result<(f64, f64)> {
    ensure!(plies.len() == GAMES, "{} of {GAMES} games were played", plies.len());
    let total: f64 = plies.iter().sum();
    Ok((total / seconds, bytes as f64 / total))
}
