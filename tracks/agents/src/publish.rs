//! Keeping the host of a private search server out of what others see. Results and pages can link to
//! that host, and agents repeat what they read.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Config, SearchServer};

impl Config {
    /// Texts that a team read or wrote, as others may see them.
    pub fn published(&self, texts: impl Serialize) -> Value {
        let mut texts = json!(texts);
        if let Some(host) = self.search_server.as_ref().and_then(SearchServer::private_host) {
            hide_host(&mut texts, host);
        }
        texts
    }
}

/// Replaces `host`, with any port, in every string. A host such as `wiki` is also a word, so one
/// without a dot or a colon is replaced only within an address.
fn hide_host(texts: &mut Value, host: &str) {
    let name = regex_lite::escape(host);
    let pattern = match host.contains(['.', ':']) {
        true => format!(r"(?i){name}(?::\d+)?"),
        false => format!(r"(?i)(//|@){name}\b(?::\d+)?|\b{name}:\d+"),
    };
    let pattern = regex_lite::Regex::new(&pattern).expect("the host is escaped");
    let mut left = vec![texts];
    while let Some(value) = left.pop() {
        match value {
            Value::String(text) => *text = pattern.replace_all(text, "${1}withheld.invalid").into(),
            Value::Array(items) => left.extend(items),
            Value::Object(fields) => left.extend(fields.values_mut()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_hidden_and_a_word_that_spells_it_is_not() {
        for (host, text, shown) in [
            ("wiki.lab", "at Wiki.Lab:8080/a", "at withheld.invalid/a"),
            ("[fd00::1]", "http://[fd00::1]:80/", "http://withheld.invalid/"),
            ("wiki", "a wiki at http://wiki/a", "a wiki at http://withheld.invalid/a"),
            ("wiki", "wiki:80, //wikipedia.org", "withheld.invalid, //wikipedia.org"),
        ] {
            let mut texts = json!([{"text": text}]);
            hide_host(&mut texts, host);
            assert_eq!(texts[0]["text"], shown);
        }
    }
}
