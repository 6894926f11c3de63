//! Reading loose JSON from a model or a server, nested no deeper than a transcript can hold, and in
//! memory near its own size.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

/// A transcript's line wraps a value in a few levels more, and is read back to a depth of 127.
const DEEPEST: usize = 100;
/// A parsed value takes some fifty times the memory of its text, so one text may hold only this many.
const MOST_VALUES: usize = 100_000;

/// The value that `text` holds, or why it holds none.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    if text.len() > MOST_VALUES && values_in(text) > MOST_VALUES {
        return Err(format!("it holds over {MOST_VALUES} values"));
    }
    match serde_json::from_str(text) {
        Ok(value) if depth(&value) > DEEPEST => Err(format!("it is over {DEEPEST} levels deep")),
        Ok(value) => Ok(value),
        Err(error) => Err(error.to_string()),
    }
}

/// The object that `text` holds, if it holds one.
pub(super) fn object(text: &str) -> Option<Map<String, Value>> {
    match parse(text) {
        Ok(Value::Object(fields)) => Some(fields),
        _ => None,
    }
}

/// About how many values a text holds: its commas and brackets that stand outside strings.
fn values_in(text: &str) -> usize {
    let (mut count, mut is_in_string, mut bytes) = (0, false, text.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_in_string = !is_in_string,
            b',' | b'[' | b'{' if !is_in_string => count += 1,
            _ => {}
        }
    }
    count
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Keeps `value` in `slot` if it is a string that says something.
pub(super) fn keep_text(slot: &mut Option<String>, value: &Value) {
    if !text(value).is_empty() {
        *slot = Some(text(value).to_owned());
    }
}

/// Adds `more` to the string at `key`, which is created if need be.
pub(super) fn append(object: &mut Map<String, Value>, key: &str, more: &str) {
    match object.get_mut(key) {
        Some(Value::String(text)) => text.push_str(more),
        _ => drop(object.insert(key.to_owned(), more.into())),
    }
}

/// Arguments as text, whether they came as text or as JSON.
pub(super) fn arguments(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The object that a model wrote for a call's arguments. A server's parser may have sent it twice,
/// put an empty one beside it, quoted it once more, or left the model's closing token after it.
pub(super) fn written_arguments(text: &str) -> Option<Map<String, Value>> {
    match parse(text) {
        Ok(Value::Object(fields)) => return Some(fields),
        Ok(Value::String(quoted)) => return object(&quoted),
        Ok(_) => return None,
        Err(_) => {}
    }
    let (mut found, mut rest) = (None::<Map<_, _>>, text.trim());
    while rest.starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (first, after) = rest.split_at(values.byte_offset());
        let (next, earlier) = (object(first)?, found.take().unwrap_or_default());
        if !next.is_empty() && !earlier.is_empty() && next != earlier {
            return None;
        }
        (found, rest) = (Some(if next.is_empty() { earlier } else { next }), after.trim_start());
    }
    let is_token = rest.starts_with('<') && rest.ends_with('>') && !rest.contains(['{', '"']);
    found.filter(|_| rest.is_empty() || is_token)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_of_countless_values_is_not_parsed_but_a_long_string_is() {
        let commas = "0,".repeat(MOST_VALUES);
        assert_eq!(written_arguments(&format!(r#"{{"content": [{commas}0]}}"#)), None);
        assert!(written_arguments(&format!(r#"{{"content": "\"[{commas}0]"}}"#)).is_some());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(11),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn arguments_are_mended_only_where_nothing_is_guessed(content in r#"[{}"\\<>é\n ]{0,12}"#) {
            let written = json!({"content": content});
            let text = written.to_string();
            let mended = [
                format!("{text}\n{text}"),
                format!("{{}}{text}"),
                format!("{text}{{}}"),
                format!("{text}<|call|>"),
                json!(text).to_string(),
            ];
            for garbled in mended {
                prop_assert_eq!(written_arguments(&garbled), written.as_object().cloned());
            }
            let short = &text[..text.len() - 1];
            for garbled in [short, &format!("{text}{short}"), &format!(r#"{text}{{"n":1}}"#)] {
                prop_assert_eq!(written_arguments(garbled), None);
            }
        }
    }
}
