//! What a series adds up to.

use std::collections::BTreeMap;

use records::{GameRecord, GameResult, Side, Termination};
use serde::{Deserialize, Serialize};
use store::{Filter, GameId, Store};
use tournament::{Estimate, Record, View};

use crate::{Archive, Error, Opponent, POOL, Request, Series};

/// A finished game of a series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Game {
    /// Its number among all the home's games.
    pub id: GameId,
    /// Its number in the series, from 1.
    pub number: u32,
    /// The team's colour.
    pub side: Side,
    /// The result.
    pub result: GameResult,
    /// How it ended.
    pub termination: Termination,
    /// Its length.
    pub plies: u32,
    /// The engine and the depth of the figures below.
    pub analyst: String,
    /// What each position, from the first, is worth to the team, in centipawns up to 1,000.
    pub curve: Vec<i32>,
    /// The centipawns that the team's moves gave away on average, if it made any.
    pub average_loss_cp: Option<f64>,
    /// How many of them gave away 300 or more.
    pub blunders: u32,
}

impl Game {
    /// The referee's record, without its log. There is none if the home's main database was lost, after
    /// which another game may have taken the id.
    pub fn record(&self, store: &Store, series: &Series) -> Result<Option<GameRecord>, Error> {
        let is_this = |GameRecord { spec, .. }: &GameRecord| {
            (spec.pool == POOL && spec.round == self.number)
                && spec.engines[self.side].name == series.name
        };
        match store.game_without_log(self.id) {
            Err(store::Error::NoGame(_)) => Ok(None),
            found => Ok(Some(found?).filter(is_this)),
        }
    }
}

/// A series with its figures. They are those of the team under test, but for the cost, which is the whole series'.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The series.
    #[serde(flatten)]
    pub series: Series,
    /// Its finished games.
    pub games: Vec<Game>,
    /// Their results.
    pub record: Record,
    /// The share of the moves that the team tried which were illegal.
    pub illegal_rate: Option<f64>,
    /// What it has cost, a game that is not finished included. A cost that is not known is `None`.
    pub cost_usd: Option<f64>,
    /// The cost of each game, by its number.
    pub cost_by_game: BTreeMap<u32, Option<f64>>,
    /// The cost of each agent, its reflections included.
    pub cost_by_agent: BTreeMap<String, Option<f64>>,
    /// Its rating on the scale of the standard board, if its opponent is rated there.
    pub rating: Option<Estimate>,
}

impl Results {
    /// Works them out afresh.
    pub fn of(store: &Store, archive: &Archive, series: Series) -> Result<Results, Error> {
        let (games, requests) = (archive.games(&series)?, archive.requests(&series)?);
        let mut record = Record::default();
        games.iter().for_each(|game| record.add(game.result.half_points(game.side), 1));
        let moves = || requests.iter().filter(|it| it.agent == "chess" && !it.is_reflection);
        let illegal: u32 = moves().map(|it| it.illegal).sum();
        let made = moves()
            .filter(|it| it.result.as_ref().is_some_and(|form| form["resign"] != true))
            .count();
        let tried = made as u32 + illegal;
        Ok(Results {
            illegal_rate: (tried > 0).then(|| f64::from(illegal) / f64::from(tried)),
            cost_usd: costs(&requests, |_| ()).remove(&()).unwrap_or(Some(0.0)),
            cost_by_game: costs(&requests, |it| it.game),
            cost_by_agent: costs(&requests, |it| it.agent.clone()),
            rating: rating(store, &series, &games)?,
            series,
            games,
            record,
        })
    }
}

fn costs<K: Ord>(requests: &[Request], key: impl Fn(&Request) -> K) -> BTreeMap<K, Option<f64>> {
    let mut costs = BTreeMap::new();
    for request in requests {
        let sum = costs.entry(key(request)).or_insert(Some(0.0));
        *sum = sum.zip(request.cost_usd).map(|(sum, more)| sum + more);
    }
    costs
}

/// A fit of its games alone, with the opponent pinned where the board has it. Each end of the interval
/// is then widened by the opponent's own error.
fn rating(store: &Store, series: &Series, games: &[Game]) -> Result<Option<Estimate>, Error> {
    let Opponent::Engine { name, control } = &series.config.opponent else { return Ok(None) };
    let role = match store.engine(name) {
        // It was lost with the home's main database.
        Err(store::Error::NoEngine { .. }) => return Ok(None),
        found => found?.role,
    };
    let is_as_rated = match role {
        records::Role::Guest => false,
        records::Role::Rung => true,
        _ => brief::TIME_CONTROLS.contains(control),
    };
    // To last until an early limit says nothing of strength.
    let is_cut_short = |game: &Game| {
        game.termination == records::Termination::MaxPlies
            && series.config.caps.plies < brief::LIMITS.max_plies
    };
    if games.is_empty() || !is_as_rated || games.iter().any(is_cut_short) {
        return Ok(None);
    }
    let filter = Filter::of_pool(brief::STANDARD_POOL);
    let board = tournament::standings(store, &filter, &View::default())?;
    let theirs = board
        .engines
        .iter()
        .chain(&board.rungs)
        .find(|line| line.name == *name)
        .map(|line| line.estimate);
    let Some(Estimate { elo: Some(pin), low: Some(low), high: Some(high) }) = theirs else {
        return Ok(None);
    };
    let mut results = rating::Results::new(2);
    for game in games {
        let white = usize::from(game.side != Side::White);
        results.add_game(white, 1 - white, game.result.half_points(Side::White), 1);
    }
    let own = rating::fit(&results, &[(1, pin)]).rating(0);
    let widen = |end: Option<f64>, error: f64| {
        end.map(|end| {
            own.elo.map_or(end + error, |elo| elo + (end - elo).hypot(error).copysign(end - elo))
        })
    };
    Ok(Some(Estimate {
        elo: own.elo,
        low: widen(own.low, low - pin),
        high: widen(own.high, high - pin),
    }))
}
