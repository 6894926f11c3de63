//! The tools with which an agent searches, and reads the pages that a search offers.

use llm::ToolResult;
use rusqlite::{OptionalExtension, params};

use crate::{Archive, Error, SearchServer, Series};

/// The characters of a page that are kept and shown.
const PAGE: usize = 12_000;

impl SearchServer {
    /// Tells the model that its search or page failed. If the server now fails every search, the
    /// model is not at fault, and the game pauses instead.
    async fn failure(&self, what: &str, why: String) -> Result<ToolResult, Error> {
        match self.hits("chess").await {
            Ok(_) => Ok(ToolResult::error(format!("{what}: {why}."))),
            Err(_) => Err(Error::paused(format_args!("the research server fails: {why}"))),
        }
    }

    pub(crate) async fn search(
        &self,
        archive: &Archive,
        series: &Series,
        query: &str,
    ) -> Result<ToolResult, Error> {
        if query.trim().is_empty() || query.chars().count() > 300 {
            return Ok(ToolResult::error("A query has 1 to 300 characters."));
        }
        let hits = match self.hits(query).await {
            Ok(hits) => hits,
            Err(why) => return self.failure("The search failed", why).await,
        };
        for (address, _) in &hits {
            archive.execute(
                "INSERT OR IGNORE INTO pages VALUES (?, ?, NULL)",
                params![series.id, address],
            )?;
        }
        let lines: Vec<_> = hits
            .iter()
            .map(|(address, words)| format!("Address: {address:.500}\n{:.300}", words.trim()))
            .collect();
        Ok(ToolResult::ok(if lines.is_empty() {
            "Nothing was found.".to_owned()
        } else {
            lines.join("\n\n")
        }))
    }

    /// On the open web only what a search has offered is read. Otherwise a model could put its position
    /// into the address of an engine that somebody serves.
    pub(crate) async fn read(
        &self,
        archive: &Archive,
        series: &Series,
        address: &str,
    ) -> Result<ToolResult, Error> {
        let select = "SELECT text FROM pages WHERE series = ? AND address = ?";
        let address = address.trim();
        let stored: rusqlite::Result<Option<String>> =
            archive.db.query_row(select, params![series.id, address], |row| row.get(0));
        match stored.optional()? {
            Some(Some(text)) => return Ok(ToolResult::ok(text)),
            None if !matches!(self, SearchServer::Wiki(_)) => {
                return Ok(ToolResult::error("No search has offered that address."));
            }
            _ => {}
        }
        let text = match self.page(address).await {
            Ok(text) if text.trim().is_empty() => {
                return Ok(ToolResult::error("The page has no text."));
            }
            Ok(text) => format!("{:.PAGE$}", text.trim()),
            Err(why) => return self.failure("The page cannot be read", why).await,
        };
        archive
            .execute("REPLACE INTO pages VALUES (?, ?, ?)", params![series.id, address, text])?;
        Ok(ToolResult::ok(text))
    }
}
