//! The board: ratings fitted afresh from games.

use std::collections::{BTreeMap, BTreeSet};

use rating::{CURVE_ERROR, Fit, Options, Rating, SCALE_VERSION, Unrated};
use records::{EngineRecord, Program, Role, TimeControl};
use serde::{Deserialize, Serialize};
use store::{Filter, Store};

use crate::{Crosstable, Error, PlayerId, Record, scale::standard_effort};

/// Where a field without an anchor is centred.
const CENTRE: f64 = 1500.0;

/// The choices of a fit. The default is the benchmark's rule.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// Names and ratings to pin, in place of the benchmark's anchors.
    pub pins: Vec<(String, f64)>,
    pub without_forfeits: bool,
    pub white_advantage: bool,
    /// List and rank the ladder's rungs among the engines.
    pub with_rungs: bool,
    pub with_opponents: bool,
    /// The runs whose engines are in the fit, but belong on another board.
    pub unlisted_runs: BTreeSet<String>,
}

/// Every player, rated by one set of games.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Standings {
    /// The version of the scale, unless the games were played under other rules than the benchmark's.
    pub scale: Option<u32>,
    /// How many games were rated, besides the ladder's own.
    pub games: u64,
    /// How many of the ladder's own games were rated with them.
    pub ladder_games: u64,
    /// The controls that the games were played at, where they are known.
    pub time_controls: BTreeSet<TimeControl>,
    /// The engines, the strongest first. Those with only a bound follow, and then the unrated.
    pub engines: Vec<Standing>,
    /// The rungs that are not among `engines`, in the same order.
    pub rungs: Vec<Standing>,
    /// The engines of [`FitOptions::unlisted_runs`].
    #[serde(skip)]
    pub unlisted: Vec<Standing>,
    /// Where each anchor would fit if it were freed.
    pub anchor_check: Vec<FreedAnchor>,
    /// The anchor that the one-anchor ratings hang from: the lowest of several.
    pub one_anchor: Option<String>,
    /// The field's average, where no anchor fixes the scale.
    pub centred_on: Option<f64>,
    /// White's advantage in Elo, if it was fitted.
    pub white_advantage: Option<f64>,
}

/// One line of the board.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Standing {
    pub name: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub anchored: bool,
    /// Why there is not even a bound.
    pub unrated: Option<String>,
    /// Its place. Samples, engines without a finite rating, and rungs that are listed apart have none.
    pub rank: Option<usize>,
    /// The best and the worst place that it could hold.
    pub rank_range: Option<(usize, usize)>,
    /// The probability that it is stronger than the engine in the next place.
    pub stronger_than_next: Option<f64>,
    /// Its rating with only [`Standings::one_anchor`] pinned.
    pub one_anchor: Option<Estimate>,
    /// Its results, without the ladder's own games.
    #[serde(flatten)]
    pub record: Record,
    /// The games that it lost by forfeit, even where those are left out of the rest.
    pub forfeits: u64,
    /// Their share of its games with a result, if it has played here at all.
    pub forfeit_rate: Option<f64>,
    /// Its games that were void, by a fault of ours or of the machine. They count for nobody.
    pub voids: u64,
    /// The most by which it overran a per-move time and still had its move counted.
    pub worst_overrun_ms: u32,
    /// Its results against each opponent, if they were asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub opponents: BTreeMap<String, Record>,
    pub role: Option<Role>,
    pub run: Option<String>,
    pub retired: bool,
    /// What it calls itself.
    pub version: Option<String>,
    /// Whether it is the built-in reference engine, standing in for the anchor of its name.
    pub stand_in: bool,
    /// A fit knows nothing of runs, so this is filled in by whoever has read them.
    #[serde(flatten)]
    pub run_figures: Option<RunFigures>,
}

/// What a board's JSON says of the run that built an engine. The default is for an engine with no run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct RunFigures {
    pub replay: bool,
    pub turns: Option<u32>,
    pub cost_usd: Option<f64>,
}

/// A rating and its 95% interval. Where the fit is not finite, at most one bound is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The maximum-likelihood rating.
    pub elo: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl From<Rating> for Estimate {
    fn from(Rating { elo, low, high, .. }: Rating) -> Estimate {
        Estimate { elo, low, high }
    }
}

/// An anchor's rating without its pin.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FreedAnchor {
    pub name: String,
    pub pinned: f64,
    /// Where the games and the other anchors put it.
    #[serde(flatten)]
    pub freed: Estimate,
    /// Whether the pin lies outside that interval.
    pub disagrees: bool,
}

/// Rates every engine of a home by the games that match `filter`.
pub fn standings(store: &Store, filter: &Filter, asked: &FitOptions) -> Result<Standings, Error> {
    let mut table = Crosstable::new(asked.without_forfeits);
    let engines = table.load(store, filter)?;
    // A board is never put on another scale. Other pools may well be played without an anchor.
    let defaults = match filter.pool.as_ref().filter(|pool| pool.is_board()) {
        Some(_) => table.anchor_pins(&engines),
        None => playing_anchors(&table),
    };
    let mut known = vec![None; table.players.len()];
    for record in &engines {
        known[table.id(&record.engine.name)] = Some(record);
    }
    Standings::fit(&table, &known, defaults, asked)
}

impl Standings {
    /// `known` holds what the home knows of each player, by id. `defaults` are pinned unless
    /// `asked` has pins of its own; with no pin at all, the field is centred.
    pub(crate) fn fit(
        table: &Crosstable,
        known: &[Option<&EngineRecord>],
        defaults: Vec<(PlayerId, f64)>,
        asked: &FitOptions,
    ) -> Result<Standings, Error> {
        let pins = if asked.pins.is_empty() { defaults } else { named_pins(table, asked)? };
        let results = table.results();
        let options = Options { white_advantage: asked.white_advantage, centre: Some(CENTRE) };
        let fit = rating::fit_with(&results, &pins, options);
        let lowest = pins.iter().min_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| pins.len() > 1);
        let from_lowest = lowest.map(|&pin| rating::fit_with(&results, &[pin], options));

        let mut lines: Vec<_> = (0..known.len())
            .map(|id| Standing::new(table, id, known[id], &fit, from_lowest.as_ref()))
            .collect();
        table.for_each_result(|id, opponent, points, games| {
            lines[id].record.add(points, games);
            if asked.with_opponents {
                let name = table.players[opponent].name.clone();
                lines[id].opponents.entry(name).or_default().add(points, games);
            }
        });
        let games = lines.iter().map(|line| line.record.games).sum::<u64>() / 2;
        let is_folded = |line: &Standing| line.role == Some(Role::Rung) && !asked.with_rungs;
        let mut order = order(&lines);
        // A withdrawn engine, or a rung that the home cannot play, is in the fit only to link the others.
        order.retain(|&id| known[id].map_or(!table.is_on_ladder(id), |known| !known.withdrawn));
        let is_unlisted = |id: &mut PlayerId| {
            lines[*id].run.as_ref().is_some_and(|run| asked.unlisted_runs.contains(run))
        };
        let unlisted = order.extract_if(.., is_unlisted).map(|id| lines[id].clone()).collect();
        rank(&mut lines, &order, &fit, asked.with_rungs);
        let (rungs, engines) = order.iter().map(|&id| lines[id].clone()).partition(is_folded);
        let freed = |mut check: rating::AnchorCheck| {
            if table.scale.is_some() {
                check.freed = check.freed.with_error(CURVE_ERROR);
            }
            FreedAnchor {
                name: table.players[check.player].name.clone(),
                pinned: check.pinned,
                freed: check.freed.into(),
                disagrees: check.disagrees(),
            }
        };
        let checks = rating::check_anchors(&results, &pins, options);
        Ok(Standings {
            scale: table.scale.as_ref().map(|_| SCALE_VERSION),
            games,
            ladder_games: table.ladder_games(),
            time_controls: table.controls.clone(),
            engines,
            rungs,
            unlisted,
            anchor_check: checks.into_iter().map(freed).collect(),
            one_anchor: lowest.map(|&(id, _)| table.players[id].name.clone()),
            centred_on: (pins.is_empty() && games > 0).then_some(CENTRE),
            white_advantage: fit.white_advantage(),
        })
    }
}

/// The players with games that go by the names of the benchmark's anchors, and their ratings.
pub(crate) fn playing_anchors(table: &Crosstable) -> Vec<(PlayerId, f64)> {
    let pin = |anchor: &brief::Anchor| Some((table.find(anchor.name)?, anchor.elo));
    brief::ANCHORS.iter().filter_map(pin).collect()
}

fn named_pins(table: &Crosstable, asked: &FitOptions) -> Result<Vec<(PlayerId, f64)>, Error> {
    let mut pins: Vec<(PlayerId, f64)> = Vec::new();
    for (name, elo) in &asked.pins {
        let Some(id) = table.find(name) else {
            let names = table.players_with_games().map(|id| &*table.players[id].name);
            let nearest = store::nearest(name, names).map(str::to_owned);
            return Err(Error::NoPlayer { name: name.clone(), nearest });
        };
        if pins.iter().any(|pin| pin.0 == id) {
            return Err(Error::PinnedTwice(name.clone()));
        }
        pins.push((id, *elo));
    }
    Ok(pins)
}

/// The players with a rating, the strongest first. Those with only a bound follow, since a bound does
/// not say where among the others one stands, and the unrated come last.
fn order(lines: &[Standing]) -> Vec<PlayerId> {
    let key = |id: PlayerId| {
        let Estimate { elo, low, high } = lines[id].estimate;
        (elo, low, high, lines[id].record.share())
    };
    let mut ids: Vec<PlayerId> = (0..lines.len()).collect();
    ids.sort_by(|&a, &b| {
        let strength = key(b).partial_cmp(&key(a)).expect("ratings are numbers");
        strength.then_with(|| lines[a].name.cmp(&lines[b].name))
    });
    ids
}

/// Gives a place to each line with a rating but the samples, and the rungs unless `with_rungs`.
fn rank(lines: &mut [Standing], order: &[PlayerId], fit: &Fit, with_rungs: bool) {
    let has_rank = |line: &Standing| {
        let competes =
            line.role != Some(Role::Sample) && (with_rungs || line.role != Some(Role::Rung));
        competes && line.estimate.elo.is_some()
    };
    let ranges = fit.rank_ranges_among(|id| has_rank(&lines[id]) && order.contains(&id));
    let ranked: Vec<_> = order.iter().filter_map(|&id| Some((id, ranges[id]?))).collect();
    for (index, &(id, range)) in ranked.iter().enumerate() {
        let (line, place) = (&mut lines[id], index + 1);
        line.rank = Some(place);
        line.rank_range = Some((range.best.min(place), range.worst.max(place)));
        line.stronger_than_next =
            ranked.get(place).and_then(|&(next, _)| fit.probability_stronger(id, next));
    }
}

impl Standing {
    fn new(
        table: &Crosstable,
        id: PlayerId,
        known: Option<&EngineRecord>,
        fit: &Fit,
        from_lowest: Option<&Fit>,
    ) -> Standing {
        let player = &table.players[id];
        let rated_by = |fit: &Fit| match (fit.rating(id), player.efforts.mean()) {
            (rating, Some(effort)) if !rating.anchored => {
                rating.with_error(effort.scale_error(standard_effort(table.only_control)))
            }
            (rating, _) => rating,
        };
        let rating = rated_by(fit);
        let has_played = player.finished > 0 || player.has_unscored;
        let unrated = rating.unrated.map(|reason| match reason {
            Unrated::NoGames if has_played => "none of its games can be rated".to_owned(),
            reason => reason.to_string(),
        });
        Standing {
            name: player.name.clone(),
            estimate: rating.into(),
            anchored: rating.anchored,
            unrated,
            one_anchor: from_lowest.map(|fit| rated_by(fit).into()),
            forfeits: player.forfeits,
            forfeit_rate: has_played
                .then(|| player.forfeits as f64 / player.finished.max(1) as f64),
            voids: player.voids,
            worst_overrun_ms: player.worst_overrun_ms,
            role: known.map(|known| known.role),
            run: known.and_then(|known| known.run.clone()),
            retired: known.is_some_and(|known| known.retired),
            version: known.and_then(|known| known.check.id_name.clone()),
            stand_in: known.is_some_and(|known| {
                known.role == Role::Anchor && matches!(known.engine.program, Program::Reference(_))
            }),
            ..Standing::default()
        }
    }
}
