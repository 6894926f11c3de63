//! What a model is told of its trials.

use rating::{Pentanomial, Rating};
use records::{CheckReport, Fault, GameRecord, MoveRecord, Score, Side, Stream};
use referee::Probe;

use crate::excerpt::excerpt;

const LEGEND: &str =
    "Each line has its time in seconds, and > if it was sent, < for stdout or ! for stderr.";
/// The bytes that are shown from the start and the end of a probe, and from the end of a forfeit.
const PROBE_HEAD: usize = 3000;
const PROBE_TAIL: usize = 5000;
const FORFEIT_TAIL: usize = 700;
const MOST_FINDINGS: usize = 10;

pub fn probe(Probe { log, findings }: &Probe) -> String {
    let (ending, findings) = findings.split_last().expect("a probe has an ending");
    let more = findings
        .len()
        .checked_sub(MOST_FINDINGS + 1)
        .map(|it| format!("There were {} more such faults.", it + 1));
    let findings: Vec<_> =
        findings.iter().take(MOST_FINDINGS).chain(&more).chain([ending]).cloned().collect();
    format!("{LEGEND}\n{}\n\n{}", excerpt(log.iter(), PROBE_HEAD, PROBE_TAIL), findings.join("\n"))
}

pub struct Match {
    pub check: CheckReport,
    /// The opponent's rating, unless it is the model's previous build.
    pub rating: Option<f64>,
    /// The two games of each pair follow each other.
    pub games: Vec<Played>,
    pub stopped: Option<Stopped>,
}

pub enum Stopped {
    Forfeits,
    Budget,
}

/// A game in which the model's engine had `side`.
pub struct Played {
    side: Side,
    record: GameRecord,
    /// Its last lines, if it was at fault.
    last_lines: String,
}

impl Played {
    /// Keeps of the log only what will be shown.
    pub fn new(side: Side, mut record: GameRecord) -> Played {
        let log = std::mem::take(&mut record.log);
        let own = log.iter().filter(|line| {
            line.side == side && line.stream != Stream::Note && line.text != b"quit"
        });
        let mut played = Played { side, record, last_lines: String::new() };
        if played.fault_of(side).is_some() {
            played.last_lines = excerpt(own, 0, FORFEIT_TAIL);
        }
        played
    }

    /// A game that neither engine could start counts as lost.
    fn half_points(&self) -> u8 {
        self.record.result.map_or(0, |result| result.half_points(self.side))
    }

    fn fault_of(&self, side: Side) -> Option<&Fault> {
        self.record.faults.iter().find(|fault| fault.side == Some(side))
    }

    /// Its moves, with the engine's own score and depth after each of its moves.
    fn in_full(&self) -> String {
        let shown = |played: &MoveRecord| {
            let score = match played.score.filter(|_| played.side == self.side) {
                Some(Score::Cp(cp)) => cp.to_string(),
                Some(Score::Mate(moves)) => format!("M{moves}"),
                None => return played.uci.clone(),
            };
            let depth = played.depth.map(|depth| format!("/{depth}")).unwrap_or_default();
            format!("{} {{{score}{depth}}}", played.uci)
        };
        let GameRecord { spec, moves, termination, .. } = &self.record;
        let moves: Vec<_> =
            spec.opening.moves.iter().cloned().chain(moves.iter().map(shown)).collect();
        format!(
            "A game that it lost as {} at {}, by {}. The first {} moves were given, and its own scores in centipawns and its depths are in braces:\n{}",
            self.side,
            spec.control,
            termination.words(),
            spec.opening.moves.len(),
            moves.join(" ")
        )
    }
}

impl Match {
    pub fn forfeits(&self) -> impl Iterator<Item = (&Played, &Fault)> {
        self.games.iter().filter_map(|game| Some((game, game.fault_of(game.side)?)))
    }

    fn score(&self) -> String {
        let opponent = self.rating.map_or("your previous build".to_owned(), |elo| {
            format!("the nearest opponent that exists, rated about {:.0}", to_ten(elo))
        });
        let [lost, drawn, won] = [0, 1, 2]
            .map(|points| self.games.iter().filter(|it| it.half_points() == points).count());
        let (points, games) = (won as f64 + drawn as f64 / 2.0, self.games.len());
        let mut pairs = Pentanomial::default();
        self.games
            .chunks_exact(2)
            .for_each(|two| pairs.add_pair(two[0].half_points(), two[1].half_points()));
        let Rating { elo, low, high, .. } = pairs.difference();
        let lead = match (elo, low, high) {
            (Some(elo), Some(low), Some(high)) => {
                let rating = self.rating.map(|theirs| {
                    format!(
                        ", or a rating between {:.0} and {:.0}",
                        to_ten(theirs + low),
                        to_ten(theirs + high)
                    )
                });
                format!(
                    " That is {elo:+.0} Elo (95% interval {low:+.0} to {high:+.0}){}.",
                    rating.unwrap_or_default()
                )
            }
            (_, Some(low), _) => {
                format!(" The Elo difference is above {low:+.0}, with 95% confidence.")
            }
            (.., Some(high)) => {
                format!(" The Elo difference is below {high:+.0}, with 95% confidence.")
            }
            _ => String::new(),
        };
        format!(
            "Against {opponent}, your engine scored {points} of {games}: {won} won, {drawn} drawn, {lost} lost.{lead}"
        )
    }
}

fn to_ten(elo: f64) -> f64 {
    (elo / 10.0).round() * 10.0
}

fn failed_tests(check: &CheckReport) -> impl Iterator<Item = String> {
    check.failures().map(|test| {
        format!("Before the games, it failed the test `{}`: {:.400}", test.name, test.detail)
    })
}

pub fn cannot_start(check: &CheckReport) -> String {
    let verdict =
        "No game was played, because your engine does not get ready. It would forfeit every game.";
    [verdict.to_owned()].into_iter().chain(failed_tests(check)).collect::<Vec<_>>().join("\n\n")
}

pub fn games(played: &Match) -> String {
    let mut parts = vec![played.score()];
    parts.extend(played.stopped.as_ref().map(|stopped| match stopped {
        Stopped::Forfeits => "The match was stopped early, because of the forfeits.".to_owned(),
        Stopped::Budget => "The match was stopped early, because the core time ran out.".to_owned(),
    }));
    let given = played.games.iter().filter(|game| game.fault_of(!game.side).is_some()).count();
    parts.extend((given > 0).then(|| format!("The opponent forfeited {given} of the games.")));
    parts.extend(failed_tests(&played.check));
    for (game, Fault { cause, detail, fen, .. }) in played.forfeits() {
        let (side, control, cause) = (game.side, game.record.spec.control, cause.words());
        parts.push(format!(
            "Forfeit as {side} at {control}, {cause}: {detail}. The position: {fen}\n{}",
            game.last_lines
        ));
    }
    parts.push(
        if played.forfeits().next().is_some() { LEGEND } else { "It forfeited no game." }
            .to_owned(),
    );
    let lost = played
        .games
        .iter()
        .filter(|game| game.half_points() == 0 && game.fault_of(game.side).is_none());
    parts.extend(lost.min_by_key(|game| game.record.plies()).map(Played::in_full));
    parts.join("\n\n")
}
