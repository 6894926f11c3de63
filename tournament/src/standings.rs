//! The board: ratings fitted afresh from a pool's games.

use std::collections::HashMap;

use rating::{Fit, Options, Rating, Results};
use records::{BySide, EngineRecord, GameResult, Program, Role, Side};
use serde::Serialize;
use store::{Filter, GameSummary, Store};

use crate::Error;

/// Every engine of a home, rated by the games of one pool.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standings {
    /// How many games were rated.
    pub games: u64,
    /// The engines, the strongest first and the unrated last.
    pub engines: Vec<Standing>,
    /// Where each anchor would fit if it were freed.
    pub anchor_check: Vec<FreedAnchor>,
}

/// One line of the board.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The engine's name.
    pub name: String,
    /// Its rating.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Whether the rating is pinned.
    pub anchored: bool,
    /// Why there is not even a bound.
    pub unrated: Option<String>,
    /// Its results.
    #[serde(flatten)]
    pub record: Record,
    /// Why it is in the home.
    pub role: Role,
    /// The run that built it.
    pub run: Option<String>,
    /// Whether it plays no more.
    pub retired: bool,
    /// What it calls itself.
    pub version: Option<String>,
    /// Whether it is the built-in reference engine, standing in for the anchor of its name.
    pub stand_in: bool,
}

/// A rating and its 95% interval. Where the fit is not finite, at most one bound is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The maximum-likelihood rating.
    pub elo: Option<f64>,
    /// The low end of the interval.
    pub low: Option<f64>,
    /// The high end of the interval.
    pub high: Option<f64>,
}

impl From<Rating> for Estimate {
    fn from(Rating { elo, low, high, .. }: Rating) -> Estimate {
        Estimate { elo, low, high }
    }
}

/// An engine's results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The games that it played.
    pub games: u64,
    /// Its points.
    pub score: f64,
    /// The games that it won.
    pub wins: u64,
    /// The games that it drew.
    pub draws: u64,
    /// The games that it lost, by forfeit too.
    pub losses: u64,
    /// The games that it lost by forfeit.
    pub forfeits: u64,
    /// The most by which it overran a per-move time and still had its move counted.
    pub worst_overrun_ms: u32,
}

impl Record {
    /// Counts a game in which the engine had `side`. One with no result does not count.
    pub fn add(&mut self, game: &GameSummary, side: Side) {
        let Some(result) = game.result else { return };
        let half_points = result.half_points(side);
        self.games += 1;
        self.score += f64::from(half_points) / 2.0;
        *[&mut self.losses, &mut self.draws, &mut self.wins][usize::from(half_points)] += 1;
        self.forfeits += u64::from(half_points == 0 && game.termination.is_forfeit());
        self.worst_overrun_ms = self.worst_overrun_ms.max(game.overrun_ms[side]);
    }
}

/// An anchor's rating without its pin.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FreedAnchor {
    /// The anchor's name.
    pub name: String,
    /// Where it is pinned.
    pub pinned: f64,
    /// Where the games and the other anchors put it.
    #[serde(flatten)]
    pub freed: Estimate,
    /// Whether the pin lies outside that interval.
    pub disagrees: bool,
}

/// Fits the games that match `filter`. `pins` are names and ratings; with none, the benchmark's
/// anchors are pinned.
pub fn standings(
    store: &Store,
    filter: &Filter,
    pins: &[(String, f64)],
) -> Result<Standings, Error> {
    let mut table = Crosstable::default();
    store.for_each_game(filter, |game| {
        table.add(&game);
        Ok::<_, Error>(())
    })?;
    // Read after the games, so that every engine that played is among them.
    let engines = store.engines()?;
    let seats: Vec<usize> = engines.iter().map(|known| table.seat(&known.engine.name)).collect();
    let pins = match pins {
        [] => (engines.iter().zip(&seats))
            .filter_map(|(known, &seat)| Some((seat, anchor_elo(known)?)))
            .collect(),
        pins => (pins.iter())
            .map(|(name, elo)| Ok((table.seat(&store.engine(name)?.engine.name), *elo)))
            .collect::<Result<Vec<_>, Error>>()?,
    };
    let results = table.results();
    let fit = rating::fit(&results, &pins);

    let anchor_check =
        rating::check_anchors(&results, &pins, Options::default()).into_iter().map(|check| {
            let name = table.names[check.player].clone();
            FreedAnchor {
                name,
                pinned: check.pinned,
                freed: check.freed.into(),
                disagrees: check.disagrees(),
            }
        });
    let mut lines: Vec<_> = (engines.into_iter().zip(seats))
        .map(|(known, seat)| standing(known, &fit, seat, table.records[seat]))
        .collect();
    let height = |line: &Standing| {
        line.estimate.elo.or(line.estimate.low).or(line.estimate.high).unwrap_or(f64::MIN)
    };
    lines.sort_by(|a, b| height(b).total_cmp(&height(a)).then_with(|| a.name.cmp(&b.name)));
    let games = table.records.iter().map(|record| record.games).sum::<u64>() / 2;
    Ok(Standings { games, engines: lines, anchor_check: anchor_check.collect() })
}

fn anchor_elo(known: &EngineRecord) -> Option<f64> {
    let anchor = brief::ANCHORS.iter().find(|anchor| anchor.name == known.engine.name)?;
    (known.role == Role::Anchor).then_some(anchor.elo)
}

fn standing(known: EngineRecord, fit: &Fit, seat: usize, record: Record) -> Standing {
    let rating = fit.rating(seat);
    Standing {
        name: known.engine.name,
        estimate: rating.into(),
        anchored: rating.anchored,
        unrated: rating.unrated.map(|reason| reason.to_string()),
        record,
        role: known.role,
        run: known.run,
        retired: known.retired,
        version: known.check.id_name,
        stand_in: matches!(known.engine.program, Program::Reference(_)),
    }
}

/// Games tallied by pairing, with the two games of a round joined into a pair.
#[derive(Default)]
struct Crosstable {
    names: Vec<String>,
    seats: HashMap<String, usize>,
    records: Vec<Record>,
    pairs: Results,
    /// The games whose partner is yet to be seen, by White, Black and round.
    lone: HashMap<(usize, usize, u32), GameResult>,
}

impl Crosstable {
    fn seat(&mut self, name: &str) -> usize {
        self.seats.get(name).copied().unwrap_or_else(|| {
            self.seats.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            self.records.push(Record::default());
            self.pairs.add_player()
        })
    }

    fn add(&mut self, game: &GameSummary) {
        let Some(result) = game.result else { return };
        let seats = BySide { white: self.seat(&game.white), black: self.seat(&game.black) };
        for side in Side::BOTH {
            self.records[seats[side]].add(game, side);
        }
        let BySide { white, black } = seats;
        match self.lone.remove(&(black, white, game.round)) {
            Some(partner) => {
                let (as_white, as_black) =
                    (result.half_points(Side::White), partner.half_points(Side::Black));
                self.pairs.add_pair(white, black, as_white, as_black, 1);
            }
            None => drop(self.lone.insert((white, black, game.round), result)),
        }
    }

    fn results(&self) -> Results {
        let mut results = self.pairs.clone();
        for (&(white, black, _), result) in &self.lone {
            results.add_game(white, black, result.half_points(Side::White), 1);
        }
        results
    }
}
