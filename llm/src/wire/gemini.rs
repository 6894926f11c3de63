//! Google's `streamGenerateContent`. A raw turn is the list of parts, unmerged, since a signature
//! belongs to the part that it came on.

use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};

use super::format::{Decoder, Flow, Lookup, Reasoning, Request, WireFormat};
use super::json::{arguments, count, keep_text, list, text};
use super::partial_reply::{Call, End, PartialReply};
use crate::capabilities::Description;
use crate::providers::Dialect;
use crate::{BaseUrl, Effort, FaultKind, Message, Settings, Stop, Usage};

/// How long a last count of tokens may take to follow the finish reason.
const TRAILER: Duration = Duration::from_secs(2);
/// The largest thinking budget that every model which takes one accepts, except the Pro models.
const FLASH_BUDGET: u64 = 24_576;

pub(super) struct Gemini;

impl WireFormat for Gemini {
    fn url(&self, base: &BaseUrl, settings: &Settings) -> Url {
        let mut url = model_url(base, settings, ":streamGenerateContent");
        url.query_pairs_mut().append_pair("alt", "sse");
        url
    }

    fn headers(&self, key: Option<&str>, _: &Settings) -> Vec<(&'static str, String)> {
        key.map(|key| ("x-goog-api-key", key.to_owned())).into_iter().collect()
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let conversation = request.conversation;
        let mut body = json!({"contents": contents(request), "generationConfig": config(request)});
        if !conversation.system.is_empty() {
            body["systemInstruction"] = json!({"parts": [{"text": conversation.system}]});
        }
        if !conversation.tools.is_empty() {
            let tools = conversation.tools.iter().map(|tool| {
                json!({
                    "name": tool.name,
                    "description": tool.description,
                    "parametersJsonSchema": tool.parameters,
                })
            });
            body["tools"] = json!([{"functionDeclarations": tools.collect::<Value>()}]);
        }
        if let Some(token) = request.paused.and_then(|paused| paused.token.as_ref()) {
            body["continuationToken"] = json!(token);
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ReplyDecoder>::default()
    }

    fn lookup(&self, base: &BaseUrl, settings: &Settings) -> Option<Lookup> {
        let url = model_url(base, settings, "");
        (settings.dialect() == Dialect::Google).then_some(Lookup { url, body: None })
    }

    fn description(&self, model: &Value) -> Description {
        let (maximum, reasons) = (model["outputTokenLimit"].as_u64(), model["thinking"].as_bool());
        Description { maximum, reasons, ..Description::default() }
    }
}

fn model_url(base: &BaseUrl, settings: &Settings, action: &str) -> Url {
    let model = settings.model.trim_start_matches("models/");
    base.join(Some("v1beta"), &format!("models/{model}{action}"))
}

fn config(request: &Request<'_>) -> Value {
    let Request { settings, capabilities, .. } = request;
    let mut config = json!({"maxOutputTokens": request.cap});
    if let Some(temperature) = settings.temperature {
        config["temperature"] = temperature.into();
    }
    match request.reasoning {
        Reasoning::Chosen(effort) if effort == Effort::None || capabilities.thinking_budget => {
            let most = if settings.model.contains("pro") { u64::MAX } else { FLASH_BUDGET };
            config["thinkingConfig"]["thinkingBudget"] = effort.thinking_tokens().min(most).into();
        }
        Reasoning::Chosen(effort) => {
            // Gemini's levels end at `xhigh`.
            let effort = if effort == Effort::Max { Effort::XHigh } else { effort };
            config["thinkingConfig"]["thinkingLevel"] = effort.to_string().to_uppercase().into();
        }
        // Every model thinks by default, except the Lite ones. With -1 a model sets its own budget.
        Reasoning::Recommended if settings.model.contains("lite") => {
            config["thinkingConfig"] = match capabilities.thinking_budget {
                true => json!({"thinkingBudget": -1}),
                false => {
                    json!({"thinkingLevel": request.usual_effort().to_string().to_uppercase()})
                }
            };
        }
        Reasoning::Recommended | Reasoning::Unasked => {}
    }
    if settings.effort != Some(Effort::None) && !capabilities.no_summary {
        config["thinkingConfig"]["includeThoughts"] = true.into();
    }
    config
}

fn contents(request: &Request<'_>) -> Vec<Value> {
    let turn = |role: &str, parts: Value| json!({"role": role, "parts": parts});
    let mut contents = Vec::new();
    for message in &request.conversation.messages {
        match message {
            Message::User(text) => contents.push(turn("user", json!([{"text": text}]))),
            Message::Example(text) => contents.push(turn("model", json!([{"text": text}]))),
            Message::Assistant { reply, results } => {
                if !list(&reply.raw).iter().all(is_blank) {
                    contents.push(turn("model", reply.raw.clone()));
                }
                // An answer must name its call as the signed turn does, however that was spelt.
                let calls = list(&reply.raw).iter().filter_map(call);
                let answers = calls.zip(results).map(|(call, result)| {
                    let key = if result.is_error { "error" } else { "output" };
                    let mut answer = json!({"name": call.name, "response": {key: result.text}});
                    if !call.id.is_empty() {
                        answer["id"] = json!(call.id);
                    }
                    json!({"functionResponse": answer})
                });
                if !reply.calls.is_empty() {
                    contents.push(turn("user", answers.collect()));
                }
            }
        }
    }
    contents
}

fn is_blank(part: &Value) -> bool {
    part["text"] == "" && part["thoughtSignature"].is_null()
}

#[derive(Default)]
struct ReplyDecoder {
    parts: Vec<Value>,
    token: Option<String>,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        keep_text(&mut partial.reply.model, &event["modelVersion"]);
        let usage = &event["usageMetadata"];
        let reasoning = count(&usage["thoughtsTokenCount"]);
        partial.set_usage(Usage {
            input: count(&usage["promptTokenCount"]),
            cached: count(&usage["cachedContentTokenCount"]),
            cache_write: 0,
            reasoning,
            output: count(&usage["candidatesTokenCount"]).saturating_add(reasoning),
        });
        let candidate = &event["candidates"][0];
        keep_text(&mut self.token, &candidate["continuationToken"]);
        for part in list(&candidate["content"]["parts"]) {
            partial.progress.text(text(&part["text"]));
            if let Some(call) = call(part) {
                partial.progress.arguments(self.parts.len(), &call.name, &call.arguments);
            }
            self.parts.push(part.clone());
        }
        let blocked = event["promptFeedback"]["blockReason"].as_str();
        let Some(reason) = blocked.or(candidate["finishReason"].as_str()) else {
            return Flow::More;
        };
        partial.reply.vendor_stop = reason.to_owned();
        partial.end = match reason {
            _ if blocked.is_some() => End::failed_with(FaultKind::Filter, reason),
            "CONTINUATION" if self.token.is_some() => End::Paused(self.token.clone()),
            _ => end(reason),
        };
        Flow::Linger(TRAILER)
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        let reply = &mut partial.reply;
        for part in &self.parts {
            let words =
                if part["thought"] == true { &mut reply.reasoning } else { &mut reply.text };
            words.push_str(text(&part["text"]));
            partial.calls.extend(call(part));
        }
        reply.raw = self.parts.into();
    }
}

/// What one of Gemini's finish reasons means, which routers pass on too.
pub(super) fn end(reason: &str) -> End {
    match reason {
        "STOP" => End::Stopped(Stop::Normal),
        "MAX_TOKENS" => End::Stopped(Stop::Cut),
        "SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII" | "LANGUAGE"
        | "MODEL_ARMOR" | "ESCALATION" => End::failed_with(FaultKind::Filter, reason),
        "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => End::Stopped(Stop::Malformed),
        "CONTINUATION" | "MALFORMED_RESPONSE" | "OTHER" => {
            End::failed_with(FaultKind::Server, reason)
        }
        "MISSING_THOUGHT_SIGNATURE" => End::failed_with(FaultKind::Rejected, reason),
        _ => End::Unknown,
    }
}

fn call(part: &Value) -> Option<Call> {
    let call = part.get("functionCall").filter(|call| call.is_object())?;
    let (id, name) = (text(&call["id"]).to_owned(), text(&call["name"]).to_owned());
    Some(Call { id, name, arguments: arguments(&call["args"]) })
}
