//! What playing through NATS costs, in games an hour.

use std::process::{Command, Stdio};

use crate::{
    coordinator::home_of,
    measure::{Background, CHESSBENCH, Report, time},
    nats::Nats,
};

const GAMES: u64 = 48;

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let bench = home_of(CHESSBENCH)?;
    // Every game has 48 plies, so that both sides of the comparison have the same work.
    let games_an_hour = |flags: &str| {
        let line = format!(
            "compete --engines a,b --time-control movetime:50 --max-plies 48 --max-games {GAMES} {flags}"
        );
        anyhow::Ok(GAMES as f64 * 3600.0 / time(&bench, CHESSBENCH, &line)?.seconds)
    };
    // The first tournament of a home also checks its anchors.
    time(&bench, CHESSBENCH, "compete --engines a,b --max-games 0")?;
    let local = games_an_hour("--jobs 2")?;
    let nats = Nats::start("");
    let workers = sandbox::cores().into_iter().take(2).map(|core| {
        let mut command = Command::new("taskset");
        command.args(["-c", &core.to_string(), CHESSBENCH, "worker", "--nats", &nats.url()]);
        command.env("CHESSBENCH_CACHE", bench.path(&format!("cache-{core}"))).stderr(Stdio::null());
        command.spawn().map(Background)
    });
    let _workers = workers.collect::<Result<Vec<_>, _>>()?;
    let distant = games_an_hour(&format!("--nats {}", nats.url()))?;
    report.figure("games an hour, --jobs 2", local);
    report.figure("games an hour, two workers of one core", distant);
    report.target("workers over --jobs 2", distant / local, 0.95..);
    Ok(())
}
