//! Talking to a MediaWiki or a SearXNG instance.

use llm::BaseUrl;
use nanohtml2text::html2text;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, tool_specs::text, web};

const RESULTS: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SearchServer {
    /// The `api.php` of a MediaWiki that has the TextExtracts extension.
    Wiki(BaseUrl),
    /// A SearXNG instance that has its JSON format turned on.
    Searxng(BaseUrl),
}

/// A result of a search: its address, and a few words from it.
type Hit = (String, String);

impl SearchServer {
    fn url(&self) -> &BaseUrl {
        let (SearchServer::Wiki(url) | SearchServer::Searxng(url)) = self;
        url
    }

    async fn ask(&self, query: &[(&str, &str)]) -> Result<Value, String> {
        let mut url = self.url().as_url().clone();
        url.query_pairs_mut().extend_pairs(query).append_pair("format", "json");
        if let SearchServer::Wiki(_) = self {
            url.query_pairs_mut().extend_pairs([("action", "query"), ("formatversion", "2")]);
        } else {
            let root = url.path().trim_end_matches('/').trim_end_matches("/search");
            url.set_path(&format!("{root}/search"));
        }
        let (_, body) = web::fetch(url, self.url().as_url()).await?;
        let answer: Value = serde_json::from_str(&body).or(Err("its answer is not JSON"))?;
        answer["error"]["info"].as_str().map_or(Ok(()), |error| Err(format!("{error:.300}")))?;
        Ok(answer)
    }

    pub(crate) async fn hits(&self, query: &str) -> Result<Vec<Hit>, String> {
        let (query, list, [address, words]): (&[_], _, _) = match self {
            SearchServer::Wiki(_) => (
                &[("list", "search"), ("srwhat", "text"), ("srsearch", query)],
                "/query/search",
                ["title", "snippet"],
            ),
            SearchServer::Searxng(_) => (&[("q", query)], "/results", ["url", "content"]),
        };
        let answer = self.ask(query).await?;
        let hits =
            answer.pointer(list).and_then(Value::as_array).ok_or("its answer holds no results")?;
        let read = |hit| (text(hit, address).to_owned(), html2text(text(hit, words)));
        Ok(hits.iter().take(RESULTS).map(read).collect())
    }

    pub(crate) async fn page(&self, address: &str) -> Result<String, String> {
        if let SearchServer::Wiki(_) = self {
            let as_text = [("prop", "extracts"), ("explaintext", "1"), ("redirects", "1")];
            let answer = self.ask(&[&as_text[..], &[("titles", address)]].concat()).await?;
            let extract = answer["query"]["pages"][0]["extract"].as_str();
            return Ok(extract.ok_or("there is no text under that title")?.to_owned());
        }
        let url = Url::parse(address).map_err(|error| error.to_string())?;
        match web::fetch(url, self.url().as_url()).await? {
            (kind, body) if kind.contains("html") => Ok(html2text(&body)),
            (kind, body) if kind.starts_with("text/") => Ok(body),
            (kind, _) => Err(format!("it is {kind:.40}, and not text")),
        }
    }

    /// Fails unless it answers a search.
    pub(crate) async fn check(&self) -> Result<(), Error> {
        let failed = |reason| Error::Search { server: self.url().to_string(), reason };
        self.hits("chess").await.map(drop).map_err(failed)
    }
}
