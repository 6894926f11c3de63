//! The tools with which an agent searches, and reads the pages that a search offers.

use llm::ToolResult;
use rusqlite::{OptionalExtension, params};

use crate::{Error, SearchServer, context::SeriesContext};

/// The characters of a page that are kept and shown.
const PAGE: usize = 12_000;

impl SeriesContext<'_> {
    fn server(&self) -> &SearchServer {
        self.series.config.search_server.as_ref().expect("a team that researches has one")
    }

    /// Tells the model that its search or page failed. If the server now fails every search, the
    /// model is not at fault, and the game pauses instead.
    async fn failure(&self, what: &str, why: String) -> Result<ToolResult, Error> {
        match self.server().hits("chess").await {
            Ok(_) => Ok(ToolResult::error(format!("{what}: {why}."))),
            Err(_) => Err(Error::paused(format_args!("the research server fails: {why}"))),
        }
    }

    pub async fn search(&self, query: &str) -> Result<ToolResult, Error> {
        if query.trim().is_empty() || query.chars().count() > 300 {
            return Ok(ToolResult::error("A query has 1 to 300 characters."));
        }
        let hits = match self.server().hits(query).await {
            Ok(hits) => hits,
            Err(why) => return self.failure("The search failed", why).await,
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
            None if !matches!(self.server(), SearchServer::Wiki(_)) => {
                return Ok(ToolResult::error("No search has offered that address."));
            }
            _ => {}
        }
        let text = match self.server().page(address).await {
            Ok(text) if text.trim().is_empty() => {
                return Ok(ToolResult::error("The page has no text."));
            }
            Ok(text) => format!("{:.PAGE$}", text.trim()),
            Err(why) => return self.failure("The page cannot be read", why).await,
        };
        let values = params![self.series.id, address, text];
        self.archive.execute("REPLACE INTO pages VALUES (?, ?, ?)", values)?;
        Ok(ToolResult::ok(text))
    }
}
