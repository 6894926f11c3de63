//! The one way in which an HTTP client is set up, for models and for all else that is fetched.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{ClientBuilder, Response, Url};

/// A client for the server of `url`, which names this program and goes to loopback without a proxy.
pub fn client(url: &Url) -> ClientBuilder {
    // This fails only if a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder()
        .user_agent(concat!("chessbench/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(30))
        .tcp_keepalive(Duration::from_secs(30))
        .referer(false);
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
        http = http.no_proxy();
    }
    // Plain HTTP must work on a machine that has no CA certificates.
    if url.scheme() == "http" { http.tls_certs_only([]) } else { http }
}

/// Begins to download a file, and gives up on a server that falls silent for a minute.
pub async fn get(url: &str) -> Result<Response, String> {
    let url = Url::parse(url).map_err(|error| error.to_string())?;
    let http = client(&url).read_timeout(Duration::from_secs(60)).build().map_err(causes)?;
    http.get(url).send().await.and_then(Response::error_for_status).map_err(causes)
}

/// The wait that a `Retry-After` header asks for, in seconds or until a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let when = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = when.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let then = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(when).ok()?;
    Some(then.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

/// An error and its causes, without the URL, which may hold credentials.
pub fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
