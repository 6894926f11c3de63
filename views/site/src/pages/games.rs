use std::{collections::HashMap, io::Write, str::FromStr};

use records::Termination;
use report::{Cell, CsvWriter};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Filter, GameSummary};
use strum::VariantNames;

use crate::{Error, site::Site};

const PAGE: u32 = 100;

/// The filters, as the address holds them. An empty one lets every game through. `games.js` applies
/// the same to an export.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct Query {
    engine: String,
    opponent: String,
    /// A result as PGN writes it, or `won` or `lost` by the engine.
    result: String,
    /// A termination, or `forfeits` for any forfeit.
    cause: String,
    control: String,
    pool: String,
    page: Option<u32>,
}

impl Query {
    fn filter(&self) -> Result<Filter, Error> {
        let engines = [&self.engine, &self.opponent].into_iter().filter(|name| !name.is_empty());
        let half_points =
            [("won", 2), ("lost", 0)].into_iter().find(|(word, _)| *word == self.result);
        let forfeits = self.cause == "forfeits";
        let mut filter = Filter { forfeits, ..Filter::default() };
        (filter.pool, filter.control) = (parse(&self.pool)?, parse(&self.control)?);
        filter.engines = engines.map(Into::into).collect();
        filter.termination = if forfeits { None } else { parse(&self.cause)? };
        // Every other page counts only the games with a result, so the rest are listed only when asked for.
        filter.with_unscored = filter.termination.is_some();
        filter.result = if half_points.is_some() { None } else { parse(&self.result)? };
        // With only an opponent chosen, the engine is whoever played it.
        filter.half_points =
            half_points.map(|(_, points)| if self.engine.is_empty() { 2 - points } else { points });
        Ok(filter)
    }

    fn address_of(&self, page: u32) -> String {
        let query = serde_urlencoded::to_string(Query { page: Some(page), ..self.clone() });
        format!("?{}", query.expect("a query is flat"))
    }
}

fn parse<T: FromStr>(text: &str) -> Result<Option<T>, Error> {
    let parsed = (!text.is_empty()).then(|| text.parse()).transpose();
    parsed.map_err(|_| Error::Query(format!("no filter has the value `{text:.60}`")))
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    game: GameSummary,
    ending: &'static str,
}

impl Site {
    /// One page of the matching games. In an export, a script makes any other from [`games_script`](Self::games_script).
    pub fn games(&self, query: &str) -> Result<Vec<u8>, Error> {
        let query: Query =
            serde_urlencoded::from_str(query).map_err(|why| Error::Query(why.to_string()))?;
        let filter = query.filter()?;
        let total = self.store.count_games(&filter)? as u32;
        let pages = total.div_ceil(PAGE).max(1);
        let page = query.page.unwrap_or(1).clamp(1, pages);
        let games = self.store.last_games(&filter, PAGE, (page - 1) * PAGE)?.into_iter().rev();
        let rows: Vec<_> =
            games.map(|game| Row { ending: game.termination.words(), game }).collect();
        let causes = Termination::VARIANTS.iter().flat_map(|name| name.parse::<Termination>());
        let mut engines: Vec<_> = self.engines.iter().map(|known| &known.engine.name).collect();
        engines.sort_by_cached_key(|name| name.to_lowercase());
        let unscored = [Termination::Void, Termination::BothFailed].map(|cause| {
            let games = self.store.count_games(
                &Filter { termination: Some(cause), ..Filter::default() }.and_unscored(),
            )?;
            Ok::<_, Error>((games > 0).then(|| (cause, cause.words(), games)))
        });
        let unscored: Vec<_> =
            unscored.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        let page = json!({
            "unscored": unscored,
            "query": query, "rows": rows, "total": total, "page": page, "pages": pages, "size": PAGE,
            "newer": (page > 1).then(|| query.address_of(page - 1)),
            "older": (page < pages).then(|| query.address_of(page + 1)),
            "engines": engines, "controls": self.store.controls(None)?, "pools": self.store.pools()?,
            "causes": causes.map(|cause| (cause, cause.words())).collect::<Vec<_>>(),
        });
        self.render("games.html", "", page)
    }

    /// Every game, the earliest first, as a script: a page that is opened from disk can load nothing else.
    /// Each text is written once, and a game holds its number.
    pub fn games_script(&self) -> Result<Vec<u8>, Error> {
        let (mut script, mut texts) = (b"window.allGames = {rows: [".to_vec(), HashMap::new());
        self.store.for_each_game(&Filter::default().and_unscored(), |game| {
            let GameSummary { id, white, black, termination, plies, time_control, pool, .. } =
                &game;
            let row: [&dyn ToString; 7] = [
                white,
                black,
                &report::result(game.result),
                termination,
                &termination.words(),
                time_control,
                pool,
            ];
            write!(script, "[{id},{plies},{}", u8::from(game.forfeited_by.is_some()))?;
            for text in row {
                let next = texts.len();
                write!(script, ",{}", texts.entry(text.to_string()).or_insert(next))?;
            }
            script.extend(b"],");
            Ok::<_, Error>(())
        })?;
        let mut texts = Vec::from_iter(texts);
        texts.sort_by_key(|&(_, number)| number);
        let texts: Vec<_> = texts.iter().map(|(text, _)| report::clean(text)).collect();
        writeln!(script, "], texts: {}}};", store::to_json(&texts))?;
        Ok(script)
    }

    /// What `games --json` prints.
    pub fn games_json(&self) -> Result<Vec<u8>, Error> {
        let mut json = Vec::new();
        report::games::write_json::<Error>(&self.store, &Filter::default(), &mut json)?;
        Ok(json.trim_ascii_end().to_vec())
    }

    pub fn games_csv(&self) -> Result<Vec<u8>, Error> {
        let mut csv = CsvWriter::default();
        self.store.for_each_game(&Filter::default(), |game| {
            // A spreadsheet takes `1-0` for a date, so White's points are there too.
            let points =
                game.result.map(|it| f64::from(it.half_points(records::Side::White)) / 2.0);
            csv.row([
                ("id", Cell::figure(Some(game.id))),
                ("white", Cell::text(game.white)),
                ("black", Cell::text(game.black)),
                ("result", Cell::Text(report::result(game.result))),
                ("white_score", Cell::figure(points)),
                ("termination", Cell::text(game.termination)),
                ("forfeited_by", Cell::text(game.forfeited_by.unwrap_or_default())),
                ("time_control", Cell::text(game.time_control)),
                ("plies", Cell::figure(Some(game.plies))),
                ("pool", Cell::text(game.pool)),
                ("round", Cell::figure(Some(game.round))),
            ])?;
            Ok::<_, Error>(())
        })?;
        Ok(csv.finish()?)
    }
}
