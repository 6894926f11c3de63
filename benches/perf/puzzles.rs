//! Drawing from a file of Lichess's size, and keeping many requests in flight.

use std::{
    fs::File,
    io::{BufWriter, Write},
    thread,
    time::Duration,
};

use anyhow::ensure;
use puzzles::Set;

use crate::{
    common::{
        Bench,
        model::{Mock, Response},
    },
    measure::{CHESSBENCH, Report, time},
};

const ROWS: usize = 5_000_000;
const LATENCY: Duration = Duration::from_millis(100);
const IN_FLIGHT: usize = 64;
const POSITIONS: usize = 100 * IN_FLIGHT;

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    // The mined puzzles over and over, told apart by their move number, in rows as long as Lichess's.
    let (bench, mined) =
        (Bench::new(), [Set::mined_train().puzzles, Set::mined_test().puzzles].concat());
    let mut file = BufWriter::new(
        zstd::Encoder::new(File::create(bench.path("all.csv.zst"))?, 1)?.auto_finish(),
    );
    writeln!(
        file,
        "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags"
    )?;
    for (row, puzzle) in mined.iter().cycle().take(ROWS).enumerate() {
        let (fen, moves) =
            (puzzle.fen.rsplit_once(' ').unwrap_or_default().0, puzzle.moves.join(" "));
        let (number, rating, themes) =
            (1 + row / mined.len(), 400 + row * 7919 % 2503, puzzle.themes.join(" "));
        writeln!(
            file,
            "{row:x},{fen} {number},{moves},{rating},80,90,1000,{themes} middlegame,https://example.org/{row:08x}#47,"
        )?;
    }
    drop(file);
    let drawn = time(&bench, CHESSBENCH, "puzzles draw --source all.csv.zst --json")?;
    ensure!(drawn.stdout.contains(&format!("\"rows\": {ROWS}")), "not every row was read");
    report.target("seconds to draw from 5 million rows", drawn.seconds, ..15.0);
    report.target("its peak memory, MB", drawn.peak_mb, ..100.0);

    bench.exits(0, &format!("puzzles draw --source all.csv.zst --uniform {POSITIONS} --overwrite"));
    let mock = Mock::start(|_| {
        thread::sleep(LATENCY);
        Response::words("{\"move\": \"e2e4\"}")
    });
    let flags = format!(
        "--test puzzle_test.csv --limit {POSITIONS} --concurrency {IN_FLIGHT} --base-url {}",
        mock.url
    );
    let asked = time(&bench, CHESSBENCH, &format!("puzzles eval mock/a {flags}"))?;
    ensure!(mock.count() == POSITIONS, "{} calls were made", mock.count());
    let ideal = LATENCY.as_secs_f64() * (POSITIONS / IN_FLIGHT) as f64;
    report.target("share of the ideal rate, 64 in flight at 100 ms", ideal / asked.seconds, 0.9..);
    Ok(())
}
