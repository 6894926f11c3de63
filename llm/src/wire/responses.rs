//! OpenAI's Responses, without stored state. A raw turn is the list of output items.

use reqwest::Url;
use serde_json::{Value, json};

use super::format::{Decoder, Flow, Reasoning, Request, WireFormat};
use super::json::{arguments, keep_text, list, text};
use super::partial_reply::{Call, End, PartialReply, echo_call, read_usage};
use crate::providers::Dialect;
use crate::{BaseUrl, Effort, Fault, FaultKind, Message, Reply, Settings, Stop};

pub(super) struct Responses;

impl WireFormat for Responses {
    fn url(&self, base: &BaseUrl, _: &Settings) -> Url {
        base.join(None, "responses")
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let Request { conversation, settings, capabilities, .. } = request;
        let mut body = json!({
            "model": settings.model,
            "input": input(request),
            "max_output_tokens": request.cap,
            "store": false,
            "stream": true,
        });
        if !capabilities.no_encrypted_reasoning {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if !conversation.system.is_empty() {
            body["instructions"] = json!(conversation.system);
        }
        if !conversation.tools.is_empty() {
            let tools = conversation.tools.iter().map(|tool| {
                json!({
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    // No other vendor's calls are forced to fit their schema, so these are not either.
                    "strict": false,
                })
            });
            body["tools"] = tools.collect();
        }
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        let effort = match request.reasoning {
            Reasoning::Chosen(effort) => Some(effort),
            // xAI's models and OpenAI's Pro models always reason, at a level of their own.
            _ if settings.dialect() == Dialect::Xai || settings.model.contains("-pro") => None,
            Reasoning::Recommended => Some(request.usual_effort()),
            Reasoning::Unasked => None,
        };
        if let Some(effort) = effort {
            body["reasoning"] = json!({"effort": effort});
            if effort != Effort::None && !capabilities.no_summary {
                body["reasoning"]["summary"] = "auto".into();
            }
        }
        if let Some(key) = &conversation.cache_key {
            body["prompt_cache_key"] = json!(key);
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ReplyDecoder>::default()
    }
}

fn input(request: &Request<'_>) -> Vec<Value> {
    let mut items = Vec::new();
    for message in &request.conversation.messages {
        match message {
            Message::User(text) => items.push(json!({"role": "user", "content": text})),
            Message::Example(text) => items.push(json!({"role": "assistant", "content": text})),
            Message::Assistant { reply, results } => {
                items.extend(echo(reply, request.settings.dialect()));
                items.extend(reply.calls.iter().zip(results).map(|(call, result)| {
                    json!({"type": "function_call_output", "call_id": call.id, "output": result.text})
                }));
            }
        }
    }
    items
}

/// The items as they came, less reasoning that the vendor would refuse.
fn echo(reply: &Reply, vendor: Dialect) -> Vec<Value> {
    let mut items: Vec<_> =
        list(&reply.raw).iter().filter(|item| item.is_object()).cloned().collect();
    // Reasoning must be followed by the item that it led to, which a cut turn may lack.
    while items.pop_if(|last| last["type"] == "reasoning").is_some() {}
    // The vendor stores nothing, so it could not look up reasoning by its id alone, nor the items that
    // refer to that reasoning.
    let is_bare = |item: &Value| {
        item["type"] == "reasoning"
            && text(&item["encrypted_content"]).is_empty()
            && (vendor == Dialect::OpenAi || list(&item["content"]).is_empty())
    };
    if items.iter().any(is_bare) {
        items.retain(|item| !is_bare(item));
        for item in items.iter_mut().filter(|item| item["type"] != "reasoning") {
            item.as_object_mut().map(|fields| fields.shift_remove("id"));
        }
    }
    let calls = items.iter_mut().filter(|item| item["type"] == "function_call");
    calls.zip(&reply.calls).for_each(|(item, call)| echo_call(item, call));
    items
}

#[derive(Default)]
struct ReplyDecoder {
    /// Whole items only: the encrypted reasoning in an item's first event is incomplete.
    items: Vec<Value>,
    /// How many items have begun, and the name in the latest.
    begun: usize,
    calling: String,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        let response = &event["response"];
        keep_text(&mut partial.reply.model, &response["model"]);
        match text(&event["type"]) {
            "response.output_item.added" => {
                self.begun += 1;
                if event["item"]["type"] == "function_call" {
                    self.calling = text(&event["item"]["name"]).to_owned();
                    partial.progress.arguments(self.begun, &self.calling, "");
                }
            }
            "response.function_call_arguments.delta" => {
                partial.progress.arguments(self.begun, &self.calling, text(&event["delta"]));
            }
            "response.output_item.done" => self.items.push(event["item"].clone()),
            kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                if list(&response["output"]).len() > self.items.len() {
                    self.items = list(&response["output"]).to_vec();
                }
                read_usage(&response["usage"], ["input", "output"], partial);
                self.stop(&kind["response.".len()..], response, partial);
                return Flow::Done;
            }
            _ => partial.progress.text(text(&event["delta"])),
        }
        Flow::More
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        let reply = &mut partial.reply;
        for item in &self.items {
            let parts = list(&item["summary"]).iter().chain(list(&item["content"]));
            match text(&item["type"]) {
                "message" => reply
                    .text
                    .extend(parts.flat_map(|it| [text(&it["text"]), text(&it["refusal"])])),
                "reasoning" => {
                    for part in parts {
                        reply.reasoning += if reply.reasoning.is_empty() { "" } else { "\n\n" };
                        reply.reasoning += text(&part["text"]);
                    }
                }
                "function_call" => partial.calls.push(Call {
                    id: text(&item["call_id"]).to_owned(),
                    name: text(&item["name"]).to_owned(),
                    arguments: arguments(&item["arguments"]),
                }),
                _ => {}
            }
        }
        reply.raw = self.items.into();
    }
}

impl ReplyDecoder {
    fn stop(&self, event: &str, response: &Value, partial: &mut PartialReply) {
        let status = response["status"].as_str().filter(|_| event == "completed").unwrap_or(event);
        let reason = response["incomplete_details"]["reason"].as_str().unwrap_or(status);
        let mut parts = self.items.iter().flat_map(|item| list(&item["content"]));
        let refused = parts.any(|part| part["type"] == "refusal");
        let unfinished = self.items.iter().any(|item| item["status"] == "incomplete");
        partial.reply.vendor_stop = if refused { "refusal" } else { reason }.to_owned();
        partial.end = match reason {
            _ if !response["error"].is_null() => End::Failed(Fault::from_event(response)),
            "completed" if refused => End::Stopped(Stop::Refused),
            "completed" if unfinished => End::Stopped(Stop::Cut),
            "completed" if self.items.len() < self.begun => {
                End::Failed(Fault::new(FaultKind::Stream, "an item was begun and never finished"))
            }
            "completed" => End::Stopped(Stop::Normal),
            "max_output_tokens" | "max_tokens" => End::Stopped(Stop::Cut),
            "content_filter" => End::failed_with(FaultKind::Filter, reason),
            "failed" | "reasoning_deadline_exceeded" => End::failed_with(FaultKind::Server, reason),
            _ => End::Unknown,
        };
    }
}
