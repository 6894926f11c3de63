//! Short streams in each protocol.

use chessbench_llm::Protocol;
use serde_json::{Value, json};

use crate::server::Answer;

pub const PROTOCOLS: [Protocol; 4] =
    [Protocol::ChatCompletions, Protocol::Messages, Protocol::Responses, Protocol::Gemini];

/// The tokens that every stream made here reports.
pub const INPUT: u64 = 100;
pub const OUTPUT: u64 = 20;

pub fn chat(deltas: &[Value], reason: &str) -> Answer {
    let mut events: Vec<_> = deltas.iter().map(|it| json!({"choices": [{"delta": it}]})).collect();
    events.extend([
        json!({"model": "m-1", "choices": [{"delta": {}, "finish_reason": reason}]}),
        json!({"choices": [], "usage": {"prompt_tokens": INPUT, "completion_tokens": OUTPUT}}),
        json!("data: [DONE]"),
    ]);
    Answer::events(&events)
}

pub fn chat_call(index: u32, id: &str, name: &str, arguments: &str) -> Value {
    let function = json!({"name": name, "arguments": arguments});
    json!({"tool_calls": [{"index": index, "id": id, "function": function}]})
}

/// Each block is given as its start and its deltas.
pub fn messages(blocks: &[(Value, Vec<Value>)], reason: &str) -> Answer {
    let message = json!({"model": "m-1", "usage": {"input_tokens": INPUT, "output_tokens": 1}});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.iter().map(delta));
    }
    let usage = json!({"input_tokens": null, "output_tokens": OUTPUT});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    Answer::events(&events)
}

pub fn text_block(text: &str) -> (Value, Vec<Value>) {
    (json!({"type": "text", "text": ""}), vec![json!({"text": text})])
}

pub fn thinking_block(text: &str, signature: &str) -> (Value, Vec<Value>) {
    let start = json!({"type": "thinking", "thinking": "", "signature": ""});
    (start, vec![json!({"thinking": text}), json!({"signature": signature})])
}

pub fn tool_block(id: &str, name: &str, arguments: &str) -> (Value, Vec<Value>) {
    let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
    (start, vec![json!({"partial_json": arguments})])
}

/// `reason` is "completed", or why the response is incomplete.
pub fn responses(items: &[Value], reason: &str) -> Answer {
    let mut events = Vec::new();
    for item in items {
        let mut begun = item.clone();
        begun["encrypted_content"] = "incomplete".into();
        events.push(json!({"type": "response.output_item.added", "item": begun}));
        if let Some(delta) = item.get("arguments") {
            events.push(json!({"type": "response.function_call_arguments.delta", "delta": delta}));
        }
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let usage = json!({"input_tokens": INPUT, "output_tokens": OUTPUT});
    let mut response = json!({"model": "m-1", "status": "completed", "usage": usage});
    if reason != "completed" {
        response["status"] = "incomplete".into();
        response["incomplete_details"] = json!({"reason": reason});
    }
    let kind = format!("response.{}", response["status"].as_str().unwrap());
    events.push(json!({"type": kind, "response": response}));
    Answer::events(&events)
}

pub fn call_item(id: &str, name: &str, arguments: &str) -> Value {
    let item_id = format!("fc_{id}");
    json!({"type": "function_call", "id": item_id, "call_id": id, "name": name, "arguments": arguments})
}

pub fn gemini(parts: &[Value], reason: &str) -> Answer {
    let chunk = |part| json!({"candidates": [{"content": {"parts": [part]}}]});
    let mut events: Vec<_> = parts.iter().map(chunk).collect();
    events.push(json!({
        "candidates": [{"finishReason": reason, "continuationToken": "dG9rZW4="}],
        "modelVersion": "m-1",
        "usageMetadata": {"promptTokenCount": INPUT, "candidatesTokenCount": OUTPUT},
    }));
    Answer::events(&events)
}

/// A reply of some text and these calls, each a name and its arguments, stopped for `reason`.
pub fn reply(protocol: Protocol, calls: &[(&str, &str)], reason: &str) -> Answer {
    let calls =
        (0..).zip(calls).map(|(n, &(name, arguments))| (n, format!("id{n}"), name, arguments));
    match protocol {
        Protocol::ChatCompletions => {
            let calls = calls.map(|(n, id, name, arguments)| chat_call(n, &id, name, arguments));
            chat(&[vec![json!({"content": "Well♞"})], calls.collect()].concat(), reason)
        }
        Protocol::Messages => {
            let calls = calls.map(|(_, id, name, arguments)| tool_block(&id, name, arguments));
            messages(&[vec![text_block("Well♞")], calls.collect()].concat(), reason)
        }
        Protocol::Responses => {
            let text =
                json!({"type": "message", "content": [{"type": "output_text", "text": "Well♞"}]});
            let calls = calls.map(|(_, id, name, arguments)| call_item(&id, name, arguments));
            responses(&[vec![text], calls.collect()].concat(), reason)
        }
        _ => {
            let calls = calls.map(|(_, _, name, arguments)| {
                let args = serde_json::from_str::<Value>(arguments).unwrap_or_default();
                json!({"functionCall": {"name": name, "args": args}})
            });
            gemini(&[vec![json!({"text": "Well♞"})], calls.collect()].concat(), reason)
        }
    }
}

/// The protocol's words for a normal stop, a cut and a refusal.
pub fn reasons(protocol: Protocol) -> [&'static str; 3] {
    match protocol {
        Protocol::ChatCompletions => ["stop", "length", "content_filter"],
        Protocol::Messages => ["end_turn", "max_tokens", "refusal"],
        Protocol::Responses => ["completed", "max_output_tokens", "content_filter"],
        _ => ["STOP", "MAX_TOKENS", "SAFETY"],
    }
}

pub fn calling(protocol: Protocol, calls: &[(&str, &str)]) -> Answer {
    reply(protocol, calls, reasons(protocol)[0])
}

/// A reply without calls, which ends a run.
pub fn done(protocol: Protocol) -> Answer {
    calling(protocol, &[])
}
