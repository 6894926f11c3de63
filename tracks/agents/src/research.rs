//! Searching, and reading the pages that a search offers.

use llm::{BaseUrl, ToolResult};
use nanohtml2text::html2text;
use reqwest::Url;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Archive, Error, Series, forms::text, web};

const RESULTS: usize = 5;
/// The characters of a page that are kept and shown.
const PAGE: usize = 12_000;

/// Where research is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Library {
    /// The `api.php` of a MediaWiki that has the TextExtracts extension.
    Wiki(BaseUrl),
    /// A SearXNG instance that has its JSON format turned on.
    Searxng(BaseUrl),
}

/// A result of a search: its address, and a few words from it.
type Hit = (String, String);

impl Library {
    fn server(&self) -> &Url {
        let (Library::Wiki(url) | Library::Searxng(url)) = self;
        url.as_url()
    }

    async fn ask(&self, query: &[(&str, &str)]) -> Result<Value, String> {
        let mut url = self.server().clone();
        url.query_pairs_mut().extend_pairs(query).append_pair("format", "json");
        match self {
            Library::Wiki(_) => drop(
                url.query_pairs_mut().extend_pairs([("action", "query"), ("formatversion", "2")]),
            ),
            _ => url.set_path(&format!(
                "{}/search",
                url.path().trim_end_matches('/').trim_end_matches("/search")
            )),
        }
        let (_, body) = web::fetch(url, self.server()).await?;
        let answer: Value = serde_json::from_str(&body).or(Err("its answer is not JSON"))?;
        answer["error"]["info"].as_str().map_or(Ok(()), |error| Err(format!("{error:.300}")))?;
        Ok(answer)
    }

    async fn hits(&self, query: &str) -> Result<Vec<Hit>, String> {
        let (answer, list, [address, words]) = match self {
            Library::Wiki(_) => {
                let answer = self
                    .ask(&[("list", "search"), ("srwhat", "text"), ("srsearch", query)])
                    .await?;
                (answer, "/query/search", ["title", "snippet"])
            }
            _ => (self.ask(&[("q", query)]).await?, "/results", ["url", "content"]),
        };
        let hits =
            answer.pointer(list).and_then(Value::as_array).ok_or("its answer holds no results")?;
        Ok(hits
            .iter()
            .take(RESULTS)
            .map(|hit| (text(hit, address).to_owned(), html2text(text(hit, words))))
            .collect())
    }

    async fn page(&self, address: &str) -> Result<String, String> {
        if let Library::Wiki(_) = self {
            let query = [
                ("prop", "extracts"),
                ("explaintext", "1"),
                ("redirects", "1"),
                ("titles", address),
            ];
            let extract =
                self.ask(&query).await?["query"]["pages"][0]["extract"].as_str().map(str::to_owned);
            return extract.ok_or("there is no text under that title".to_owned());
        }
        match web::fetch(Url::parse(address).map_err(|error| error.to_string())?, self.server())
            .await?
        {
            (kind, body) if kind.contains("html") => Ok(html2text(&body)),
            (kind, body) if kind.starts_with("text/") => Ok(body),
            (kind, _) => Err(format!("it is {kind:.40}, and not text")),
        }
    }

    /// Fails unless it answers a search.
    pub(crate) async fn check(&self) -> Result<(), Error> {
        let (Library::Wiki(url) | Library::Searxng(url)) = self;
        let advice =
            "check --wiki, which ends in api.php, or --searxng, whose instance must allow JSON";
        self.hits("chess")
            .await
            .map(drop)
            .map_err(|why| Error::Setup(format!("cannot search {url}: {why}; {advice}")))
    }

    /// Tells the model that what it asked for has failed, unless the server now fails any search. That
    /// is not the model's doing, and pauses the game.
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
            None if !matches!(self, Library::Wiki(_)) => {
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
