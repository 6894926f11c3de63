use std::str::FromStr;

use records::Termination;
use report::{Cell, Sheet};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Filter, GameSummary};
use strum::VariantNames;

use crate::{
    Error,
    site::{Mode, Site},
};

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
        let mut filter = Filter::default().and_unscored();
        (filter.pool, filter.control) = (parse(&self.pool)?, parse(&self.control)?);
        (filter.engines, filter.forfeits) = (engines.map(Into::into).collect(), forfeits);
        filter.termination = if forfeits { None } else { parse(&self.cause)? };
        filter.result = if half_points.is_some() { None } else { parse(&self.result)? };
        filter.half_points =
            half_points.map(|(_, points)| points).filter(|_| !self.engine.is_empty());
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
    /// One page of the matching games when served, and all games for a script to filter when not.
    pub fn games(&self, query: &str) -> Result<Vec<u8>, Error> {
        let query: Query =
            serde_urlencoded::from_str(query).map_err(|why| Error::Query(why.to_string()))?;
        let filter = query.filter()?;
        let total = self.store.count_games(&filter)? as u32;
        let pages = total.div_ceil(PAGE).max(1);
        let page = query.page.unwrap_or(1).clamp(1, pages);
        let limit = if self.mode == Mode::Served { PAGE } else { total };
        let games = self.store.last_games(&filter, limit, (page - 1) * PAGE)?.into_iter().rev();
        let rows: Vec<_> =
            games.map(|game| Row { ending: game.termination.words(), game }).collect();
        let causes = Termination::VARIANTS.iter().flat_map(|name| name.parse::<Termination>());
        let mut engines: Vec<_> = self.engines.iter().map(|known| &known.engine.name).collect();
        engines.sort_by_cached_key(|name| name.to_lowercase());
        let page = json!({
            "query": query, "rows": rows, "total": total, "page": page, "pages": pages, "size": PAGE,
            "newer": (page > 1).then(|| query.address_of(page - 1)),
            "older": (page < pages).then(|| query.address_of(page + 1)),
            "engines": engines, "controls": self.store.controls(None)?, "pools": self.store.pools()?,
            "causes": causes.map(|cause| (cause, cause.words())).collect::<Vec<_>>(),
        });
        self.render("games.html", "", page)
    }

    /// What `games --json` prints.
    pub fn games_json(&self) -> Result<Vec<u8>, Error> {
        let mut json = Vec::new();
        report::games::write_json::<Error>(&self.store, &Filter::default(), &mut json)?;
        Ok(json.trim_ascii_end().to_vec())
    }

    pub fn games_csv(&self) -> Result<Vec<u8>, Error> {
        let mut sheet = Sheet::default();
        self.store.for_each_game(&Filter::default(), |game| {
            // A spreadsheet takes `1-0` for a date, so White's points are there too.
            let points =
                game.result.map(|it| f64::from(it.half_points(records::Side::White)) / 2.0);
            sheet.row([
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
            ]);
            Ok::<_, Error>(())
        })?;
        Ok(sheet.csv()?)
    }
}
