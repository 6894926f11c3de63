//! Anthropic's Messages. A raw turn is the list of content blocks.

use std::collections::BTreeMap;

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::format::{Decoder, Flow, Lookup, NO_WORDS, Reasoning, Request, WireFormat};
use super::json::{append, arguments, count, keep_text, list, text, written_arguments};
use super::partial_reply::{Call, End, PartialReply, read_cost};
use crate::capabilities::Description;
use crate::providers::Dialect;
use crate::{BaseUrl, Effort, Fault, FaultKind, Message, Reply, Settings, Stop, Usage};

const VERSION: &str = "2026-10-21";
/// The version that compatible servers know, and the only one that takes a temperature.
const OLDER_VERSION: &str = "2023-06-01";
const LEAST_BUDGET: u64 = 1024;

pub(super) struct Messages;

impl WireFormat for Messages {
    fn url(&self, base: &BaseUrl, _: &Settings) -> Url {
        base.join(Some("v1"), "messages")
    }

    fn headers(&self, key: Option<&str>, settings: &Settings) -> Vec<(&'static str, String)> {
        let newest = settings.dialect() == Dialect::Anthropic && settings.temperature.is_none();
        let version = if newest { VERSION } else { OLDER_VERSION };
        let mut headers = vec![("anthropic-version", version.to_owned())];
        headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
        // Anthropic takes the header above; many gateways still read only the older one.
        let host = settings.base_url.as_ref().map(|base| base.join(None, ""));
        if host.is_none_or(|url| url.host_str() != Some("api.anthropic.com")) {
            headers.extend(key.map(|key| ("x-api-key", key.to_owned())));
        }
        headers
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Request { conversation, settings, .. } = request;
        let mut body = json!({
            "model": settings.model,
            "max_tokens": request.cap,
            "messages": messages(request),
            "stream": true,
        });
        if !conversation.system.is_empty() {
            body["system"] = json!(conversation.system);
        }
        if !conversation.tools.is_empty() {
            let tools = conversation.tools.iter().map(|tool| {
                json!({
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                    // Without this, the vendor holds a call's arguments back until they are whole.
                    "eager_input_streaming": true,
                })
            });
            body["tools"] = tools.collect();
        }
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        set_thinking(&mut body, request);
        if conversation.cache_key.is_some() {
            // One turn can outlast the default of five minutes.
            body["cache_control"] = json!({"type": "ephemeral", "ttl": "1h"});
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ReplyDecoder>::default()
    }

    fn lookup(&self, base: &BaseUrl, settings: &Settings) -> Option<Lookup> {
        let url = base.join(Some("v1"), &format!("models/{}", settings.model));
        (settings.dialect() == Dialect::Anthropic).then_some(Lookup { url, body: None })
    }

    fn description(&self, model: &Value) -> Description {
        let thinking = &model["capabilities"]["thinking"];
        Description {
            maximum: model["max_tokens"].as_u64(),
            reasons: thinking["supported"].as_bool(),
            thinking_budget: thinking["types"]["adaptive"]["supported"] == false,
            ..Description::default()
        }
    }
}

fn set_thinking(body: &mut Value, request: &Request<'_>) {
    let effort = match request.reasoning {
        Reasoning::Unasked => return,
        Reasoning::Recommended => None,
        Reasoning::Chosen(effort) => Some(effort),
    };
    if effort == Some(Effort::None) {
        body["thinking"] = json!({"type": "disabled"});
    } else if request.capabilities.thinking_budget {
        // Anthropic's own default level is `high`.
        let tokens = effort.unwrap_or(Effort::High).thinking_tokens();
        let budget = tokens.min(request.cap / 2).max(LEAST_BUDGET);
        body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
    } else {
        body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
        if let Some(effort) = effort {
            // Anthropic's levels begin at `low`.
            let effort = if effort == Effort::Minimal { Effort::Low } else { effort };
            body["output_config"] = json!({"effort": effort});
        }
    }
}

fn messages(request: &Request<'_>) -> Vec<Value> {
    let mut messages = Vec::new();
    for message in &request.conversation.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Example(text) => messages.push(json!({"role": "assistant", "content": text})),
            Message::Assistant { reply, results } => {
                messages.push(json!({"role": "assistant", "content": echo(reply)}));
                let results = reply.calls.iter().zip(results).map(|(call, result)| {
                    json!({
                        "type": "tool_result",
                        "tool_use_id": call.id,
                        "content": result.text,
                        "is_error": result.is_error,
                    })
                });
                if !reply.calls.is_empty() {
                    messages.push(json!({"role": "user", "content": results.collect::<Value>()}));
                }
            }
        }
    }
    messages.extend(request.paused.map(|it| json!({"role": "assistant", "content": it.reply.raw})));
    messages
}

/// The blocks as they came, less those that the vendor would refuse: empty text, and thinking
/// that was cut off before its signature.
fn echo(reply: &Reply) -> Vec<Value> {
    let mut blocks = list(&reply.raw).to_vec();
    let uses = blocks.iter_mut().filter(|block| block["type"] == "tool_use");
    uses.zip(&reply.calls).for_each(|(block, call)| block["name"] = call.name.as_str().into());
    blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).is_empty());
    blocks.pop_if(|last| last["type"] == "thinking" && text(&last["signature"]).is_empty());
    blocks.pop_if(|last| last["type"] == "text" && text(&last["text"]).trim().is_empty());
    if blocks.last().is_none_or(|last| text(&last["type"]).ends_with("thinking")) {
        blocks.push(json!({"type": "text", "text": NO_WORDS}));
    }
    blocks
}

#[derive(Default)]
struct ReplyDecoder {
    /// Each block, and the JSON text of its input so far.
    blocks: BTreeMap<u64, (Map<String, Value>, String)>,
    /// The latest of each count, since they are cumulative.
    usage: Map<String, Value>,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => {
                keep_text(&mut partial.reply.model, &event["message"]["model"]);
                keep_text(&mut partial.reply.served_by, &event["message"]["provider"]);
                self.count(&event["message"]["usage"]);
            }
            "content_block_start" => {
                let block = &event["content_block"];
                if block["type"] == "tool_use" {
                    partial.progress.arguments(index as usize, text(&block["name"]), "");
                }
                let block = block.as_object().cloned().unwrap_or_default();
                self.blocks.insert(index, (block, String::new()));
            }
            "content_block_delta" => {
                let Some((block, input)) = self.blocks.get_mut(&index) else {
                    let fault = Fault::new(FaultKind::Stream, "a block has lost its beginning");
                    partial.end = End::Failed(fault);
                    return Flow::Done;
                };
                for key in ["text", "thinking", "signature"] {
                    if let Some(fragment) = event["delta"][key].as_str() {
                        append(block, key, fragment);
                        partial.progress.text(if key == "signature" { "" } else { fragment });
                    }
                }
                if let Some(fragment) = event["delta"]["partial_json"].as_str() {
                    input.push_str(fragment);
                    let name = block.get("name").map_or("", text);
                    partial.progress.arguments(index as usize, name, fragment);
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    partial.reply.vendor_stop = reason.to_owned();
                }
            }
            "message_stop" => {
                partial.end = end(&partial.reply.vendor_stop);
                return Flow::Done;
            }
            _ => {}
        }
        Flow::More
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        let usage = Value::from(self.usage);
        let cached = count(&usage["cache_read_input_tokens"]);
        let cache_write = count(&usage["cache_creation_input_tokens"]);
        partial.set_usage(Usage {
            input: count(&usage["input_tokens"]).saturating_add(cached).saturating_add(cache_write),
            cached,
            cache_write,
            reasoning: count(&usage["output_tokens_details"]["thinking_tokens"]),
            output: count(&usage["output_tokens"]),
        });
        read_cost(&usage, partial);
        let blocks = self.blocks.into_values().map(|(block, mut input)| {
            let mut block = Value::from(block);
            partial.reply.text.push_str(text(&block["text"]));
            partial.reply.reasoning.push_str(text(&block["thinking"]));
            if text(&block["type"]).ends_with("tool_use") {
                if input.is_empty() {
                    input = arguments(&block["input"]);
                }
                // The input must be an object. Text that is not one is kept in the call's flaw.
                block["input"] = written_arguments(&input).unwrap_or_default().into();
            }
            if block["type"] == "tool_use" {
                let (id, name) = (text(&block["id"]).to_owned(), text(&block["name"]).to_owned());
                partial.calls.push(Call { id, name, arguments: input });
            }
            block
        });
        partial.reply.raw = blocks.collect();
        let lost_call = partial.reply.vendor_stop == "tool_use" && partial.calls.is_empty();
        if lost_call && partial.end == End::Stopped(Stop::Normal) {
            partial.end = End::Stopped(Stop::Malformed);
        }
    }
}

impl ReplyDecoder {
    fn count(&mut self, usage: &Value) {
        let counts = usage.as_object().into_iter().flatten().filter(|count| !count.1.is_null());
        self.usage.extend(counts.map(|(key, value)| (key.clone(), value.clone())));
    }
}

fn end(reason: &str) -> End {
    match reason {
        "end_turn" | "tool_use" | "stop_sequence" => End::Stopped(Stop::Normal),
        "max_tokens" => End::Stopped(Stop::Cut),
        "model_context_window_exceeded" => End::Stopped(Stop::ContextFull),
        // This is Anthropic's classifier. The model's own refusal is words like any others.
        "refusal" => End::failed_with(FaultKind::Filter, reason),
        "pause_turn" => End::Paused(None),
        "schema_enforcement_failed" => End::failed_with(FaultKind::Server, reason),
        _ => End::Unknown,
    }
}
