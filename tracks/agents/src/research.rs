//! The tools with which an agent searches, and reads the pages that a search offers.

use llm::ToolResult;
use rusqlite::{OptionalExtension, params};

use crate::{
    Error, SearchServer,
    context::SeriesContext,
    search_server::{Failure, SearchClient},
};

/// The characters of a page that are kept and shown.
const PAGE: usize = 12_000;

impl SeriesContext<'_> {
    fn client(&self) -> &SearchClient {
        self.search.expect("a team that researches has one")
    }

    /// What `request` gives, or why it cannot be had. If the server is busy or now fails every search,
    /// the model is not at fault, and the game pauses instead. If it works, the failure may have
    /// passed, so the request is made once more.
    async fn ask<T>(
        &self,
        request: impl AsyncFn() -> Result<T, Failure>,
    ) -> Result<Result<T, String>, Error> {
        let pause = |why| Error::paused(format_args!("the research server fails: {why}"));
        let mut answer = request().await;
        if let Err(Failure::Other(_)) = answer {
            self.client().probe().await.map_err(pause)?;
            answer = request().await;
        }
        match answer {
            Ok(found) => Ok(Ok(found)),
            Err(Failure::Other(why)) => Ok(Err(why)),
            Err(busy) => Err(pause(busy)),
        }
    }

    pub async fn search(&self, query: &str) -> Result<ToolResult, Error> {
        if query.trim().is_empty() || query.chars().count() > 300 {
            return Ok(ToolResult::error("A query has 1 to 300 characters."));
        }
        let hits = match self.ask(async || self.client().hits(query).await).await? {
            Ok(hits) => hits,
            Err(why) => return Ok(ToolResult::error(format!("The search failed: {why}."))),
        };
        if hits.is_empty() {
            return Ok(ToolResult::ok("Nothing was found."));
        }
        let mut shown = Vec::new();
        for (address, words) in hits {
            let offer = "INSERT OR IGNORE INTO pages VALUES (?, ?, NULL)";
            self.archive.execute(offer, params![self.series.id, address])?;
            shown.push(format!("Address: {address:.500}\n{:.300}", words.trim()));
        }
        Ok(ToolResult::ok(shown.join("\n\n")))
    }

    /// On the open web only what a search has offered is read. Otherwise a model could put its position
    /// into the address of an engine that somebody serves.
    pub async fn read_page(&self, address: &str) -> Result<ToolResult, Error> {
        let select = "SELECT text FROM pages WHERE series = ? AND address = ?";
        let address = address.trim();
        let stored: rusqlite::Result<Option<String>> =
            self.archive.db.query_row(select, params![self.series.id, address], |row| row.get(0));
        match stored.optional()? {
            Some(Some(text)) => return Ok(ToolResult::ok(text)),
            None if !matches!(self.client().server, SearchServer::Wiki(_)) => {
                return Ok(ToolResult::error("No search has offered that address."));
            }
            _ => {}
        }
        let text = match self.ask(async || self.client().page(address).await).await? {
            Ok(text) if text.trim().is_empty() => {
                return Ok(ToolResult::error("The page has no text."));
            }
            Ok(text) => format!("{:.PAGE$}", text.trim()),
            Err(why) => return Ok(ToolResult::error(format!("The page cannot be read: {why}."))),
        };
        let values = params![self.series.id, address, text];
        self.archive.execute("REPLACE INTO pages VALUES (?, ?, ?)", values)?;
        Ok(ToolResult::ok(text))
    }
}
