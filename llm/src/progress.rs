//! What a caller can show while it waits.

use std::time::Duration;

use crate::secret::Secrets;
use crate::{Fault, Reply, Spent, ToolCall, ToolResult};

/// Something that has just happened. Names, paths and texts come from a model or a server, so
/// escape them before they reach a terminal.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// A turn is being requested. Turns count from 1, and `of` is the most that the budget allows.
    Turn { turn: u32, of: u32 },
    /// More of the reply has arrived. `tokens` is a rough count for this attempt, for display only.
    Streaming { tokens: u64 },
    /// A call is arriving. Sent when it begins, and again once its `path` argument is known.
    Calling { name: &'a str, path: Option<&'a str> },
    /// So many attempts have failed, and another will be made after `wait`.
    Retrying { attempt: u32, wait: Duration, fault: &'a Fault },
    /// A turn is finished and in the journal. `spent` is for the whole run.
    Replied { turn: u32, reply: &'a Reply, spent: Spent },
    /// A tool is about to run.
    Running { call: &'a ToolCall },
    /// A call has its result, which is in the journal.
    Answered { call: &'a ToolCall, result: &'a ToolResult },
}

const BYTES_PER_TOKEN: usize = 4;
const LONGEST_PATH: usize = 4096;

/// Turns the fragments of a streaming reply into [`Progress`].
#[derive(Default)]
pub(crate) struct StreamProgress {
    bytes: usize,
    reported_tokens: u64,
    /// The call that is arriving: its place in the reply, its name, and the search for its path.
    call: Option<(usize, String, PathFinder)>,
    unreported: Vec<(String, Option<String>)>,
}

impl StreamProgress {
    pub fn text(&mut self, fragment: &str) {
        self.bytes += fragment.len();
    }

    /// More arguments, perhaps none, of the call at `place`.
    pub fn arguments(&mut self, place: usize, name: &str, fragment: &str) {
        self.text(fragment);
        if self.call.as_ref().is_none_or(|call| call.0 != place || call.1 != name) {
            self.unreported.push((name.to_owned(), None));
            self.call = Some((place, name.to_owned(), PathFinder::default()));
        }
        if let Some(path) = self.call.as_mut().and_then(|call| call.2.read(fragment)) {
            self.unreported.push((name.to_owned(), Some(path)));
        }
    }

    pub fn report(&mut self, secrets: &Secrets, progress: &mut impl FnMut(Progress<'_>)) {
        for (mut name, mut path) in self.unreported.drain(..) {
            path.iter_mut().chain([&mut name]).for_each(|text| secrets.mask_reply(text));
            progress(Progress::Calling { name: &name, path: path.as_deref() });
        }
        let tokens = self.bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        if std::mem::replace(&mut self.reported_tokens, tokens) != tokens {
            progress(Progress::Streaming { tokens });
        }
    }
}

/// Finds the top-level `path` of a JSON object that is still arriving, reading each byte once.
#[derive(Default)]
struct PathFinder {
    depth: i64,
    /// The string being read, from its opening quote.
    string: Option<String>,
    escaped: bool,
    in_value: bool,
    key_is_path: bool,
}

impl PathFinder {
    fn read(&mut self, fragment: &str) -> Option<String> {
        fragment.chars().filter_map(|next| self.step(next)).last()
    }

    fn step(&mut self, next: char) -> Option<String> {
        let Some(string) = &mut self.string else {
            match next {
                '"' => self.string = Some(next.into()),
                '{' | '[' => self.depth += 1,
                '}' | ']' => self.depth -= 1,
                ':' | ',' if self.depth == 1 => self.in_value = next == ':',
                _ => {}
            }
            return None;
        };
        if string.len() < LONGEST_PATH {
            string.push(next);
        }
        let closes = next == '"' && !self.escaped;
        self.escaped = next == '\\' && !self.escaped;
        let string = self.string.take_if(|_| closes).filter(|_| self.depth == 1)?;
        if !self.in_value {
            self.key_is_path = string == "\"path\"";
        }
        (self.in_value && self.key_is_path).then(|| serde_json::from_str(&string).ok())?
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_path_is_found_at_its_closing_quote_whatever_precedes_it(
            content in r#"(path|["\\:,{}\[ é\n]){0,20}"#,
            path in r#"[a-z/"\\é]{0,9}"#,
        ) {
            let decoy = json!({"path": "decoy", "list": ["path", {"path": "decoy"}]});
            let text = json!({"content": content, "other": decoy, "word": "path", "path": path});
            let (text, mut finder) = (text.to_string(), PathFinder::default());
            let found: Vec<_> =
                text.char_indices().filter_map(|(at, next)| Some((at, finder.step(next)?))).collect();
            prop_assert_eq!(found, [(text.len() - 2, path)]);
        }
    }
}
