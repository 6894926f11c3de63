//! `leaderboard`, `serve` and `export` on 500 players and 200,000 games, beside the last release.

use std::{fs, time::Instant};

use anyhow::ensure;

use crate::{
    common::{Bench, server::Server},
    measure::{CHESSBENCH, LAST_RELEASE, RUNS, Report, command, time},
    ratings::write_games,
};

const PAGES: [&str; 6] = [
    "index.html",
    "games.html",
    "games.html?page=1000",
    "forfeits.html",
    "runs.html",
    "game/1.html",
];

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let (ours, released) = (Bench::new(), Bench::new());
    let [now, before] = [measure(&ours, CHESSBENCH)?, measure(&released, LAST_RELEASE)?];
    for (at, what) in ["leaderboard", "the slowest page, first view"].into_iter().enumerate() {
        report.figure(&format!("seconds for {what}"), now[at]);
        report.figure(&format!("seconds for {what}, the last release"), before[at]);
        report.target("over the last release", now[at] / before[at], ..=0.25);
    }
    report.figure("seconds for the slowest page, second view", now[2]);

    let exported = time(&ours, CHESSBENCH, "export out")?;
    report.figure("seconds to export", exported.seconds);
    report.target("its peak memory, MB", exported.peak_mb, ..400.0);
    let pages = fs::read_dir(ours.path("out"))?
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|it| it == "html"));
    let largest = pages.filter_map(|page| Some(page.metadata().ok()?.len())).max().unwrap_or(0);
    report.target("its largest page, MB", largest as f64 / 1e6, ..2.0);
    report.figure(
        "its list of games, MB",
        ours.path("out/data/games.js").metadata()?.len() as f64 / 1e6,
    );
    Ok(())
}

/// The seconds for `leaderboard`, and for the slowest page when it is first asked for and asked for again.
fn measure(bench: &Bench, program: &str) -> anyhow::Result<[f64; 3]> {
    write_games(bench, 500, 200_000)?;
    time(bench, program, "import games.pgn")?;
    let mut best = [f64::MAX; 3];
    for _ in 0..RUNS {
        let board = time(bench, program, "leaderboard --pool import:games --json")?;
        ensure!(board.stdout.contains("200000"), "{program} did not rate every game");
        let server = Server::start(command(bench, program, "serve --port 0"), "http://127.0.0.1:");
        let slowest = |pages: &[&str]| {
            pages.iter().try_fold(0f64, |slowest, page| {
                let start = Instant::now();
                ensure!(server.get(page).0 == 200, "{program} did not serve {page}");
                Ok(slowest.max(start.elapsed().as_secs_f64()))
            })
        };
        let first = slowest(&PAGES)?;
        let again = if program == CHESSBENCH { slowest(&PAGES)? } else { first };
        best = std::array::from_fn(|at| best[at].min([board.seconds, first, again][at]));
    }
    Ok(best)
}
