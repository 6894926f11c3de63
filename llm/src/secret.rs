//! Finding a key, and keeping it out of everything that is stored or shown.

use serde_json::Value;

use crate::{BaseUrl, Settings, SetupError};

const MASK: &str = "[redacted]";
/// A shorter key is a placeholder such as `x`, and masking it would garble every message.
const SHORTEST_IN_MESSAGES: usize = 4;
/// A shorter key, such as `ollama`, may be a word of the model's own, which must stay as written.
const SHORTEST_IN_REPLIES: usize = 16;

impl Settings {
    /// Where requests, and so the key, would go. An unknown provider without a base URL has no server.
    pub fn server(&self) -> Option<BaseUrl> {
        self.base_url.clone().or_else(|| self.known_provider()?.base_url.parse().ok())
    }
}

/// The key and any credentials in the base URL. It has no `Debug` on purpose.
pub(crate) struct Secrets {
    pub key: Option<String>,
    /// The variable that the key came from.
    pub variable: Option<String>,
    /// Longest first, since one may contain another.
    all: Vec<String>,
}

impl Secrets {
    pub fn find(
        settings: &Settings,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Secrets, SetupError> {
        let variables = match (&settings.api_key_env, settings.known_provider()) {
            (Some(variable), _) => vec![variable.as_str()],
            (None, Some(provider)) => provider.key_variables.to_vec(),
            (None, None) => Vec::new(),
        };
        let found = variables.iter().find_map(|&variable| {
            let key = lookup(variable)?.trim().to_owned();
            (!key.is_empty()).then(|| (variable.to_owned(), key))
        });
        match &found {
            None if variables.iter().any(|variable| looks_like_a_key(variable)) => {
                return Err(SetupError::KeyVariable);
            }
            None if !variables.is_empty() => {
                let (provider, variable) = (settings.provider.clone(), variables.join(" or "));
                return Err(SetupError::MissingKey { provider, variable });
            }
            Some((variable, key)) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(SetupError::MalformedKey { variable: variable.clone() });
            }
            _ => {}
        }
        let (variable, key) = found.unzip();
        let mut all: Vec<_> = settings.base_url.iter().flat_map(|url| url.secrets()).collect();
        all.extend(key.clone());
        all.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Secrets { key, variable, all })
    }

    /// Masks the secrets in a message.
    pub fn mask(&self, text: &str) -> String {
        let secrets = self.all.iter().filter(|secret| secret.len() >= SHORTEST_IN_MESSAGES);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// Masks the secrets in a part of a reply.
    pub fn mask_reply(&self, text: &mut String) {
        for secret in self.in_replies() {
            if text.contains(secret) {
                *text = text.replace(secret, MASK);
            }
        }
    }

    /// Masks the secrets in every string of a raw reply.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask_reply(text),
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.mask_json(item));
                self.mask_across(items);
            }
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.mask_reply(&mut name);
                    self.mask_json(&mut field);
                    fields.insert(name, field);
                }
            }
            _ => {}
        }
    }

    /// Masks a secret that is spread over the texts of several parts, which Gemini's turns keep
    /// apart. A mask of the same length leaves each part its own share.
    fn mask_across(&self, parts: &mut [Value]) {
        let whole: String = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        let masked = (self.in_replies())
            .fold(whole, |whole, secret| whole.replace(secret, &"*".repeat(secret.len())));
        let mut rest = masked.as_str();
        for part in parts {
            if let Some(Value::String(text)) = part.get_mut("text") {
                let own;
                (own, rest) = rest.split_at(text.len());
                own.clone_into(text);
            }
        }
    }

    fn in_replies(&self) -> impl Iterator<Item = &String> {
        self.all.iter().filter(|secret| secret.len() >= SHORTEST_IN_REPLIES)
    }
}

/// Whether a key was typed where the name of its variable belongs, and so must not be repeated.
fn looks_like_a_key(name: &str) -> bool {
    let long_word = |word: &str| word.len() >= 20;
    !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        || name.split('_').any(long_word)
}
