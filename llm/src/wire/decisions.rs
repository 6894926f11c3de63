//! OpenRouter's decisions endpoint, whose models choose among given answers and write nothing. A raw
//! turn is the answer, with its probabilities. It does not stream, and takes no temperature.

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::format::{Decoder, Flow, Request, WireFormat};
use super::json::{keep_text, text};
use super::partial_reply::{End, PartialReply, read_usage};
use crate::{BaseUrl, Message, Settings, Stop};

/// Our name for the one question of a request.
const QUESTION: &str = "answer";

pub(super) struct Decisions;

impl WireFormat for Decisions {
    /// It lies beside the versioned endpoints, and not among them.
    fn url(&self, base: &BaseUrl, _: &Settings) -> Url {
        let mut url = base.join(None, "alpha/decisions");
        url.set_path(&url.path().replace("/v1/alpha/", "/alpha/"));
        url
    }

    fn body(&self, Request { conversation, settings, .. }: &Request<'_>) -> Value {
        let part = |message: &Message| match message {
            Message::User(text) => text.clone(),
            Message::Example(text) => format!("Answer: {text}\n"),
            Message::Assistant { reply, .. } => format!("Answer: {}\n", reply.text),
        };
        let state = conversation.messages.iter().map(part).collect::<Vec<_>>().join("\n");
        let criteria: Map<_, _> =
            conversation.choices.iter().map(|it| (it.clone(), json!(it))).collect();
        let question =
            json!({"type": "choice", "instructions": conversation.system, "criteria": criteria});
        json!({"model": settings.model, "state": state, "questions": {QUESTION: question}})
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Decisions)
    }
}

impl Decoder for Decisions {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow {
        keep_text(&mut partial.reply.model, &event["model"]);
        keep_text(&mut partial.reply.served_by, &event["provider"]);
        read_usage(&event["usage"], ["input", "output"], partial);
        partial.reply.raw = event["answers"][QUESTION].clone();
        partial.reply.text = text(&partial.reply.raw["choice"]).to_owned();
        if !partial.reply.text.is_empty() {
            partial.end = End::Stopped(Stop::Normal);
        }
        Flow::Done
    }

    fn finish(self: Box<Self>, _: &mut PartialReply) {}
}
