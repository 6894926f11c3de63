//! Assembling a reply from the chunks of Chat Completions.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::calls::Calls;
use crate::wire::format::{Decoder, Flow};
use crate::wire::gemini;
use crate::wire::json::{append, keep_text, list, text};
use crate::wire::partial_reply::{End, PartialReply, read_usage};
use crate::{Fault, FaultKind, Stop};

/// How long usage and `[DONE]` may take to follow the finish reason.
const TRAILER: Duration = Duration::from_secs(30);
/// The finish reasons which say that there is a call.
const CALLING: [&str; 4] = ["tool_calls", "tool_call", "tool_use", "function_call"];

#[derive(Default)]
pub(super) struct ReplyDecoder {
    /// The texts, under the names that they came with.
    message: Map<String, Value>,
    /// The reasoning that came among the parts of the content, as Mistral sends it.
    thinking: String,
    details: Vec<Map<String, Value>>,
    /// Claude's signed thinking, as LiteLLM passes it on.
    blocks: Vec<Map<String, Value>>,
    calls: Calls,
}

impl Decoder for ReplyDecoder {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        keep_text(&mut partial.reply.model, &event["model"]);
        keep_text(&mut partial.reply.served_by, &event["provider"]);
        partial.is_from_ollama |= event["system_fingerprint"] == "fp_ollama";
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
        list(&delta["content"]).iter().for_each(|part| self.part(part, partial));
        list(&delta["reasoning_details"]).iter().for_each(|detail| self.detail(detail));
        list(&delta["thinking_blocks"]).iter().for_each(|block| self.block(block));
        list(&delta["tool_calls"]).iter().for_each(|fragment| self.calls.add(fragment, partial));
        if !choice["error"].is_null() {
            partial.end = End::Failed(Fault::from_event(choice));
            return Flow::Done;
        }
        let reason = text(&choice["finish_reason"]);
        if reason.is_empty() && choice.get("delta").is_none() && delta.is_object() {
            self.close(partial);
        }
        // A later "stop" does not undo an earlier "length" or "error".
        if reason.is_empty() || !matches!(partial.end, End::Open | End::Stopped(Stop::Normal)) {
            return Flow::More;
        }
        partial.reply.vendor_stop = reason.to_owned();
        partial.end = end(reason, text(&choice["native_finish_reason"]));
        Flow::Linger(TRAILER)
    }

    fn close(&mut self, partial: &mut PartialReply) {
        if partial.end == End::Open {
            partial.end = End::Stopped(Stop::Normal);
            partial.lacks_reason = true;
        }
    }

    fn finish(self: Box<Self>, partial: &mut PartialReply) {
        let mut message = Value::from(self.message);
        partial.reply.text = [text(&message["content"]), text(&message["refusal"])].concat();
        let details = self.details.iter().filter_map(|it| it.get("text").or(it.get("summary")));
        let shown =
            [text(&message["reasoning_content"]), text(&message["reasoning"]), &self.thinking];
        partial.reply.reasoning = match shown.into_iter().find(|shown| !shown.is_empty()) {
            Some(shown) => shown.to_owned(),
            None => details.map(text).collect(),
        };
        if !text(&message["refusal"]).is_empty() && partial.end == End::Stopped(Stop::Normal) {
            partial.end = End::Stopped(Stop::Refused);
        }
        message["role"] = "assistant".into();
        message["content"] = message["content"].take();
        if !self.thinking.is_empty() {
            let part = |words: &str| json!({"type": "text", "text": words});
            let thinking = json!({"type": "thinking", "thinking": [part(&self.thinking)]});
            let words = message["content"].as_str().filter(|words| !words.is_empty()).map(part);
            message["content"] = [thinking].into_iter().chain(words).collect();
        }
        if !self.details.is_empty() {
            message["reasoning_details"] = self.details.into();
        }
        let is_signed =
            |block: &Map<_, _>| ["signature", "data"].iter().any(|&key| block.contains_key(key));
        let blocks: Vec<_> = self.blocks.into_iter().filter(is_signed).collect();
        if !blocks.is_empty() {
            message["thinking_blocks"] = blocks.into();
        }
        let calls = self.calls.finish(partial);
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        } else if CALLING.contains(&&*partial.reply.vendor_stop.to_lowercase())
            && partial.end == End::Stopped(Stop::Normal)
        {
            // The server's parser lost the call, so the model has not said that it is done.
            partial.end = End::Stopped(Stop::Malformed);
        }
        partial.reply.raw = message;
    }
}

impl ReplyDecoder {
    /// Reads one part of content that came as a list.
    fn part(&mut self, part: &Value, partial: &mut PartialReply) {
        let words = words(part);
        partial.progress.text(&words);
        match text(&part["type"]) {
            "thinking" | "reasoning" => self.thinking += &words,
            "refusal" => append(&mut self.message, "refusal", &words),
            _ => append(&mut self.message, "content", &words),
        }
    }

    /// Joins the fragments of a thinking block. The one with the signature may repeat the whole text.
    fn block(&mut self, fragment: &Value) {
        if fragment["type"] != "thinking" {
            return self.blocks.extend(fragment.as_object().cloned());
        }
        let is_open =
            |block: &Map<_, _>| block.contains_key("thinking") && !block.contains_key("signature");
        if !self.blocks.last().is_some_and(is_open) {
            self.blocks.push(Map::from_iter([("type".to_owned(), "thinking".into())]));
        }
        let block = self.blocks.last_mut().expect("one was just added");
        let (more, signature) = (text(&fragment["thinking"]), text(&fragment["signature"]));
        if signature.is_empty() || block.get("thinking").is_none_or(|so_far| so_far != more) {
            append(block, "thinking", more);
        }
        if !signature.is_empty() {
            append(block, "signature", signature);
        }
    }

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
}

/// The text of a part, which may hold further parts.
fn words(part: &Value) -> String {
    match part {
        Value::String(words) => words.clone(),
        Value::Array(parts) => parts.iter().map(words).collect(),
        Value::Object(fields) => {
            let keys = ["text", "thinking", "summary", "refusal"];
            keys.iter().filter_map(|&key| fields.get(key)).map(words).collect()
        }
        _ => String::new(),
    }
}

/// `native` is the reason that a router was given, which says more than the one that it passes on.
fn end(reason: &str, native: &str) -> End {
    if [reason, native].contains(&"CONTINUATION") {
        let message = "Gemini paused it, and this server does not pass on the token that would \
                       continue it";
        return End::Failed(Fault::new(FaultKind::Unfinished, message));
    }
    match gemini::end(native) {
        _ if native == "refusal" => return End::failed_with(FaultKind::Filter, native),
        End::Unknown | End::Stopped(Stop::Normal) => {}
        end => return end,
    }
    match reason.to_lowercase().as_str() {
        calling if CALLING.contains(&calling) => End::Stopped(Stop::Normal),
        "stop" | "eos" | "eos_token" | "end" | "end_turn" | "stop_sequence" | "complete"
        | "completed" => End::Stopped(Stop::Normal),
        "length" | "max_tokens" | "max_output_tokens" => End::Stopped(Stop::Cut),
        "model_length" | "model_context_window_exceeded" => End::Stopped(Stop::ContextFull),
        "content_filter"
        | "content_filtered"
        | "guardrail_intervened"
        | "sensitive"
        | "refusal" => End::failed_with(FaultKind::Filter, reason),
        "error" | "abort" | "network_error" | "insufficient_system_resource" => {
            End::failed_with(FaultKind::Server, reason)
        }
        _ => gemini::end(&reason.to_uppercase()),
    }
}
