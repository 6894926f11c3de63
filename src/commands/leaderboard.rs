use std::process::ExitCode;

use records::{Role, TimeControl};
use store::{Filter, Store};
use tournament::{Estimate, Standing, Standings};

use crate::{
    context::Context,
    output::{self, Table},
};

/// Fit all ratings afresh from the stored games, and print the board
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench leaderboard
  chessbench leaderboard --anchor megalodon=1300
  chessbench leaderboard --time-control movetime:50 --json
  chessbench leaderboard --pool nodes:1000")]
pub struct Args {
    /// Rate this pool's games
    #[arg(long, value_name = "POOL", default_value = brief::STANDARD_POOL)]
    pool: String,
    /// Rate only the games at this control
    #[arg(long = "time-control", value_name = "CONTROL")]
    control: Option<TimeControl>,
    /// Pin an engine's rating, in place of the default pins; repeatable
    #[arg(long = "anchor", value_name = "NAME=ELO", value_parser = pin)]
    pins: Vec<(String, f64)>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let store = context.store_to_read()?;
    let board = Board::fit(&store, &args.pool, args.control, &args.pins)?;
    if context.json { output::json(&board) } else { output::say(&board) }?;
    Ok(ExitCode::SUCCESS)
}

fn pin(text: &str) -> Result<(String, f64), &'static str> {
    let (name, elo) = text.rsplit_once('=').ok_or("write NAME=ELO, such as stockfish=3626")?;
    let elo = elo.trim().parse().ok().filter(|elo: &f64| elo.abs() <= rating::MAX_ELO);
    Ok((name.trim().to_owned(), elo.ok_or("the rating must be a number within 100000 of zero")?))
}

/// The board of one pool.
#[derive(serde::Serialize)]
pub struct Board {
    pool: String,
    time_control: Option<TimeControl>,
    #[serde(flatten)]
    standings: Standings,
    /// Where the games are, when there are none here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pools_with_games: Vec<String>,
}

impl Board {
    pub fn fit(
        store: &Store,
        pool: &str,
        control: Option<TimeControl>,
        pins: &[(String, f64)],
    ) -> anyhow::Result<Board> {
        let filter = Filter { pool: Some(pool.to_owned()), control, ..Filter::default() };
        let standings = tournament::standings(store, &filter, pins)?;
        let pools = if standings.games == 0 { store.pools()? } else { Vec::new() };
        let pools_with_games = pools.into_iter().map(|(pool, _)| pool).collect();
        Ok(Board { pool: pool.to_owned(), time_control: control, standings, pools_with_games })
    }

    fn table(&self) -> Table {
        let mut table = Table::new(&[
            ">#",
            "Engine",
            ">Elo",
            ">95% interval",
            ">Games",
            ">Score",
            ">W-D-L",
            ">Forfeits",
            "",
        ]);
        for (place, line) in self.standings.engines.iter().enumerate() {
            let record = line.record;
            let (elo, interval) = match line.estimate {
                Estimate { elo: Some(elo), .. } if line.anchored => {
                    (format!("{elo:.0}"), "pinned".to_owned())
                }
                estimate => (
                    estimate.elo.map_or("-".to_owned(), |elo| format!("{elo:.0}")),
                    interval(estimate),
                ),
            };
            let share = (record.games > 0).then(|| 100.0 * record.score / record.games as f64);
            table.row([
                if line.unrated.is_some() { "-".to_owned() } else { (place + 1).to_string() },
                line.name.clone(),
                elo,
                interval,
                record.games.to_string(),
                share.map_or("-".to_owned(), |share| format!("{share:.1}%")),
                format!("{}-{}-{}", record.wins, record.draws, record.losses),
                record.forfeits.to_string(),
                remarks(line).join("; "),
            ]);
        }
        table
    }
}

impl std::fmt::Display for Board {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let control = self.time_control.map(|control| format!(" at {control}")).unwrap_or_default();
        let games = output::count(self.standings.games, "game");
        write!(f, "The pool `{}` has {games}{control}.", self.pool)?;
        if self.standings.games == 0 {
            return match self.pools_with_games.join("\n  ") {
                pools if pools.is_empty() => {
                    write!(f, " Start with `chessbench bench MODEL` or `chessbench demo`.")
                }
                pools => write!(f, " These have games; choose one with --pool:\n  {pools}"),
            };
        }
        write!(f, "\n\n{}", self.table())?;
        let mut gap = "\n";
        for anchor in &self.standings.anchor_check {
            let (name, pinned) = (&anchor.name, anchor.pinned);
            let place = match anchor.freed {
                Estimate { elo: Some(elo), .. } => {
                    format!("at {elo:.0} ({})", interval(anchor.freed))
                }
                Estimate { low: None, high: None, .. } => continue,
                bound => interval(bound),
            };
            write!(
                f,
                "{}\nFreed from its pin of {pinned:.0}, {name} would fit {place}.",
                std::mem::take(&mut gap)
            )?;
        }
        if self.standings.anchor_check.iter().any(|anchor| anchor.disagrees) {
            write!(
                f,
                "\nWarning: the pins disagree with the games, so ratings between them depend on who played whom."
            )?;
        }
        Ok(())
    }
}

fn interval(estimate: Estimate) -> String {
    match (estimate.low, estimate.high) {
        (Some(low), Some(high)) => format!("{low:.0} to {high:.0}"),
        (Some(low), None) => format!("above {low:.0}"),
        (None, Some(high)) => format!("below {high:.0}"),
        (None, None) => "unrated".to_owned(),
    }
}

fn remarks(line: &Standing) -> Vec<String> {
    let origin = match line.role {
        _ if line.stand_in => Some("our calibrated stand-in".to_owned()),
        Role::Anchor => line.version.as_ref().map(|version| format!("{version:.40}")),
        Role::Sample => Some("a sample, not the model's entry".to_owned()),
        _ => None,
    };
    // Less than this is the time that it takes any engine to stop and answer.
    let overrun = Some(line.record.worst_overrun_ms).filter(|&ms| ms >= 20);
    let overrun = overrun.map(|ms| format!("overran by up to {ms} ms"));
    let retired = line.retired.then(|| "retired".to_owned());
    [origin, line.unrated.clone(), overrun, retired].into_iter().flatten().collect()
}
