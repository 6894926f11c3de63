//! What a series adds up to.

use std::collections::BTreeMap;

use records::Side;
use serde::Serialize;
use standings::{Estimate, FitOptions, Record};
use store::{Filter, Store};

use crate::{Archive, Error, Game, Opponent, Page, Request, Script, Series};

/// A series with its figures. The costs include any other team's, and the rest describe the team under test.
#[derive(Serialize)]
pub struct Results {
    #[serde(flatten)]
    pub series: Series,
    pub games: Vec<Game>,
    pub record: Record,
    /// The share of the moves that the team tried which were illegal.
    pub illegal_rate: Option<f64>,
    /// What it has cost, a game that is not finished included. A cost that is not known is `None`.
    pub cost_usd: Option<f64>,
    /// By the number of the game.
    pub cost_by_game: BTreeMap<u32, Option<f64>>,
    /// The cost of each agent, its reflections included.
    pub cost_by_agent: BTreeMap<String, Option<f64>>,
    /// Its rating on the scale of the standard board, if its opponent is rated there.
    pub rating: Option<Estimate>,
}

/// A series with its figures, and all that its agents asked, wrote and read.
#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub results: Results,
    pub requests: Vec<Request>,
    pub scripts: Vec<Script>,
    pub pages: Vec<Page>,
}

impl Details {
    pub fn read(store: &Store, name: &str) -> Result<Details, Error> {
        let archive = Archive::open_to_read(store)?;
        let series = archive.series(name)?;
        Ok(Details {
            requests: archive.requests(&series)?,
            scripts: archive.scripts(&series)?,
            pages: archive.pages(&series)?,
            results: Results::of(store, &archive, series)?,
        })
    }
}

/// The finished games of the series with this name, as PGN.
pub fn pgn(store: &Store, name: &str) -> Result<String, Error> {
    let archive = Archive::open_to_read(store)?;
    let series = archive.series(name)?;
    let pgn = |game: &Game| {
        let record = game.record(store, &series)?.ok_or(Error::LostGame(game.number))?;
        Ok(referee::pgn(&record, &game.id.to_string())?)
    };
    archive.games(&series)?.iter().map(pgn).collect()
}

impl Results {
    /// Those of every series of a home, the earliest first.
    pub fn all(store: &Store) -> Result<Vec<Results>, Error> {
        let archive = Archive::open_to_read(store)?;
        archive.all_series()?.into_iter().map(|it| Results::of(store, &archive, it)).collect()
    }

    pub fn of(store: &Store, archive: &Archive, series: Series) -> Result<Results, Error> {
        let (games, requests) = (archive.games(&series)?, archive.requests(&series)?);
        let mut record = Record::default();
        games.iter().for_each(|game| record.add(game.result.half_points(game.side), 1));
        let (mut illegal, mut tried) = (0, 0);
        for turn in requests.iter().filter(|it| it.agent == "chess" && !it.is_reflection) {
            let moved = turn.result.as_ref().is_some_and(|result| result["resign"] != true);
            illegal += turn.illegal;
            tried += turn.illegal + u32::from(moved);
        }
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
    // A draw at a lowered limit on plies says nothing about strength.
    let is_cut_short = |game: &Game| {
        game.termination == records::Termination::MaxPlies
            && series.config.caps.plies < brief::LIMITS.max_plies
    };
    if games.is_empty() || !is_as_rated || games.iter().any(is_cut_short) {
        return Ok(None);
    }
    let filter = Filter::of_pool(&records::Pool::STANDARD);
    let board = standings::standings(store, &filter, &FitOptions::default())?;
    let mut lines = board.engines.iter().chain(&board.rungs);
    let theirs = lines.find(|line| *name == line.name).map(|line| line.estimate);
    let Some(Estimate { elo: Some(pin), low: Some(low), high: Some(high) }) = theirs else {
        return Ok(None);
    };
    let mut results = rating::Results::new(2);
    for game in games {
        let white = usize::from(game.side != Side::White);
        results.add_game(white, 1 - white, game.result.half_points(Side::White), 1);
    }
    let own = rating::fit(&results, &[(1, pin)]).rating(0);
    Ok(Some(own.widened(pin - low, high - pin).into()))
}
