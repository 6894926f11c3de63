//! Which key may go to which server.
//!
//! A provider's key may go to that provider. Any other pair of a variable and a server needs the
//! user's own word, in flags or in the environment. A file never gives it, since `chessbench.toml`,
//! an experiment's settings, `.env` and a run's manifest can all come from someone else.

use std::env;

use llm::{BaseUrl, Settings};

use crate::{error::Error, options::ModelOptions};

/// The variable of the environment that lists pairs, each written as `VARIABLE=URL`.
pub const KEY_SERVERS: &str = "CHESSBENCH_KEY_SERVERS";

/// The pairs of a key's variable and a server that the user has named.
#[derive(Clone, Debug)]
pub(crate) struct Consent(Vec<(String, BaseUrl)>);

impl Consent {
    /// The pairs of the environment, and that of `options` if they were typed. A model that was
    /// `typed` as `provider/model` names that provider's server.
    pub fn new(typed: Option<&str>, options: &ModelOptions) -> Result<Consent, Error> {
        let listed = env::var_os(KEY_SERVERS).unwrap_or_default();
        let mut pairs = listed_pairs(&listed.to_string_lossy())?;
        let server = match &options.base_url {
            Some(address) => Some(address.parse()?),
            None => typed.and_then(|name| name.parse::<Settings>().ok()?.server()),
        };
        pairs.extend(options.api_key_env.clone().zip(server).filter(|_| options.are_typed));
        Ok(Consent(pairs))
    }

    /// The whole address must match, because one gateway serves many customers under one host.
    pub fn allows(&self, variable: &str, server: &BaseUrl) -> bool {
        server.is_provider_of(variable)
            || self.0.iter().any(|pair| pair.0 == variable && pair.1 == *server)
    }
}

/// The error gives a pair's place and not its text, which may hold a key.
fn listed_pairs(text: &str) -> Result<Vec<(String, BaseUrl)>, Error> {
    let pair = |text: &str| {
        let (variable, address) = text.split_once('=').filter(|pair| !pair.0.is_empty())?;
        Some((variable.to_owned(), address.parse().ok()?))
    };
    let pairs = (1..).zip(text.split_whitespace());
    pairs.map(|(place, text)| pair(text).ok_or(Error::KeyServers { place })).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Config, ModelSpec};

    const GATEWAY: &str = "http://127.0.0.1:9/mine/v1";
    const KEYS: &str = "OPENAI_API_KEY=a\nDEEPSEEK_API_KEY=b\nWORK_KEY=c";

    /// Whether the model gets its key. Making a client sends nothing.
    fn gets_key(table: &str, typed: &str, address: Option<&str>, variable: Option<&str>) -> bool {
        let home = tempfile::tempdir().unwrap();
        fs::write(Config::path(home.path()), table.replace("; ", "\n")).unwrap();
        fs::write(home.path().join(".env"), KEYS).unwrap();
        let options = ModelOptions {
            base_url: address.map(str::to_owned),
            api_key_env: variable.map(str::to_owned),
            are_typed: true,
            ..ModelOptions::default()
        };
        let config = Config::load(home.path(), &[]).unwrap();
        match ModelSpec::new(typed, &options, &config).unwrap().client(None) {
            Ok(_) => true,
            Err(Error::KeyNotAllowed { .. }) => false,
            Err(other) => panic!("{other}"),
        }
    }

    #[test]
    fn a_providers_key_goes_to_its_own_host_alone() {
        for (address, expected) in [
            ("https://api.openai.com/v1", true),
            ("https://API.openai.com:443/v2", true),
            ("http://api.openai.com/v1", false),
            ("https://api.openai.com:8443/v1", false),
            ("https://api.openai.com.example/v1", false),
            ("https://api.openai.com@other.example/v1", false),
            ("https://other.example/api.openai.com/v1", false),
            ("https://api.deepseek.com", false),
            (GATEWAY, false),
        ] {
            let table = format!("[models.'openai/m']; base_url = '{address}'");
            assert_eq!(gets_key(&table, "openai/m", None, None), expected, "{address}");
            assert_eq!(gets_key("", "openai/m", Some(address), None), expected, "{address}");
        }
    }

    #[test]
    fn any_other_pair_needs_both_of_its_halves_typed() {
        let (gateway, work) = (Some(GATEWAY), Some("WORK_KEY"));
        let address = &format!("[models.'openai/m']; base_url = '{GATEWAY}'");
        let variable = "[models.'openai/m']; api_key_env = 'WORK_KEY'";
        let both = &format!("{address}; api_key_env = 'WORK_KEY'");
        let others = "[models.'deepseek/m']; api_key_env = 'OPENAI_API_KEY'";
        let swapped = "[models.'openai/m']; model = 'deepseek/m'";
        let short = "[models.short]; model = 'deepseek/m'";
        for (table, typed, address, variable, expected) in [
            ("", "openai/m", None, work, true),
            ("", "openai/m", gateway, work, true),
            (&**both, "openai/m", gateway, work, true),
            (short, "short", None, None, true),
            (both, "openai/m", None, None, false),
            (address, "openai/m", None, work, false),
            (variable, "openai/m", gateway, None, false),
            (variable, "openai/m", None, None, false),
            (others, "deepseek/m", None, None, false),
            (swapped, "openai/m", None, work, false),
            (short, "short", None, work, false),
        ] {
            let case = format!("{table}: {typed} {address:?} {variable:?}");
            assert_eq!(gets_key(table, typed, address, variable), expected, "{case}");
        }
    }

    #[test]
    fn a_listed_pair_holds_for_that_address_and_that_variable() {
        let consent = Consent(listed_pairs(&format!(" A={GATEWAY}/\nB=http://b/?v=1 ")).unwrap());
        for (variable, address, expected) in [
            ("A", GATEWAY, true),
            ("A", "http://me:password@127.0.0.1:9/mine/v1", true),
            ("B", "http://b?v=1", true),
            ("B", GATEWAY, false),
            ("A", "http://127.0.0.1:9/theirs/v1", false),
            ("A", "http://127.0.0.1:9/mine/v1/../../theirs", false),
            ("A", "http://127.0.0.1:9/mine/v1?route=theirs", false),
        ] {
            assert_eq!(consent.allows(variable, &address.parse().unwrap()), expected, "{address}");
        }
        for text in ["A=http://a sk-secret", "A=http://a B=sk-secret", "A=http://a =http://b"] {
            let error = listed_pairs(text).unwrap_err().to_string();
            assert!(error.contains("pair 2") && !error.contains("secret"), "{error}");
        }
    }
}
