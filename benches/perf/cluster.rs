//! What playing through NATS costs: in games an hour, and in records that a coordinator can take.

use std::{
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::ensure;
use futures_util::StreamExt;
use records::GameRecord;
use store::{Filter, Store};

use crate::{
    common::Bench,
    measure::{CHESSBENCH, Report},
    nats::{Impostor, Nats, answers, block_on},
};

const GAMES: u64 = 48;
const RECORDS: u64 = 4000;

struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = Bench::without_stockfish();
    let run = |line: &str| bench.ok(&line.split_whitespace().collect::<Vec<_>>());
    for name in ["a", "b"] {
        run(&format!("engine add {name} {}", engines::find_stockfish()?.display()));
    }
    let store = Store::open(&bench.home())?;
    let last = |count| -> anyhow::Result<Vec<GameRecord>> {
        let games = store.last_games(&Filter::default(), count as u32, 0)?;
        Ok(games.iter().map(|game| store.game(game.id)).collect::<Result<_, _>>()?)
    };

    // Every game has 48 plies, so that both sides of the comparison have the same work.
    let compete = "compete --engines a,b --time-control movetime:50";
    let games_an_hour = |flags: &str| {
        let start = Instant::now();
        run(&format!("{compete} --max-plies 48 --max-games {GAMES} {flags}"));
        GAMES as f64 * 3600.0 / start.elapsed().as_secs_f64()
    };
    let local = games_an_hour("--jobs 2");
    let nats = Nats::start("");
    let workers = sandbox::cores().into_iter().take(2).map(|core| {
        let mut command = Command::new("taskset");
        command.args(["-c", &core.to_string(), CHESSBENCH, "worker", "--nats", &nats.url()]);
        command.env("CHESSBENCH_CACHE", bench.path(&format!("cache-{core}"))).stderr(Stdio::null());
        command.spawn().map(Background)
    });
    let workers = workers.collect::<Result<Vec<_>, _>>()?;
    let distant = games_an_hour(&format!("--nats {}", nats.url()));
    drop((workers, nats));
    report.figure("games an hour, --jobs 2", local);
    report.figure("games an hour, two workers of one core", distant);
    report.target("workers over --jobs 2", distant / local, 0.95..);

    run(&format!("{compete} --no-openings --max-games 2"));
    let game = last(2)?.into_iter().max_by_key(GameRecord::plies).expect("two were played");
    report.figure("plies of the game that simulated workers send", game.plies().into());
    report.figure("its raw lines", game.log.len() as f64);
    // Real workers compress their logs on cores of their own.
    let encoded = store::unpack(&store::pack([game])).expect("it was packed").remove(0);
    let (nats, before) = (Nats::start(""), store.count_games(&Filter::default())?);
    let line = format!("{compete} --no-openings --max-games {RECORDS} --nats {}", nats.url());
    let mut command = bench.command(&line.split(' ').collect::<Vec<_>>());
    let mut coordinator = Background(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let seconds = block_on(async {
        let impostor = Impostor::join(&nats).await;
        let (mut orders, start) = (impostor.orders.messages().await?, Instant::now());
        while coordinator.0.try_wait()?.is_none() {
            impostor.announce("many", 200).await;
            if let Ok(Some(message)) =
                tokio::time::timeout(Duration::from_millis(20), orders.next()).await
            {
                let message = message?;
                let games = answers(&serde_json::from_slice(&message.payload)?, &encoded.game);
                let games = games.into_iter().map(|game| {
                    let mut encoded = encoded.clone();
                    encoded.game = game;
                    encoded
                });
                impostor.report(&message, env!("CARGO_PKG_VERSION"), store::pack(games)).await;
            }
        }
        anyhow::Ok(start.elapsed().as_secs_f64())
    })?;
    ensure!(
        store.count_games(&Filter::default())? == before + RECORDS,
        "not every record was stored"
    );
    report.target("records a second that one coordinator takes", RECORDS as f64 / seconds, 200.0..);
    Ok(())
}
