//! Reading loose JSON from a model or a server, nested no deeper than a transcript can hold.

use serde_json::{Map, Value};

/// A transcript's line wraps a value in a few levels more, and is read back to a depth of 127.
const DEEPEST: usize = 100;

/// The value that `text` holds, or why it holds none.
pub(super) fn parse(text: &str) -> Result<Value, String> {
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
pub(crate) fn arguments(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Makes a call's arguments fit to send back. Servers parse the history, and some answer broken
/// JSON with a 500, which would be retried in vain.
pub(super) fn repair_arguments(call: &mut Value) {
    if object(text(&call["arguments"])).is_none() {
        call["arguments"] = "{}".into();
    }
}
