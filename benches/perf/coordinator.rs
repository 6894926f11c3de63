//! How many records one coordinator checks and stores in a second, beside the last release.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::ensure;
use futures_util::StreamExt;
use records::GameRecord;
use store::{EncodedGame, Filter, Store};

use crate::{
    common::Bench,
    measure::{Background, CHESSBENCH, LAST_RELEASE, RUNS, Report, command, time},
    nats::{Impostor, Nats, answers, block_on},
};

const RECORDS: usize = 6000;
const COMPETE: &str = "compete --engines a,b --time-control movetime:50 --no-openings";

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = home_of(CHESSBENCH)?;
    time(&bench, CHESSBENCH, &format!("{COMPETE} --max-games 4"))?;
    let store = Store::open(&bench.home())?;
    let games =
        store.last_games(&Filter::default(), 4, 0)?.into_iter().map(|game| store.game(game.id));
    let game = games
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .max_by_key(GameRecord::plies)
        .expect("four were played");
    report.figure("plies of the game that simulated workers send", game.plies().into());
    report.figure("its raw lines", game.log.len() as f64);

    // Real workers compress their logs on cores of their own.
    let game = store::unpack(&store::pack([game])).expect("it was packed").remove(0);
    let (mut ours, mut released) = (0f64, 0f64);
    for _ in 0..RUNS {
        ours = ours.max(records_a_second(CHESSBENCH, &game)?);
        released = released.max(records_a_second(LAST_RELEASE, &game)?);
    }
    report.figure("records a second", ours);
    report.figure("records a second, the last release", released);
    report.target("over the last release", ours / released, 3.0..);
    Ok(())
}

/// A home that `program` has made, in which Stockfish is both `a` and `b`.
pub fn home_of(program: &str) -> anyhow::Result<Bench> {
    let bench = Bench::new();
    for name in ["a", "b"] {
        time(
            &bench,
            program,
            &format!("engine add {name} {}", engines::find_stockfish()?.display()),
        )?;
    }
    Ok(bench)
}

/// The rate from the first order on, when every order is answered at once with copies of `game`.
fn records_a_second(program: &str, game: &EncodedGame) -> anyhow::Result<f64> {
    let (bench, nats) = (home_of(program)?, Nats::start(""));
    let mut command =
        command(&bench, program, &format!("{COMPETE} --max-games {RECORDS} --nats {}", nats.url()));
    let mut coordinator = Background(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let seconds = block_on(async {
        let impostor = Impostor::join(&nats).await;
        let (mut orders, mut start) = (impostor.orders.messages().await?, None);
        let mut heartbeat = tokio::time::interval(Duration::from_millis(20));
        loop {
            let message = tokio::select! {
                _ = heartbeat.tick() => {
                    if coordinator.0.try_wait()?.is_some() {
                        return anyhow::Ok(start.map_or(0.0, |start: Instant| start.elapsed().as_secs_f64()));
                    }
                    impostor.announce("many", 200).await;
                    continue;
                }
                Some(message) = orders.next() => message?,
            };
            start.get_or_insert_with(Instant::now);
            let games =
                answers(&serde_json::from_slice(&message.payload)?, game.game()).into_iter();
            let games = games.map(|record| game.with_record(record));
            impostor.report(&message, env!("CARGO_PKG_VERSION"), store::pack(games)).await;
        }
    })?;
    let stored: Vec<serde_json::Value> =
        serde_json::from_str(&time(&bench, program, "games --json")?.stdout)?;
    ensure!(stored.len() == RECORDS, "{program} stored {} records", stored.len());
    Ok(RECORDS as f64 / seconds)
}
