//! The address of a server, which may carry credentials that must not be shown.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::SetupError;
use crate::providers::PROVIDERS;

/// It is still an address, so that every release can read it, and one that never resolves.
const WITHHELD: &str = "https://withheld.invalid";

/// A query parameter whose name holds one of these is taken for a credential.
const SECRET_NAMES: [&str; 8] = ["key", "token", "secret", "pass", "sig", "auth", "code", "cred"];

/// Where a server is, such as `http://localhost:8080/v1`.
///
/// Credentials in it (`user:password@`, `?key=...`) are sent to that server, and are left out
/// when it is displayed, debugged, compared or serialised. To resume a run that needs them, give
/// the URL again.
#[derive(Clone)]
pub struct BaseUrl(Url);

impl BaseUrl {
    /// The whole URL, with any credentials, for making a request.
    pub fn as_url(&self) -> &Url {
        &self.0
    }

    /// The URL of `path` on this server, with its credentials. `version` is put before it unless
    /// the base ends in a version already.
    pub(crate) fn join(&self, version: Option<&str>, path: &str) -> Url {
        let given = self.0.path().trim_end_matches('/');
        let endpoints = ["/chat/completions", "/messages", "/responses"];
        let base = endpoints.iter().find_map(|end| given.strip_suffix(end)).unwrap_or(given);
        let versioned = base.rsplit('/').next().is_some_and(|last| last.starts_with("v1"));
        let mut url = self.0.clone();
        url.set_path(base);
        // A model's name may be part of `path`. As segments it cannot climb out of the base, which
        // on a shared gateway would take the key to another customer's route.
        let segments = version.filter(|_| !versioned).into_iter().chain(path.split('/'));
        let segments = segments.map(|segment| segment.replace(char::is_control, ""));
        url.path_segments_mut().expect("it is an HTTP address").pop_if_empty().extend(segments);
        url
    }

    /// Whether `variable` is where a known provider's key is kept, and this is that provider's host.
    pub fn is_provider_of(&self, variable: &str) -> bool {
        let mut owners = PROVIDERS.iter().filter(|known| known.key_variables.contains(&variable));
        owners
            .any(|known| Url::parse(known.base_url).is_ok_and(|it| it.origin() == self.0.origin()))
    }

    /// What a bundle or a site shows of `address`: a known provider's own, and else a stand-in.
    pub fn published(address: &str) -> &str {
        let is_public = PROVIDERS.iter().any(|known| known.base_url == address);
        if is_public { address } else { WITHHELD }
    }

    /// Its credentials, in each form in which a server might repeat them.
    pub(crate) fn secrets(&self) -> Vec<String> {
        use base64::Engine as _;
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (self.0.username(), self.0.password());
        let mut secrets = Vec::new();
        if !user.is_empty() || password.is_some() {
            let secret = password.filter(|password| !password.is_empty()).unwrap_or(user);
            let pair = format!("{}:{}", decode(user), decode(password.unwrap_or_default()));
            let header = base64::prelude::BASE64_STANDARD.encode(pair);
            secrets.extend([secret.to_owned(), decode(secret), header]);
        }
        let pairs = self.0.query().unwrap_or_default().split('&');
        for (_, value) in pairs.filter_map(|pair| pair.split_once('=')).filter(|p| is_secret(p.0)) {
            secrets.extend([value.to_owned(), decode(value)]);
        }
        secrets
    }
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}

impl FromStr for BaseUrl {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        let url = Url::parse(text).map_err(|error| SetupError::BaseUrl(error.to_string()))?;
        match url.scheme() {
            "http" | "https" => Ok(BaseUrl(url)),
            _ => Err(SetupError::BaseUrl("it must begin with http:// or https://".into())),
        }
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.0.origin().ascii_serialization();
        write!(f, "{origin}{}", self.0.path().trim_end_matches('/'))?;
        let public = |pair: &&str| pair.split_once('=').is_some_and(|(name, _)| !is_secret(name));
        let query: Vec<_> = self.0.query().unwrap_or_default().split('&').filter(public).collect();
        if query.is_empty() { Ok(()) } else { write!(f, "?{}", query.join("&")) }
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BaseUrl({self})")
    }
}

impl PartialEq for BaseUrl {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Serialize for BaseUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for BaseUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
