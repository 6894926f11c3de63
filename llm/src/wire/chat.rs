//! Chat Completions, in the dialects of the servers that speak it. A raw turn is the assistant's
//! message.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::format::{Decoder, Flow, NO_WORDS, Request, WireFormat};
use super::json::{append, arguments, keep_text, list, repair_arguments, text};
use super::partial_reply::{Call, End, PartialReply, read_usage};
use crate::providers::Dialect;
use crate::{BaseUrl, Effort, Fault, FaultKind, Message, Reply, Settings, Stop};

/// How long usage and `[DONE]` may take to follow the finish reason.
const TRAILER: Duration = Duration::from_secs(30);

pub(super) struct ChatCompletions;

impl WireFormat for ChatCompletions {
    fn url(&self, base: &BaseUrl, _: &Settings) -> Url {
        base.join(None, "chat/completions")
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Request { conversation, settings, .. } = request;
        let vendor = settings.dialect();
        let mut body = json!({
            "model": settings.model,
            "messages": messages(request),
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        let newer_name = request.capabilities.completion_tokens
            || matches!(vendor, Dialect::OpenAi | Dialect::Kimi | Dialect::Xai);
        body[if newer_name { "max_completion_tokens" } else { "max_tokens" }] = request.cap.into();
        if !conversation.tools.is_empty() {
            let tool = |tool| json!({"type": "function", "function": tool});
            body["tools"] = conversation.tools.iter().map(tool).collect();
        }
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(effort) = settings.effort {
            set_effort(&mut body, effort, settings);
        }
        match (&conversation.cache_key, vendor) {
            (Some(key), Dialect::OpenAi) => body["prompt_cache_key"] = json!(key),
            (Some(_), Dialect::OpenRouter) if settings.model.contains("anthropic/") => {
                body["cache_control"] = json!({"type": "ephemeral", "ttl": "1h"});
            }
            _ => {}
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ReplyDecoder>::default()
    }

    fn description_url(&self, base: &BaseUrl, settings: &Settings) -> Option<Url> {
        (settings.dialect() == Dialect::OpenRouter).then(|| base.join(None, "models"))
    }

    fn maximum(&self, catalogue: &Value, settings: &Settings) -> Option<u64> {
        let find = |id: &str| list(&catalogue["data"]).iter().find(|model| model["id"] == id);
        // A suffix such as `:nitro` chooses a route, and is not listed.
        let model = find(&settings.model).or_else(|| find(settings.model.split_once(':')?.0))?;
        model["top_provider"]["max_completion_tokens"].as_u64()
    }
}

fn set_effort(body: &mut Value, effort: Effort, settings: &Settings) {
    let thinking = json!({"type": if effort == Effort::None { "disabled" } else { "enabled" }});
    match settings.dialect() {
        Dialect::OpenRouter => body["reasoning"] = json!({"effort": effort}),
        Dialect::DeepSeek | Dialect::Kimi if effort == Effort::None => body["thinking"] = thinking,
        Dialect::Kimi if settings.model.contains("k2") => body["thinking"] = thinking,
        Dialect::DeepSeek => {
            body["thinking"] = thinking;
            body["reasoning_effort"] = json!(effort);
        }
        _ => body["reasoning_effort"] = json!(effort),
    }
}

fn messages(request: &Request<'_>) -> Vec<Value> {
    let Request { conversation, settings, .. } = request;
    let mut messages = Vec::new();
    if !conversation.system.is_empty() {
        messages.push(json!({"role": "system", "content": conversation.system}));
    }
    for message in &conversation.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Example(text) => messages.push(json!({"role": "assistant", "content": text})),
            Message::Assistant { reply, results } => {
                messages.push(echo(reply, settings));
                messages.extend(reply.calls.iter().zip(results).map(|(call, result)| {
                    json!({"role": "tool", "tool_call_id": call.id, "content": result.text})
                }));
            }
        }
    }
    messages
}

fn echo(reply: &Reply, settings: &Settings) -> Value {
    let mut message = Value::from(reply.raw.as_object().cloned().unwrap_or_default());
    message["role"] = "assistant".into();
    if let Some(Value::Array(calls)) = message.get_mut("tool_calls") {
        calls.iter_mut().filter_map(|call| call.get_mut("function")).for_each(repair_arguments);
    }
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        message["content"] = NO_WORDS.into();
    }
    // Kimi and DeepSeek want reasoning on every message with calls, even if the model gave none.
    let insists = matches!(settings.dialect(), Dialect::Kimi | Dialect::DeepSeek)
        && settings.effort != Some(Effort::None);
    if insists && !reply.calls.is_empty() && message.get("reasoning_content").is_none() {
        message["reasoning_content"] = " ".into();
    }
    message
}

#[derive(Default)]
struct ReplyDecoder {
    /// The texts, under the names that they came with.
    message: Map<String, Value>,
    details: Vec<Map<String, Value>>,
    /// Each call, and whatever else came with it, such as Gemini's signature.
    calls: Vec<(Call, Map<String, Value>)>,
    /// The latest of `calls` to have each `index`.
    by_index: HashMap<Option<u64>, usize>,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        keep_text(&mut partial.reply.model, &event["model"]);
        keep_text(&mut partial.reply.served_by, &event["provider"]);
        let choice = &event["choices"][0];
        for usage in [&choice["usage"], &event["usage"]].into_iter().filter(|it| it.is_object()) {
            read_usage(usage, ["prompt", "completion"], partial);
        }
        // A server that cannot stream sends the whole message at once.
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        for key in ["content", "reasoning_content", "reasoning", "refusal"] {
            if let Some(fragment) = delta[key].as_str() {
                append(&mut self.message, key, fragment);
                partial.progress.text(fragment);
            }
        }
        list(&delta["reasoning_details"]).iter().for_each(|detail| self.detail(detail));
        list(&delta["tool_calls"]).iter().for_each(|fragment| self.call(fragment, partial));
        if !choice["error"].is_null() {
            partial.end = End::Failed(Fault::from_event(choice));
            return Flow::Done;
        }
        let reason = text(&choice["finish_reason"]);
        // A later "stop" does not undo an earlier "length" or "error".
        if reason.is_empty() || !matches!(partial.end, End::Open | End::Stopped(Stop::Normal)) {
            return Flow::More;
        }
        stop(reason, text(&choice["native_finish_reason"]), partial);
        Flow::Linger(TRAILER)
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        let mut message = Value::from(self.message);
        partial.reply.text = [text(&message["content"]), text(&message["refusal"])].concat();
        let details = self.details.iter().filter_map(|it| it.get("text").or(it.get("summary")));
        let shown = [&message["reasoning_content"], &message["reasoning"]].map(text);
        partial.reply.reasoning = match shown.into_iter().find(|shown| !shown.is_empty()) {
            Some(shown) => shown.to_owned(),
            None => details.map(text).collect(),
        };
        if !text(&message["refusal"]).is_empty() && partial.end == End::Stopped(Stop::Normal) {
            partial.end = End::Stopped(Stop::Refused);
        }
        message["role"] = "assistant".into();
        message["content"] = message["content"].take();
        if !self.details.is_empty() {
            message["reasoning_details"] = self.details.into();
        }
        let mut raw_calls = Vec::new();
        for (mut call, mut raw) in self.calls {
            // A call needs an id and a name, so that a result can refer to it.
            if call.id.is_empty() {
                call.id =
                    format!("call_{}_{}", jiff::Timestamp::now().as_microsecond(), raw_calls.len());
            }
            if call.name.is_empty() {
                call.name = "unnamed".to_owned();
            }
            raw.insert("id".into(), json!(call.id));
            raw.insert("type".into(), json!("function"));
            raw.insert("function".into(), json!({"name": call.name, "arguments": call.arguments}));
            raw_calls.push(raw);
            partial.calls.push(call);
        }
        if !raw_calls.is_empty() {
            message["tool_calls"] = raw_calls.into();
        } else if partial.reply.vendor_stop == "tool_calls"
            && partial.end == End::Stopped(Stop::Normal)
        {
            // The server's parser lost the call, so the model has not said that it is done.
            partial.end = End::Stopped(Stop::Malformed);
        }
        partial.reply.raw = message;
    }
}

impl ReplyDecoder {
    /// Joins the fragments of a reasoning block, since its signature covers the whole text.
    fn detail(&mut self, detail: &Value) {
        let Some(fields) = detail.as_object() else { return };
        let unsigned =
            |block: &Map<_, _>| block.get("signature").is_none_or(|it| text(it).is_empty());
        let continues = |block: &&mut Map<String, Value>| {
            matches!(text(&detail["type"]), "reasoning.text" | "reasoning.summary")
                && ["type", "index"].iter().all(|&key| block.get(key) == fields.get(key))
                && (unsigned(block) || text(&detail["text"]).is_empty())
        };
        let Some(block) = self.details.last_mut().filter(continues) else {
            return self.details.push(fields.clone());
        };
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("text" | "summary", Value::String(more)) => append(block, key, more),
                _ if value.is_null() || value == "" => {}
                _ => drop(block.insert(key.clone(), value.clone())),
            }
        }
    }

    fn call(&mut self, fragment: &Value, partial: &mut PartialReply) {
        let (id, name) = (text(&fragment["id"]), text(&fragment["function"]["name"]));
        let more = arguments(&fragment["function"]["arguments"]);
        let index = fragment["index"].as_u64();
        // Some servers give every call the same index, and a few give no ids either.
        let is_another = |call: &Call| match id {
            _ if name.is_empty() => false,
            "" => more.starts_with("{\"") && is_whole(&call.arguments),
            _ => !call.id.is_empty() && call.id != id,
        };
        let place = match self.by_index.get(&index) {
            Some(&place) if !is_another(&self.calls[place].0) => place,
            _ => {
                self.calls.push((Call::default(), Map::new()));
                self.calls.len() - 1
            }
        };
        self.by_index.insert(index, place);
        let (call, extra) = &mut self.calls[place];
        if call.id.is_empty() {
            call.id = id.to_owned();
        }
        if call.name != name {
            call.name.push_str(name);
        }
        call.arguments.push_str(&more);
        if let Some(content) = fragment.get("extra_content").filter(|it| !it.is_null()) {
            extra.insert("extra_content".into(), content.clone());
        }
        partial.progress.arguments(place, &call.name, &more);
    }
}

fn is_whole(json: &str) -> bool {
    json.ends_with('}') && serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok()
}

fn stop(reason: &str, native: &str, partial: &mut PartialReply) {
    partial.reply.vendor_stop = reason.to_owned();
    partial.end = match reason {
        _ if [reason, native].iter().any(|it| it.contains("MALFORMED_FUNCTION_CALL")) => {
            End::Stopped(Stop::Malformed)
        }
        _ if native == "refusal" => End::Stopped(Stop::Refused),
        "stop" | "tool_calls" | "function_call" | "eos" | "end_turn" => End::Stopped(Stop::Normal),
        "length" | "max_tokens" => End::Stopped(Stop::Cut),
        "model_length" => End::Stopped(Stop::ContextFull),
        "content_filter" => End::Stopped(Stop::Refused),
        "error" | "abort" | "insufficient_system_resource" => {
            End::failed_with(FaultKind::Server, reason)
        }
        _ => End::Unknown,
    };
}
