//! The vendors that speak Chat Completions, each in its own dialect.

use serde_json::{Value, json};

use super::{HOST, MAXIMUM, MODEL, REPORTED_COST, REPORTED_MODEL, Request, Trouble, Vendor};
use super::{check_cap, check_tools, fragments, list, only_fields, require};
use crate::script::{CACHED, INPUT, OUTPUT, REASONING, Script, Turn};

#[derive(PartialEq)]
pub enum Chat {
    DeepSeek,
    Kimi,
    OpenRouter,
    Ollama,
}

impl Vendor for Chat {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Chat::DeepSeek => ("deepseek", Some("DEEPSEEK_API_KEY")),
            Chat::Kimi => ("moonshot", Some("MOONSHOT_API_KEY")),
            Chat::OpenRouter => ("openrouter", Some("OPENROUTER_API_KEY")),
            Chat::Ollama => ("ollama", None),
        }
    }

    fn target(&self) -> String {
        "POST /v1/chat/completions".into()
    }

    fn description(&self) -> Option<(String, Value)> {
        let host = |name: &str, tag: &str, quantization: &str| {
            json!({
                "provider_name": name, "tag": tag, "quantization": quantization, "status": 0,
                "context_length": 200_000, "max_completion_tokens": MAXIMUM, "supported_parameters": ["tools"],
            })
        };
        let hosts = [host("Thrift", "thrift", "int4"), host(HOST, "mockery/fp8", "fp8")];
        let target = format!("GET /v1/models/{MODEL}/endpoints");
        (*self == Chat::OpenRouter).then(|| (target, json!({"data": {"endpoints": hosts}})))
    }

    fn check(&self, request: &Request, script: &Script) -> Result<usize, String> {
        let body = &request.body;
        let (cap, own) = match self {
            Chat::DeepSeek => ("max_tokens", "temperature thinking reasoning_effort"),
            Chat::Kimi => ("max_completion_tokens", "thinking reasoning_effort"),
            Chat::OpenRouter => ("max_tokens", "temperature reasoning cache_control provider"),
            Chat::Ollama => ("max_tokens", "temperature reasoning_effort"),
        };
        only_fields(body, &format!("model messages tools stream stream_options {cap} {own}"))?;
        require(body["model"] == MODEL && body["stream"] == true, "no such model to stream")?;
        require(body["stream_options"]["include_usage"] == true, "usage must be asked for")?;
        let is_kept = body["provider"]["order"] == json!(["mockery/fp8"])
            && body["provider"]["allow_fallbacks"] == false;
        require(is_kept || *self != Chat::OpenRouter, "any host may serve this")?;
        check_cap(self, &body[cap])?;
        check_tools(list(&body["tools"]).iter().map(|tool| &tool["function"]), "parameters")?;
        let (mut messages, mut turns) = (list(&body["messages"]).iter(), 0);
        while let Some(message) = messages.find(|it| it["role"] != "system" && it["role"] != "user")
        {
            require(message["role"] == "assistant", "a tool message must follow its call")?;
            // Only a turn with calls is followed by another, so this stands for an unusable reply.
            if message["content"] == "(no usable reply)" {
                continue;
            }
            let turn = script.after(turns)?;
            self.check_reasoning(message, turn)?;
            let calls = list(&message["tool_calls"]);
            require(calls.len() == turn.calls.len(), "parallel calls must stay in one message")?;
            for (sent, call) in calls.iter().zip(&turn.calls) {
                let same = sent["id"] == call.id && call.has(&sent["function"]["arguments"]);
                require(same && sent["type"] == "function", "a call is changed or is not JSON")?;
                let answer = messages.next().filter(|answer| answer["role"] == "tool");
                let answers =
                    |it: &Value| it["tool_call_id"] == call.id && it["content"].is_string();
                require(answer.is_some_and(answers), "each call needs a tool message next")?;
            }
            turns += 1;
        }
        Ok(turns)
    }

    fn stream(&self, turn: &Turn) -> Vec<String> {
        let chunk = |choices| json!({"id": "1", "model": REPORTED_MODEL, "choices": choices});
        let choice = |delta, stop| json!([{"index": 0, "delta": delta, "finish_reason": stop}]);
        let mut deltas = vec![json!({"role": "assistant", "content": null})];
        deltas.extend(self.reasoning(turn));
        deltas.extend(fragments(&turn.text).iter().map(|text| json!({"content": text})));
        deltas.extend(self.calls(turn).into_iter().map(|call| json!({"tool_calls": [call]})));
        let mut chunks: Vec<_> = deltas.into_iter().map(|it| chunk(choice(it, None))).collect();
        chunks.push(chunk(choice(json!({}), Some(turn.stop(["length", "tool_calls", "stop"])))));
        let mut counted = chunk(json!([]));
        counted["usage"] = self.usage();
        if *self == Chat::OpenRouter {
            counted["provider"] = HOST.into();
        }
        let mut events = vec![": keep-alive\n\n".to_owned()];
        events.extend(chunks.iter().map(|chunk| format!("data: {chunk}\n\n")));
        events.push(format!("data: {counted}\n\ndata: [DONE]\n\n"));
        events
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        let (status, kind) = match trouble {
            Trouble::Invalid => (400, "invalid_request_error"),
            Trouble::BadKey => (401, "authentication_error"),
            Trouble::Quota if *self == Chat::Kimi => (429, "exceeded_current_quota_error"),
            Trouble::Quota => (402, "unknown_error"),
            Trouble::Overloaded => (503, "server_error"),
        };
        (status, json!({"error": {"message": message, "type": kind, "code": status}}))
    }
}

impl Chat {
    fn reasoning(&self, turn: &Turn) -> Vec<Value> {
        let detail = |field: &str, value: &str| json!([{"type": "reasoning.text", "index": 0, field: value}]);
        let delta = |text: &String| match self {
            Chat::DeepSeek | Chat::Kimi => json!({"reasoning_content": text}),
            Chat::OpenRouter => {
                json!({"reasoning": text, "reasoning_details": detail("text", text)})
            }
            Chat::Ollama => json!({"reasoning": text}),
        };
        let mut deltas: Vec<_> = fragments(&turn.thought).iter().map(delta).collect();
        if *self == Chat::OpenRouter {
            deltas.push(json!({"reasoning_details": detail("signature", &turn.seal())}));
        }
        deltas
    }

    fn check_reasoning(&self, message: &Value, turn: &Turn) -> Result<(), String> {
        let signed = json!([
            {"type": "reasoning.text", "index": 0, "text": turn.thought, "signature": turn.seal()},
        ]);
        let (field, expected) = match self {
            Chat::DeepSeek | Chat::Kimi => ("reasoning_content", json!(turn.thought)),
            Chat::OpenRouter => ("reasoning_details", signed),
            Chat::Ollama => ("reasoning", json!(turn.thought)),
        };
        let expected = if turn.thought.is_empty() { Value::Null } else { expected };
        require(message[field] == expected, &format!("{field} must be passed back as it was"))
    }

    /// The fragments of a turn's calls. Ollama sends each whole, and all at index 0.
    fn calls(&self, turn: &Turn) -> Vec<Value> {
        let mut pieces = Vec::new();
        for (index, call) in turn.calls.iter().enumerate() {
            let (index, first, rest) = match self {
                Chat::Ollama => (0, call.arguments.as_str(), Vec::new()),
                _ => (index, "", fragments(&call.arguments)),
            };
            let function = json!({"name": call.name, "arguments": first});
            pieces.push(
                json!({"index": index, "id": call.id, "type": "function", "function": function}),
            );
            pieces.extend(
                rest.iter().map(|it| json!({"index": index, "function": {"arguments": it}})),
            );
        }
        pieces
    }

    fn usage(&self) -> Value {
        let mut usage = json!({
            "prompt_tokens": INPUT,
            "completion_tokens": OUTPUT,
            "completion_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": INPUT + OUTPUT,
        });
        match self {
            Chat::DeepSeek => usage["prompt_cache_hit_tokens"] = CACHED.into(),
            Chat::Kimi => usage["cached_tokens"] = CACHED.into(),
            _ => usage["prompt_tokens_details"] = json!({"cached_tokens": CACHED}),
        }
        if *self == Chat::OpenRouter {
            usage["cost"] = REPORTED_COST.into();
        }
        usage
    }
}
