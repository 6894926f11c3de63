//! `leaderboard --pgn` beside Ordo, on made-up games among 200 players.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
};

use anyhow::{Context, ensure};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    common::{Bench, line},
    measure::{CHESSBENCH, RUNS, Report, time},
};

const PLAYERS: usize = 200;
const OURS: &str = "leaderboard --pgn games.pgn --anchor p0=1300 --json";

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = Bench::new();
    write_games(&bench, PLAYERS, 1_000_000)?;
    // Ordo's scale is the lead that scores 76%. Its default of 202 is not quite the Elo curve's.
    let scale = 400.0 * (0.76f64 / 0.24).log10();
    let arguments = format!("-q -p games.pgn -c ordo.csv -A p0 -a 1300 -N 3 -z {scale}");
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        ours.push(time(&bench, CHESSBENCH, OURS)?);
        theirs.push(time(&bench, "ordo", &arguments)?);
    }
    let [ours, theirs] = [ours, theirs].map(|mut runs| {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.remove(0)
    });
    report.figure("seconds for 1 million games, chessbench with intervals", ours.seconds);
    report.figure("seconds for 1 million games, Ordo without", theirs.seconds);
    report.target("chessbench over Ordo", ours.seconds / theirs.seconds, ..=0.5);
    report.target("peak MB, chessbench", ours.peak_mb, ..100.0);
    report.figure("peak MB, Ordo", theirs.peak_mb);
    report.target("largest difference in Elo", largest_difference(&bench, &ours.stdout)?, ..1.0);

    write_games(&bench, PLAYERS, 10_000_000)?;
    let larger = time(&bench, CHESSBENCH, OURS)?;
    report.target(
        "time for 10 million games over that for 1 million",
        larger.seconds / ours.seconds,
        ..12.0,
    );
    report.target("peak MB for 10 million games", larger.peak_mb, ..100.0);
    Ok(())
}

/// Random pairings of players from 800 to 1800, with draws. Each game is its tags and its result.
pub fn write_games(bench: &Bench, players: usize, games: usize) -> anyhow::Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let truth: Vec<f64> = (0..players).map(|_| random.random_range(800.0..1800.0)).collect();
    let mut file = BufWriter::new(File::create(bench.path("games.pgn"))?);
    for _ in 0..games {
        let white = random.random_range(0..players);
        let black = (white + random.random_range(1..players)) % players;
        let score = rating::expected_score(truth[white] - truth[black]);
        let half_points = (0..2).filter(|_| random.random_bool(score)).count();
        let result = ["0-1", "1/2-1/2", "1-0"][half_points];
        writeln!(
            file,
            "[White \"p{white}\"]\n[Black \"p{black}\"]\n[Result \"{result}\"]\n\n{result}\n"
        )?;
    }
    Ok(file.flush()?)
}

fn largest_difference(bench: &Bench, board: &str) -> anyhow::Result<f64> {
    let (board, table) = (serde_json::from_str(board)?, fs::read(bench.path("ordo.csv"))?);
    let mut differences = Vec::new();
    for row in csv::Reader::from_reader(&table[..]).records() {
        let row = row?;
        let ours = line(&board, &row[1])["elo"].as_f64().context("a player has no rating")?;
        differences.push((ours - row[2].parse::<f64>()?).abs());
    }
    ensure!(differences.len() == PLAYERS, "Ordo rated {} players", differences.len());
    Ok(differences.into_iter().fold(0.0, f64::max))
}
