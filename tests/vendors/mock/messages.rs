//! Anthropic.

use serde_json::{Value, json};

use super::{MAXIMUM, MODEL, REPORTED_MODEL, Request, Trouble, Vendor};
use super::{check_cap, check_tools, fragments, list, named, only_fields, require};
use crate::script::{CACHED, INPUT, OUTPUT, REASONING, Script, Turn};

pub struct Messages;

impl Vendor for Messages {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        ("anthropic", Some("ANTHROPIC_API_KEY"))
    }

    fn target(&self) -> String {
        "POST /v1/messages".into()
    }

    fn description(&self) -> Option<(String, Value)> {
        Some((format!("GET /v1/models/{MODEL}"), json!({"id": MODEL, "max_tokens": MAXIMUM})))
    }

    fn check(&self, request: &Request, script: &Script) -> Result<usize, String> {
        let body = &request.body;
        let sampling = match request.header("anthropic-version") {
            "2026-10-21" => "",
            "2023-06-01" => "temperature top_p top_k",
            _ => return Err("anthropic-version is required".into()),
        };
        let fields = "model max_tokens messages stream system tools thinking output_config";
        only_fields(body, &format!("{fields} cache_control {sampling}"))?;
        require(body["model"] == MODEL && body["stream"] == true, "no such model to stream")?;
        check_cap(self, &body["max_tokens"])?;
        check_tools(list(&body["tools"]), "input_schema")?;
        let messages = list(&body["messages"]);
        require(messages.last().is_some_and(|last| last["role"] == "user"), "a user must end it")?;
        let (mut turns, mut unanswered) = (0, Vec::new());
        for message in messages {
            let blocks = list(&message["content"]);
            let results = blocks.iter().take_while(|block| block["type"] == "tool_result");
            let answered = results.map(|result| &result["tool_use_id"]);
            require(answered.eq(unanswered.drain(..)), "each tool_use needs a tool_result next")?;
            if message["role"] == "assistant" {
                check_blocks(blocks, script.after(turns)?)?;
                unanswered.extend(blocks.iter().filter_map(|block| block.get("id")));
                turns += 1;
            } else {
                require(message["role"] == "user", "unknown role")?;
            }
        }
        Ok(turns)
    }

    fn stream(&self, turn: &Turn) -> Vec<String> {
        let usage = json!({
            "input_tokens": 100,
            "cache_creation_input_tokens": INPUT - CACHED - 100,
            "cache_read_input_tokens": CACHED,
            "output_tokens": 1,
        });
        let message = json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": REPORTED_MODEL,
            "content": [], "stop_reason": null, "usage": usage,
        });
        let mut events =
            vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        for (index, block) in blocks(turn).iter().enumerate() {
            let (start, deltas) = in_pieces(block, turn);
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            let event = |it| json!({"type": "content_block_delta", "index": index, "delta": it});
            events.extend(deltas.into_iter().map(event));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        if turn.cut {
            events.pop();
        }
        events.push(json!({
            "type": "message_delta",
            "delta": {"stop_reason": turn.stop(["max_tokens", "tool_use", "end_turn"])},
            "usage": {"output_tokens": OUTPUT, "output_tokens_details": {"thinking_tokens": REASONING}},
        }));
        events.push(json!({"type": "message_stop"}));
        events.iter().map(named).collect()
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        let (status, kind) = match trouble {
            Trouble::Invalid => (400, "invalid_request_error"),
            Trouble::BadKey => (401, "authentication_error"),
            Trouble::Quota => (402, "billing_error"),
            Trouble::Overloaded => (529, "overloaded_error"),
        };
        (status, json!({"type": "error", "error": {"type": kind, "message": message}}))
    }

    fn error_event(&self, body: &Value) -> String {
        named(body)
    }
}

/// A turn's blocks. Redacted thinking comes between its text and its calls.
fn blocks(turn: &Turn) -> Vec<Value> {
    let mut blocks = vec![
        json!({"type": "thinking", "thinking": turn.thought, "signature": turn.seal()}),
        json!({"type": "text", "text": turn.text}),
    ];
    if !turn.calls.is_empty() {
        blocks.push(json!({"type": "redacted_thinking", "data": turn.seal()}));
    }
    blocks.extend(turn.calls.iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed()}),
    ));
    blocks
}

fn check_blocks(sent: &[Value], turn: &Turn) -> Result<(), String> {
    let issued = blocks(turn);
    require(sent.first() == issued.first(), "invalid signature in thinking block")?;
    require(sent == issued, "the blocks of an assistant message cannot be modified")
}

/// A block as it begins, and its deltas.
fn in_pieces(block: &Value, turn: &Turn) -> (Value, Vec<Value>) {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<_> {
        fragments(text).iter().map(|part| json!({"type": kind, field: part})).collect()
    };
    let mut start = block.clone();
    let deltas = match block["type"].as_str().unwrap() {
        "thinking" => {
            (start["thinking"], start["signature"]) = (json!(""), json!(""));
            let signature = json!({"type": "signature_delta", "signature": turn.seal()});
            [deltas("thinking_delta", "thinking", &turn.thought), vec![signature]].concat()
        }
        "text" => {
            start["text"] = json!("");
            deltas("text_delta", "text", &turn.text)
        }
        "tool_use" => {
            start["input"] = json!({});
            let call = turn.calls.iter().find(|call| block["id"] == call.id).unwrap();
            match call.arguments.as_str() {
                "{}" => vec![json!({"type": "input_json_delta", "partial_json": ""})],
                arguments => deltas("input_json_delta", "partial_json", arguments),
            }
        }
        _ => Vec::new(),
    };
    (start, deltas)
}
