//! Talking to a MediaWiki or a SearXNG instance.

use std::time::Duration;

use llm::BaseUrl;
use nanohtml2text::html2text;
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, tool_specs::text, web};

const RESULTS: usize = 5;
/// How often a busy server is asked again.
const RETRIES: usize = 3;
/// The wait when a busy server names none.
const USUAL_WAIT: Duration = Duration::from_secs(5);
/// A longer wait pauses the game.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The codes with which MediaWiki says, under status 200, that it is busy.
const BUSY_CODES: [&str; 3] = ["maxlag", "ratelimited", "cirrussearch-too-busy-error"];
/// The sites of the Wikimedia Foundation, each under `.org`.
const WIKIMEDIA: &str = "wikipedia wikibooks wiktionary wikisource wikiquote wikiversity wikinews \
    wikivoyage wikidata wikifunctions wikimedia mediawiki";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SearchServer {
    /// The `api.php` of a MediaWiki that has the TextExtracts extension.
    Wiki(BaseUrl),
    /// A SearXNG instance that has its JSON format turned on.
    Searxng(BaseUrl),
}

impl SearchServer {
    fn url(&self) -> &BaseUrl {
        let (SearchServer::Wiki(url) | SearchServer::Searxng(url)) = self;
        url
    }

    /// Its host, unless that is Wikipedia or one of its sister sites.
    pub(crate) fn private_host(&self) -> Option<&str> {
        let host = self.url().as_url().host_str()?;
        let site = host.trim_end_matches('.').strip_suffix(".org").unwrap_or_default();
        let is_wikimedia = WIKIMEDIA.split(' ').any(|it| site.rsplit('.').next() == Some(it));
        (!is_wikimedia).then_some(host)
    }
}

/// A result of a search: its address, and a few words from it.
type Hit = (String, String);

/// Why there are no results, or no page.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The server has asked to be left alone, for longer or more often than is waited for.
    #[error("it is busy, and asks for a wait of {} s", .0.as_secs())]
    Busy(Duration),
    #[error("{0}")]
    Other(String),
}

impl From<String> for Failure {
    fn from(why: String) -> Failure {
        Failure::Other(why)
    }
}

impl From<&str> for Failure {
    fn from(why: &str) -> Failure {
        Failure::Other(why.to_owned())
    }
}

/// Asks one search server, a request at a time.
pub(crate) struct SearchClient {
    pub server: SearchServer,
    contact: Option<String>,
}

impl SearchClient {
    /// `contact` is how the server's operators can reach the user. Wikimedia's policy requires one.
    pub fn new(server: SearchServer, contact: Option<&str>) -> Result<SearchClient, Error> {
        let is_usable = |contact: &str| {
            let fits = |c: char| matches!(c, ' '..='~') && !"()".contains(c);
            contact.chars().all(fits) && ["@", "://", "User:"].iter().any(|it| contact.contains(it))
        };
        match contact.map(str::trim).filter(|contact| !contact.is_empty()) {
            None if server.private_host().is_none() => Err(Error::NoContact),
            Some(contact) if !is_usable(contact) => Err(Error::BadContact),
            contact => Ok(SearchClient { server, contact: contact.map(str::to_owned) }),
        }
    }

    async fn fetch(&self, url: Url) -> Result<web::Answer, String> {
        web::fetch(url, self.server.url().as_url(), self.contact.as_deref()).await
    }

    /// Asks the server, and asks again after each wait that it demands.
    async fn ask(&self, query: &[(&str, &str)]) -> Result<Value, Failure> {
        let mut url = self.server.url().as_url().clone();
        url.query_pairs_mut().extend_pairs(query).append_pair("format", "json");
        if let SearchServer::Wiki(_) = self.server {
            // With `maxlag`, a wiki whose databases are behind serves its human readers first.
            let fixed = [("action", "query"), ("formatversion", "2"), ("maxlag", "5")];
            url.query_pairs_mut().extend_pairs(fixed);
        } else {
            let root = url.path().trim_end_matches('/').trim_end_matches("/search");
            url.set_path(&format!("{root}/search"));
        }
        for _ in 0..RETRIES {
            match self.ask_once(url.clone()).await {
                Err(Failure::Busy(wait)) if wait <= LONGEST_WAIT => tokio::time::sleep(wait).await,
                other => return other,
            }
        }
        self.ask_once(url).await
    }

    async fn ask_once(&self, url: Url) -> Result<Value, Failure> {
        let answer = self.fetch(url).await?;
        let json: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        if answer.status == StatusCode::TOO_MANY_REQUESTS
            || !answer.status.is_success() && answer.retry_after.is_some()
            || BUSY_CODES.contains(&text(&json["error"], "code"))
        {
            return Err(Failure::Busy(answer.retry_after.unwrap_or(USUAL_WAIT)));
        }
        answer.successful()?;
        match json["error"]["info"].as_str() {
            _ if json.is_null() => Err("its answer is not JSON".into()),
            Some(error) => Err(format!("{error:.300}").into()),
            None => Ok(json),
        }
    }

    pub async fn hits(&self, query: &str) -> Result<Vec<Hit>, Failure> {
        let (query, list, [address, words]): (&[_], _, _) = match self.server {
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
        // SearXNG reports success even when no engine behind it answered.
        let silent = answer["unresponsive_engines"].as_array().map_or(&[][..], Vec::as_slice);
        if hits.is_empty() && !silent.is_empty() {
            let named = |engine: &Value| {
                let [name, why] = [0, 1].map(|at| engine[at].as_str().unwrap_or("unknown"));
                format!("{name} ({why})")
            };
            let engines = silent.iter().map(named).collect::<Vec<_>>().join(", ");
            return Err(format!("these search engines did not answer: {engines:.300}").into());
        }
        let read = |hit| (text(hit, address).to_owned(), html2text(text(hit, words)));
        Ok(hits.iter().take(RESULTS).map(read).collect())
    }

    pub async fn page(&self, address: &str) -> Result<String, Failure> {
        if let SearchServer::Wiki(_) = self.server {
            let as_text = [("prop", "extracts"), ("explaintext", "1"), ("redirects", "1")];
            let answer = self.ask(&[&as_text[..], &[("titles", address)]].concat()).await?;
            let extract = answer["query"]["pages"][0]["extract"].as_str();
            return Ok(extract.ok_or("there is no text under that title")?.to_owned());
        }
        let url = Url::parse(address).map_err(|error| error.to_string())?;
        match self.fetch(url).await?.successful()? {
            page if page.kind.contains("html") => Ok(html2text(&page.body)),
            page if page.kind.starts_with("text/") => Ok(page.body),
            page => Err(format!("it is {:.40}, and not text", page.kind).into()),
        }
    }

    /// Fails unless it answers a search. A small wiki may have no page on chess, but the web has.
    pub async fn probe(&self) -> Result<(), Failure> {
        match (self.hits("chess").await?.is_empty(), &self.server) {
            (true, SearchServer::Searxng(_)) => Err("it finds nothing for `chess`".into()),
            _ => Ok(()),
        }
    }

    /// The probe that is made before a series begins.
    pub async fn check(&self) -> Result<(), Error> {
        let server = self.server.url().to_string();
        self.probe().await.map_err(|failure| match failure {
            Failure::Busy(_) => Error::paused(format_args!("cannot search {server}: {failure}")),
            Failure::Other(reason) => Error::Search { server, reason },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Making a client sends nothing.
    fn client(host: &str, contact: Option<&str>) -> Result<SearchClient, Error> {
        SearchClient::new(SearchServer::Wiki(format!("https://{host}/").parse().unwrap()), contact)
    }

    #[test]
    fn wikimedias_sites_need_a_contact_and_no_other_does() {
        for host in ["en.wikipedia.org", "de.m.WIKIBOOKS.org.", "wikidata.org"] {
            for contact in [None, Some(" ")] {
                assert!(matches!(client(host, contact), Err(Error::NoContact)), "{host}");
            }
            for contact in ["me@example.org", "https://example.org/me", "wikipedia:en; User:Me"] {
                assert!(client(host, Some(contact)).is_ok(), "{contact}");
            }
        }
        for host in ["wiki", "mywikipedia.org", "wikipedia.org.example", "127.0.0.1"] {
            assert!(client(host, None).is_ok(), "{host}");
        }
        for contact in ["me", "me@example.org\r\nx: y", "a) b@c", "mé@example.org"] {
            assert!(matches!(client("wiki", Some(contact)), Err(Error::BadContact)), "{contact}");
        }
    }
}
