//! What is said while games are played, and after a tournament, a match, a replay or an import.

use import::Imported;
use play::{
    MatchResult, Placing, Played, Replay, SprtResult, SprtSettings, Verification, WorkerStatus,
};
use rating::Hypothesis;
use records::Pool;
use serde::Serialize;
use standings::{Estimate, Record};
use store::GameSummary;

use crate::{clean, count, in_words};

/// What is said when a tournament waits for its first worker.
pub const NO_WORKER: &str =
    "There is no worker. Start one on each machine: chessbench worker --nats URL";

/// What a tournament has added to its pool.
#[derive(Serialize)]
pub struct TournamentOutcome<'a> {
    pub pool: &'a Pool,
    /// How many games it has now.
    pub games: u64,
    #[serde(flatten)]
    pub played: Played,
}

/// What a tournament has played, and where to look next.
pub fn of_tournament(&TournamentOutcome { pool, games, played }: &TournamentOutcome) -> String {
    let flag = if *pool == Pool::STANDARD { String::new() } else { format!(" --pool {pool}") };
    let mut lines = vec![
        format!("Played {}. The pool `{pool}` now has {games}.", count(played.played, "game")),
        format!("Ratings: chessbench leaderboard{flag}"),
    ];
    if played.forfeits > 0 {
        lines.push(format!("Forfeits ({}): chessbench games --forfeits", played.forfeits));
    }
    lines.join("\n")
}

pub fn of_game(game: &GameSummary) -> String {
    let GameSummary { id, white, black, time_control, .. } = game;
    let (result, ending) = (crate::result(game.result), game.termination.words());
    format!("game {id}: {white} - {black} {result} ({time_control}, {ending})")
}

/// Where each newcomer stands, of those that have at least a bound.
pub fn of_placings(newcomers: &[Placing]) -> String {
    let known = newcomers.iter().filter(|new| new.estimate.low.or(new.estimate.high).is_some());
    let place = |new: &Placing| format!("{} {}", new.name, in_words(new.estimate));
    known.map(place).collect::<Vec<_>>().join(", ")
}

pub fn of_arrivals(before: &[WorkerStatus], now: &[WorkerStatus]) -> impl Iterator<Item = String> {
    let lacks = |all: &[WorkerStatus], one: &WorkerStatus| all.iter().all(|it| it.name != one.name);
    let new = now.iter().filter(move |it| lacks(before, it));
    let gone = before.iter().filter(move |it| lacks(now, it));
    let new = new.map(|worker| format!("worker {}", of_worker(worker).trim_end()));
    new.chain(gone.map(|worker| format!("worker {:.40} has gone", worker.name)))
}

/// The first workers, each on an indented line that a line feed precedes.
pub fn of_workers(workers: &[WorkerStatus]) -> String {
    const SHOWN: usize = 12;
    let more = (workers.len() > SHOWN).then(|| format!("and {} more", workers.len() - SHOWN));
    let lines = workers.iter().take(SHOWN).map(of_worker).chain(more);
    lines.map(|line| format!("\n  {}", clean(&line))).collect()
}

fn of_worker(WorkerStatus { name, jobs, relative_speed, in_hand, .. }: &WorkerStatus) -> String {
    let games = in_hand.iter().map(|round| round.game.as_str()).collect::<Vec<_>>().join(", ");
    let (cores, busy) = (count((*jobs).into(), "core"), in_hand.len());
    format!(
        "{name:.40}: {cores} at {relative_speed:.2} of this machine's speed, {busy} busy  {games:.60}"
    )
}

pub fn of_match(result: &MatchResult) -> String {
    let MatchResult { a, b, pool, pentanomial, .. } = result;
    let Record { games, wins, draws, losses, .. } = result.record;
    let Estimate { elo, low, high } = result.lead;
    let lead = match (elo, low, high) {
        (Some(elo), Some(low), Some(high)) => format!("{elo:+.1} (95%: {low:+.1} to {high:+.1})"),
        (_, Some(low), _) => format!("above {low:+.1} (95%)"),
        (_, _, Some(high)) => format!("below {high:+.1} (95%)"),
        _ => "unknown until a pair is finished".to_owned(),
    };
    let mut lines = vec![
        format!("{a} against {b}, in the pool `{pool}`"),
        format!("Games  {games}: {wins} won, {draws} drawn, {losses} lost"),
        format!("Pairs  {pentanomial:?} scored 0, 0.5, 1, 1.5 and 2 points"),
        format!("Elo    {lead}"),
        format!("LOS    {:.1}%", 100.0 * result.los),
    ];
    if let Some(SprtResult { settings, llr, lower, upper, accepted }) = result.sprt {
        let SprtSettings { elo0, elo1, .. } = settings;
        let verdict = match accepted {
            Some(Hypothesis::H0) => format!("H0 accepted: the lead is {elo0} rather than {elo1}"),
            Some(Hypothesis::H1) => format!("H1 accepted: the lead is {elo1} rather than {elo0}"),
            None => format!("no verdict yet between {elo0} and {elo1}"),
        };
        lines.push(format!("SPRT   {verdict}; LLR {llr:.2} ({lower:.2}, {upper:.2})"));
    }
    lines.join("\n")
}

/// What went wrong in replaying a game, if anything did.
pub fn of_replay(Replay { id, difference, error, .. }: &Replay) -> Option<String> {
    difference.as_ref().map(|found| format!("game {id} differs: {found}")).or(error.clone())
}

pub fn of_verification(Verification { games, .. }: &Verification) -> String {
    let identical = games.iter().filter(|game| game.identical).count();
    format!("{identical} of {} replayed exactly.", count(games.len() as u64, "game"))
}

/// What an import has done, and how to rate its games.
pub fn of_import(imported: &Imported) -> String {
    let Imported { games, unfinished, known_games, unnamed, left_out, engines, runs, .. } =
        imported;
    let mut lines = vec![format!(
        "Imported {}, {} and {}.",
        count(*games, "game"),
        count(engines.len() as u64, "engine"),
        count(runs.len() as u64, "run")
    )];
    for (games, what) in [
        (unfinished, "Kept as void, since there is no result"),
        (known_games, "Already here"),
        (unnamed, "Left out, without two named players"),
        (left_out, "Left out, as the warnings say"),
    ] {
        lines.extend((*games > 0).then(|| format!("{what}: {}.", count(*games, "game"))));
    }
    for pool in &imported.pools {
        let pool = shlex::try_quote(pool).unwrap_or(pool.into());
        lines.push(format!("To rate them: chessbench leaderboard --pool {pool}"));
    }
    lines.join("\n")
}
