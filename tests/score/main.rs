//! `score` and `mcp`, on the real binary.

#[path = "../common/mod.rs"]
mod common;
mod folders;
mod mcp;
mod rewards;
#[path = "../zoo/mod.rs"]
mod zoo;

use std::fs;

use common::Bench;
use serde_json::Value;

/// Writes the files of a bundled sample into a folder of its name.
fn write_sample(bench: &Bench, name: &str) {
    for line in fs::read_to_string(common::sample(name)).unwrap().lines() {
        let reply: Value = serde_json::from_str(line).unwrap();
        for call in reply["tool_calls"].as_array().into_iter().flatten() {
            let (path, content) = (&call["arguments"]["path"], &call["arguments"]["content"]);
            if let (Some(path), Some(content)) = (path.as_str(), content.as_str()) {
                bench.write(&format!("{name}/{path}"), content);
            }
        }
    }
}

fn reward(score: &Value) -> f64 {
    score["reward"].as_f64().unwrap()
}
