//! The model of every command: it writes an engine that forfeits, guesses at puzzles, and resigns its games.

use serde_json::{Value, json};

use crate::common::model::{Asked, Response};

/// It gets ready, and then forfeits at once.
pub const ENGINE: &str = r#"#include <cstdio>
#include <cstring>
int main() {
    for (char line[9999]; fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4); fflush(stdout)) {
        if (!strcmp(line, "uci\n")) puts("uciok");
        if (!strcmp(line, "isready\n")) puts("readyok");
        if (!strncmp(line, "go", 2)) puts("bestmove a1h7");
    }
}"#;
pub const MAKEFILE: &str = "engine:\n\tg++ -o engine main.cpp";

pub fn answer(asked: &Asked) -> Response {
    let tools = asked.body["tools"].to_string();
    let write = |path, content| Some(("write_file", json!({"path": path, "content": content})));
    let call = match asked.texts("assistant").len() {
        _ if tools.contains("make_move") => Some(("make_move", json!({"resign": true}))),
        _ if !tools.contains("write_file") => None,
        0 => write("main.cpp", ENGINE),
        1 => write("Makefile", MAKEFILE),
        2 => Some(("compile_engine", json!({}))),
        _ => None,
    };
    match (asked.target.rsplit('/').next(), call) {
        (Some("messages"), call) => in_anthropics_form(call),
        (Some("completions"), Some((name, arguments))) => Response::call(name, arguments),
        (Some("completions"), None) => Response::words(WORDS),
        _ => Response::json(404, json!({})),
    }
}

const WORDS: &str = r#"{"move": "e2e4"}"#;

fn in_anthropics_form(call: Option<(&str, Value)>) -> Response {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": "c", "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": WORDS}),
            "end_turn",
        ),
    };
    let events = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 1000}}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ];
    let body = events
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    Response(200, "content-type: text/event-stream\r\n".into(), body.concat())
}
