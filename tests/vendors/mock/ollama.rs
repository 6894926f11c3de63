//! Ollama's own chat, which by default cuts a prompt to a small context.

use serde_json::{Value, json};

use super::{MODEL, REPORTED_MODEL, Request, Trouble, Vendor};
use super::{check_tools, fragments, list, only_fields, require};
use crate::script::{INPUT, OUTPUT, Script, Turn};

/// The context that the model was trained for.
const TRAINED: u64 = 131_072;

pub struct Ollama;

impl Vendor for Ollama {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        ("ollama", None)
    }

    fn target(&self) -> String {
        "POST /api/chat".into()
    }

    fn version(&self) -> String {
        "v1".into()
    }

    fn description(&self) -> Option<(String, Value)> {
        let shown = json!({
            "model_info": {"general.architecture": "llama", "llama.context_length": TRAINED},
            "details": {"quantization_level": "Q4_K_M"},
            "capabilities": ["completion", "tools", "thinking"],
        });
        Some(("POST /api/show".into(), shown))
    }

    fn check(&self, request: &Request, script: &Script) -> Result<usize, String> {
        let (body, options) = (&request.body, &request.body["options"]);
        only_fields(body, "model messages tools stream options think truncate shift")?;
        only_fields(options, "num_ctx num_predict temperature")?;
        require(body["model"] == MODEL, "no such model")?;
        require(body["truncate"] == false && body["shift"] == false, "the prompt may be cut")?;
        let needed = body["messages"].to_string().len() as u64 / 3;
        let context = options["num_ctx"].as_u64().unwrap_or(4096);
        require(
            (needed..=TRAINED).contains(&context),
            "the input length exceeds the context length",
        )?;
        check_tools(list(&body["tools"]).iter().map(|tool| &tool["function"]), "parameters")?;
        let (mut messages, mut turns) = (list(&body["messages"]).iter(), 0);
        while let Some(message) = messages.find(|it| it["role"] != "system" && it["role"] != "user")
        {
            only_fields(message, "role content thinking tool_calls")?;
            let turn = script.after(turns)?;
            require(message["thinking"] == turn.thought, "thinking must be passed back as it was")?;
            require(
                message["tool_calls"] == calls(turn),
                "a call is changed, or is not an object",
            )?;
            for call in turn.whole_calls() {
                let answers =
                    |it: &Value| it["tool_call_id"] == call.id && it["tool_name"] == call.name;
                require(
                    messages.next().is_some_and(answers),
                    "each call needs a tool message next",
                )?;
            }
            turns += 1;
        }
        Ok(turns)
    }

    fn stream(&self, turn: &Turn) -> Vec<String> {
        let mut messages = vec![json!({"content": "", "thinking": turn.thought})];
        messages.extend(fragments(&turn.text).iter().map(|text| json!({"content": text})));
        messages.push(json!({"content": "", "tool_calls": calls(turn)}));
        let line = |message| json!({"model": REPORTED_MODEL, "message": message, "done": false});
        let last = json!({"done": true, "done_reason": "stop", "prompt_eval_count": INPUT, "eval_count": OUTPUT});
        messages.into_iter().map(line).chain([last]).map(|line| format!("{line}\n")).collect()
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        let status = if matches!(trouble, Trouble::Overloaded) { 503 } else { 400 };
        (status, json!({"error": message}))
    }
}

fn calls(turn: &Turn) -> Value {
    let calls = turn.whole_calls().iter();
    calls
        .map(|it| json!({"id": it.id, "function": {"name": it.name, "arguments": it.parsed()}}))
        .collect()
}
