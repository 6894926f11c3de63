//! Chat Completions, in the dialects of the servers that speak it. A raw turn is the assistant's
//! message.

mod calls;
mod decoder;

use reqwest::Url;
use serde_json::{Value, json};

use self::decoder::ReplyDecoder;
use super::format::{Decoder, NO_WORDS, Reasoning, Request, WireFormat};
use super::partial_reply::echo_call;
use crate::providers::Dialect;
use crate::{BaseUrl, Conversation, Effort, Message, Reply, Settings};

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
            body["tools"] = tools(conversation);
        }
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        match request.reasoning {
            Reasoning::Chosen(effort) => set_effort(&mut body, effort, settings),
            Reasoning::Recommended => switch_reasoning_on(&mut body, request),
            Reasoning::Unasked => {}
        }
        match (&conversation.cache_key, vendor) {
            (Some(key), Dialect::OpenAi) => body["prompt_cache_key"] = json!(key),
            (Some(_), Dialect::OpenRouter) if settings.caches_for_an_hour() => {
                body["cache_control"] = json!({"type": "ephemeral", "ttl": "1h"});
            }
            _ => {}
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ReplyDecoder>::default()
    }
}

pub(super) fn tools(conversation: &Conversation) -> Value {
    conversation.tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect()
}

fn switch_reasoning_on(body: &mut Value, request: &Request<'_>) {
    match request.settings.dialect() {
        Dialect::OpenRouter => body["reasoning"] = json!({"enabled": true}),
        Dialect::DeepSeek => body["thinking"] = json!({"type": "enabled"}),
        Dialect::Kimi if request.settings.model.contains("k2") => {
            body["thinking"] = json!({"type": "enabled"});
        }
        // These reason unless they are told not to.
        Dialect::Kimi | Dialect::Xai | Dialect::Ollama => {}
        _ => body["reasoning_effort"] = json!(request.usual_effort()),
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

pub(super) fn messages(request: &Request<'_>) -> Vec<Value> {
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
        let functions = calls.iter_mut().filter_map(|call| call.get_mut("function"));
        functions.zip(&reply.calls).for_each(|(function, call)| echo_call(function, call));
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
