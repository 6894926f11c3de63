//! Ollama's own chat. Its Chat Completions take no size for the context, and silently drop what does
//! not fit. A raw turn is a message of Chat Completions, so a run can go on through either.

use reqwest::Url;
use serde_json::{Value, json};

use super::chat::{self, ChatCompletions};
use super::format::{Decoder, Flow, Lookup, Reasoning, Request, WireFormat};
use super::json::{count, list, object, text};
use super::partial_reply::{End, PartialReply};
use crate::capabilities::Description;
use crate::{BaseUrl, Effort, Settings, Stop};

pub(super) struct Ollama;

impl WireFormat for Ollama {
    fn url(&self, base: &BaseUrl, _: &Settings) -> Url {
        beside_v1(base, "chat")
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Request { conversation, settings, .. } = request;
        let mut body = json!({
            "model": settings.model,
            "messages": messages(request),
            "stream": true,
            "options": {"num_ctx": request.context, "num_predict": request.cap},
            // A prompt that is too long is an error, and a reply that fills the context stops.
            "truncate": false,
            "shift": false,
        });
        if !conversation.tools.is_empty() {
            body["tools"] = chat::tools(conversation);
        }
        if let Some(temperature) = settings.temperature {
            body["options"]["temperature"] = temperature.into();
        }
        match request.reasoning {
            Reasoning::Chosen(Effort::None) => body["think"] = false.into(),
            Reasoning::Chosen(effort) => body["think"] = json!(effort),
            Reasoning::Recommended => body["think"] = true.into(),
            Reasoning::Unasked => {}
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(ReplyDecoder { chat: ChatCompletions.decoder(), calls: 0 })
    }

    fn lookup(&self, base: &BaseUrl, settings: &Settings) -> Option<Lookup> {
        Some(Lookup { url: beside_v1(base, "show"), body: Some(json!({"model": settings.model})) })
    }

    fn description(&self, shown: &Value) -> Description {
        let (info, abilities) = (&shown["model_info"], shown["capabilities"].as_array());
        let quantization = shown["details"]["quantization_level"].as_str();
        Description {
            context: info[format!("{}.context_length", text(&info["general.architecture"]))]
                .as_u64(),
            reasons: abilities.map(|all| all.iter().any(|ability| ability == "thinking")),
            quantization: quantization
                .filter(|name| !["", "unknown"].contains(name))
                .map(str::to_owned),
            ..Description::default()
        }
    }
}

fn beside_v1(base: &BaseUrl, path: &str) -> Url {
    let mut url = base.join(None, &format!("api/{path}"));
    url.set_path(&url.path().replace("/v1/api/", "/api/"));
    url
}

/// The messages of Chat Completions, with Ollama's names for their parts.
fn messages(request: &Request<'_>) -> Vec<Value> {
    let mut calls = Vec::new();
    let native = |message: Value| {
        let mut native = json!({"role": message["role"], "content": text(&message["content"])});
        if let Some(thinking) = message.get("reasoning") {
            native["thinking"] = thinking.clone();
        }
        if let Some(made) = message["tool_calls"].as_array() {
            let call = |call: &Value| {
                let (name, arguments) = (&call["function"]["name"], &call["function"]["arguments"]);
                let function = json!({"name": name, "arguments": object(text(arguments))});
                json!({"id": call["id"], "function": function})
            };
            calls = made.iter().map(call).collect();
            native["tool_calls"] = calls.clone().into();
        }
        if let Some(call) = calls.iter().find(|call| call["id"] == message["tool_call_id"]) {
            native["tool_call_id"] = call["id"].clone();
            native["tool_name"] = call["function"]["name"].clone();
        }
        native
    };
    chat::messages(request).into_iter().map(native).collect()
}

/// Reads each line as the chunk of Chat Completions that says the same.
struct ReplyDecoder {
    chat: Box<dyn Decoder>,
    calls: u64,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        let message = &event["message"];
        let call = |call: &Value| {
            self.calls += 1;
            json!({"index": self.calls, "id": call["id"], "function": call["function"]})
        };
        let calls: Value = list(&message["tool_calls"]).iter().map(call).collect();
        let delta = json!({"content": message["content"], "reasoning": message["thinking"], "tool_calls": calls});
        let (input, output) = (count(&event["prompt_eval_count"]), count(&event["eval_count"]));
        let chunk = json!({
            "model": event["model"],
            "choices": [{"delta": delta, "finish_reason": event["done_reason"]}],
            "usage": {"prompt_tokens": input, "completion_tokens": output},
        });
        self.chat.event(&chunk, partial);
        // Ollama has one word for reaching the cap and for filling the context.
        if partial.end == End::Stopped(Stop::Cut) {
            partial.end = End::Stopped(Stop::ContextFull);
        }
        if event["done"] == true { Flow::Done } else { Flow::More }
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        self.chat.finish(partial);
    }
}
