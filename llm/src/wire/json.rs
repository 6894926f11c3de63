//! JSON from a model or a server, nested no deeper than a transcript can hold.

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
