//! How many records one coordinator checks and stores in a second, beside the last release.

use std::{
    cell::OnceCell,
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use async_nats::jetstream::Message;
use futures_util::TryStreamExt;
use records::GameRecord;
use store::{EncodedGame, Filter, Store};

use crate::{
    common::Bench,
    measure::{Background, CHESSBENCH, LAST_RELEASE, RUNS, Report, command, time},
    nats::{Impostor, Nats, answers, block_on},
};

const RECORDS: usize = 4000;
const WORKERS: u32 = 200;
/// The unit of times in `/proc`.
const TICKS_A_SECOND: f64 = 100.0;
const COMPETE: &str = "compete --engines a,b --time-control movetime:50 --no-openings";

/// Records a second.
#[derive(Clone, Copy, Default)]
struct Rates {
    /// On few cores this also measures the server and the simulated workers, which take more than we do.
    real: f64,
    cpu: f64,
}

impl Rates {
    fn best(self, other: Rates) -> Rates {
        Rates { real: self.real.max(other.real), cpu: self.cpu.max(other.cpu) }
    }
}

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
    let (mut ours, mut released) = (Rates::default(), Rates::default());
    for _ in 0..RUNS {
        ours = ours.best(rates(CHESSBENCH, &game)?);
        released = released.best(rates(LAST_RELEASE, &game)?);
    }
    report.figure("records a second, beside the server and the workers", ours.real);
    report.figure("the same, the last release", released.real);
    report.figure("over the last release", ours.real / released.real);
    report.figure("records a second of the coordinator's own CPU time", ours.cpu);
    report.figure("the same, the last release", released.cpu);
    report.target("over the last release", ours.cpu / released.cpu, 3.0..);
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

/// The rates from the first order on, when every order is answered at once with copies of `game`.
fn rates(program: &str, game: &EncodedGame) -> anyhow::Result<Rates> {
    let (bench, nats) = (home_of(program)?, Nats::start(""));
    let mut command =
        command(&bench, program, &format!("{COMPETE} --max-games {RECORDS} --nats {}", nats.url()));
    let mut coordinator = Background(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let pid = coordinator.0.id();
    let (seconds, cpu_seconds) = block_on(async {
        let impostor = Impostor::join(&nats).await;
        let start = OnceCell::new();
        let answer = async |message: Message| {
            start.get_or_init(|| (Instant::now(), cpu_seconds(pid)));
            let order = serde_json::from_slice(&message.payload).expect("an order is JSON");
            let games =
                answers(&order, game.game()).into_iter().map(|record| game.with_record(record));
            impostor.report(&message, env!("CARGO_PKG_VERSION"), store::pack(games)).await;
            Ok(())
        };
        let announce = async {
            let mut cpu = None;
            while coordinator.0.try_wait()?.is_none() {
                impostor.announce("many", WORKERS).await;
                tokio::time::sleep(Duration::from_millis(20)).await;
                cpu = cpu_seconds(pid);
            }
            let (began, cpu_then) = start.get().context("no order came")?;
            let (cpu, cpu_then) =
                cpu.zip(*cpu_then).context("cannot read the coordinator's CPU time")?;
            Ok((began.elapsed().as_secs_f64(), cpu - cpu_then))
        };
        let orders = impostor.orders.messages().await?;
        tokio::select! {
            seconds = announce => seconds,
            ended = orders.try_for_each_concurrent(None, answer) => bail!("the orders ended: {ended:?}"),
        }
    })?;
    let stored: Vec<serde_json::Value> =
        serde_json::from_str(&time(&bench, program, "games --json")?.stdout)?;
    ensure!(stored.len() == RECORDS, "{program} stored {} records", stored.len());
    Ok(Rates { real: RECORDS as f64 / seconds, cpu: RECORDS as f64 / cpu_seconds })
}

/// The user and system time of all the threads of a process that has not been waited for.
fn cpu_seconds(pid: u32) -> Option<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_A_SECOND)
}
