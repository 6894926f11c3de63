//! Putting the calls of a reply together from their fragments.
//!
//! Servers number fragments carelessly: some give every call the same index, some change a call's
//! index half-way, and a few give no ids either.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::wire::json::{arguments, text};
use crate::wire::partial_reply::{Call, PartialReply, UNNAMED};

#[derive(Default)]
pub(super) struct Calls {
    /// Each call, and whatever else came with it, such as Gemini's signature.
    calls: Vec<(Call, Option<Value>)>,
    /// The latest of `calls` to have each `index`.
    by_index: HashMap<Option<u64>, usize>,
}

impl Calls {
    pub fn add(&mut self, fragment: &Value, partial: &mut PartialReply) {
        let (id, name) = (text(&fragment["id"]), text(&fragment["function"]["name"]));
        let (index, more) =
            (fragment["index"].as_u64(), arguments(&fragment["function"]["arguments"]));
        if id.is_empty() && name.is_empty() && more.is_empty() && self.calls.is_empty() {
            return;
        }
        let place = self.place(index, id, name, &more).unwrap_or_else(|| {
            self.calls.push(Default::default());
            self.calls.len() - 1
        });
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
            *extra = Some(content.clone());
        }
        partial.progress.arguments(place, &call.name, &more);
    }

    /// Which call a fragment carries on, or `None` if it begins one.
    fn place(&self, index: Option<u64>, id: &str, name: &str, more: &str) -> Option<usize> {
        let is_open = |place: &usize| !is_whole(&self.calls[*place].0.arguments);
        let indexed = self.by_index.get(&index).copied();
        let with_id = self.calls.iter().rposition(|(call, _)| !id.is_empty() && call.id == id);
        if name.is_empty() {
            let own = indexed.filter(|&place| self.calls[place].0.id == id).or(with_id).or(indexed);
            let latest = self.calls.len().checked_sub(1);
            return own
                .or(latest.filter(|place| id.is_empty() && more.is_empty() || is_open(place)));
        }
        let Some(place) = indexed else {
            let is_same = |place: &usize| self.calls[*place].0.name == name && is_open(place);
            return with_id
                .filter(|place| !more.starts_with('{') && !more.is_empty() && is_same(place));
        };
        let call = &self.calls[place].0;
        let is_another = match id {
            "" => !is_open(&place) && (more.starts_with('{') || call.name != name),
            _ => !call.id.is_empty() && call.id != id,
        };
        (!is_another).then_some(place)
    }

    /// Moves the calls to `partial`, and returns them as a message holds them.
    pub fn finish(self, partial: &mut PartialReply) -> Vec<Value> {
        let mut raw_calls = Vec::new();
        for (mut call, extra) in self.calls {
            // A call needs a name and an id of its own, so that a result can refer to it.
            if call.id.is_empty() || partial.calls.iter().any(|other| other.id == call.id) {
                let now = jiff::Timestamp::now().as_microsecond();
                call.id = format!("call_{now}_{}", raw_calls.len());
            }
            if call.name.is_empty() {
                call.name = UNNAMED.to_owned();
            }
            let function = json!({"name": call.name, "arguments": call.arguments});
            let mut raw = json!({"id": call.id, "type": "function", "function": function});
            if let Some(extra) = extra {
                raw["extra_content"] = extra;
            }
            raw_calls.push(raw);
            partial.calls.push(call);
        }
        raw_calls
    }
}

fn is_whole(json: &str) -> bool {
    json.trim_end().ends_with('}') && serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok()
}
