//! OpenAI and xAI.

use serde_json::{Value, json};

use super::{MODEL, REPORTED_COST, REPORTED_MODEL, Request, Trouble, Vendor};
use super::{check_cap, check_tools, fragments, list, named, only_fields, require};
use crate::script::{CACHED, INPUT, OUTPUT, REASONING, Script, Turn};

#[derive(PartialEq)]
pub enum Responses {
    OpenAi,
    Xai,
}

impl Vendor for Responses {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Responses::OpenAi => ("openai", Some("OPENAI_API_KEY")),
            Responses::Xai => ("xai", Some("XAI_API_KEY")),
        }
    }

    fn target(&self) -> String {
        "POST /v1/responses".into()
    }

    fn check(&self, request: &Request, script: &Script) -> Result<usize, String> {
        let body = &request.body;
        let fields = "model input instructions tools max_output_tokens store stream include";
        only_fields(body, &format!("{fields} reasoning temperature prompt_cache_key"))?;
        require(body["model"] == MODEL && body["stream"] == true, "no such model to stream")?;
        require(body["store"] == false, "this organisation may store nothing")?;
        check_cap(self, &body["max_output_tokens"])?;
        check_tools(list(&body["tools"]), "parameters")?;
        let (mut input, mut turns) = (list(&body["input"]).iter(), 0);
        while let Some(first) = input.find(|item| item["role"] != "user") {
            let turn = script.after(turns)?;
            let issued = items(turn);
            require(first["type"] == "reasoning", "an item lacks its required reasoning item")?;
            require(first["encrypted_content"].is_string(), "no item with this id is stored")?;
            require(*first == issued[0], "the encrypted content could not be verified")?;
            require(input.next() == issued.get(1), "reasoning lacks its following item")?;
            for call in &turn.calls {
                let sent = input.next().filter(|item| item["type"] == "function_call");
                let same = |it: &Value| it["call_id"] == call.id && call.has(&it["arguments"]);
                require(sent.is_some_and(same), "a function call is missing or changed")?;
            }
            for call in &turn.calls {
                let sent = input.next().filter(|item| item["type"] == "function_call_output");
                let answers = |it: &Value| it["call_id"] == call.id && it["output"].is_string();
                require(sent.is_some_and(answers), "no tool output found for a function call")?;
            }
            turns += 1;
        }
        Ok(turns)
    }

    fn stream(&self, turn: &Turn) -> Vec<String> {
        let mut response = json!({
            "id": "resp_1", "object": "response", "model": REPORTED_MODEL, "status": "in_progress",
            "error": null, "incomplete_details": null, "output": [], "usage": null,
        });
        let mut events = vec![json!({"type": "response.created", "response": response})];
        for (index, item) in items(turn).iter().enumerate() {
            events.extend(in_pieces(index, item, turn));
        }
        let status = turn.stop(["incomplete", "completed", "completed"]);
        (response["status"], response["output"]) = (status.into(), items(turn).into());
        response["incomplete_details"] =
            json!(turn.cut.then(|| json!({"reason": "max_output_tokens"})));
        response["usage"] = json!({
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": INPUT + OUTPUT,
        });
        if *self == Responses::Xai {
            response["usage"]["cost_in_usd_ticks"] = json!((REPORTED_COST * 1e10) as u64);
        }
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        events.iter().map(named).collect()
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        let (status, kind, code) = match trouble {
            Trouble::Invalid => (400, "invalid_request_error", None),
            Trouble::BadKey => (401, "invalid_request_error", Some("invalid_api_key")),
            Trouble::Quota => (429, "insufficient_quota", Some("insufficient_quota")),
            Trouble::Overloaded => (503, "server_error", Some("server_is_overloaded")),
        };
        (status, json!({"error": {"message": message, "type": kind, "param": null, "code": code}}))
    }

    fn error_event(&self, body: &Value) -> String {
        named(&json!({"type": "error", "error": body["error"]}))
    }
}

fn items(turn: &Turn) -> Vec<Value> {
    let reasoning = json!({
        "id": format!("rs_{}", turn.number), "type": "reasoning", "encrypted_content": turn.seal(),
        "summary": [{"type": "summary_text", "text": turn.thought}],
    });
    let message = json!({
        "id": format!("msg_{}", turn.number), "type": "message", "role": "assistant",
        "status": "completed", "phase": turn.stop(["commentary", "commentary", "final_answer"]),
        "content": [{"type": "output_text", "annotations": [], "text": turn.text}],
    });
    let calls = turn.calls.iter().enumerate().map(|(place, call)| {
        let status = if place < turn.whole_calls().len() { "completed" } else { "incomplete" };
        json!({
            "id": format!("fc_{}", call.id), "type": "function_call", "status": status,
            "call_id": call.id, "name": call.name, "arguments": call.arguments,
        })
    });
    [reasoning, message].into_iter().chain(calls).collect()
}

/// An item's events. As with OpenAI, the encrypted reasoning in the first is not the real thing.
fn in_pieces(index: usize, item: &Value, turn: &Turn) -> Vec<Value> {
    let mut begun = item.clone();
    let (kind, text) = match item["type"].as_str().unwrap() {
        "reasoning" => {
            (begun["summary"], begun["encrypted_content"]) = (json!([]), json!("unfinished"));
            ("response.reasoning_summary_text.delta", turn.thought.as_str())
        }
        "message" => {
            begun["content"] = json!([]);
            ("response.output_text.delta", turn.text.as_str())
        }
        _ => {
            begun["arguments"] = json!("");
            ("response.function_call_arguments.delta", item["arguments"].as_str().unwrap())
        }
    };
    let whole = |kind, item| json!({"type": kind, "output_index": index, "item": item});
    let delta =
        |it| json!({"type": kind, "output_index": index, "item_id": item["id"], "delta": it});
    let mut events = vec![whole("response.output_item.added", &begun)];
    events.extend(fragments(text).into_iter().map(delta));
    events.push(whole("response.output_item.done", item));
    events
}
