//! What a mock's model says, in no vendor's terms.

use std::collections::BTreeMap;

use records::Digest;
use serde_json::{Value, json};

/// The tokens of every turn: `CACHED` is part of `INPUT`, and `REASONING` of `OUTPUT`.
pub const INPUT: u64 = 1000;
pub const CACHED: u64 = 600;
pub const OUTPUT: u64 = 100;
pub const REASONING: u64 = 30;

/// An engine that compiles in no time, and plays no chess.
pub const TINY: [(&str, &str); 2] =
    [("Makefile", "engine: main.cpp\n\tg++ -o engine main.cpp\n"), ("main.cpp", "int main() {}\n")];

/// Some turns with calls, and a last one without.
#[derive(Clone)]
pub struct Script(pub Vec<Turn>);

#[derive(Clone)]
pub struct Turn {
    /// From 1.
    pub number: usize,
    pub thought: String,
    pub text: String,
    pub calls: Vec<Call>,
    /// Whether the token cap ended it, inside its last call.
    pub cut: bool,
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

pub fn write(path: &str, content: &str) -> Value {
    json!({"name": "write_file", "arguments": {"path": path, "content": content}})
}

pub fn compile() -> Value {
    json!({"name": "compile_engine", "arguments": {}})
}

/// The calls that write and build the tiny engine.
pub fn build_tiny() -> Vec<Value> {
    TINY.iter().map(|(path, content)| write(path, content)).chain([compile()]).collect()
}

impl Script {
    pub fn new(turns: impl IntoIterator<Item = Vec<Value>>) -> Script {
        let turn = |(number, calls): (usize, Vec<Value>)| {
            let call = |(place, call): (usize, &Value)| Call {
                id: format!("call_{number}_{place}"),
                name: call["name"].as_str().unwrap().to_owned(),
                arguments: call["arguments"].to_string(),
            };
            Turn {
                number,
                thought: format!(" Turn {number}: a ♞ is \"worth\" 3 \\ 𝟑 pawns.\r\n\n"),
                text: format!("Étape {number} ♜"),
                calls: calls.iter().enumerate().map(call).collect(),
                cut: false,
            }
        };
        Script((1..).zip(turns.into_iter().chain([Vec::new()])).map(turn).collect())
    }

    /// The calls of each turn of a bundled sample.
    pub fn sample(name: &str) -> Vec<Vec<Value>> {
        let text = std::fs::read_to_string(crate::common::sample(name)).unwrap();
        let turns = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        turns.map(|turn| turn["tool_calls"].as_array().unwrap().clone()).collect()
    }

    /// Has the token cap end the turn with this number, just short of its last call's end.
    pub fn cut(mut self, number: usize) -> Script {
        let turn = &mut self.0[number - 1];
        let arguments = &mut turn.calls.last_mut().unwrap().arguments;
        arguments.truncate(arguments.len() - 3);
        turn.cut = true;
        self
    }

    /// The turn that follows so many.
    pub fn after(&self, turns: usize) -> Result<&Turn, String> {
        self.0.get(turns).ok_or_else(|| "the model has already said that it is done".to_owned())
    }

    /// The files that its whole calls leave.
    pub fn sources(&self) -> Value {
        let calls = self.0.iter().flat_map(Turn::whole_calls);
        let file = |call: &Call| {
            let arguments = call.parsed();
            (arguments["path"].as_str().unwrap().to_owned(), arguments["content"].clone())
        };
        json!(BTreeMap::from_iter(calls.filter(|call| call.name == "write_file").map(file)))
    }
}

impl Turn {
    pub fn whole_calls(&self) -> &[Call] {
        &self.calls[..self.calls.len() - usize::from(self.cut)]
    }

    /// What stands for a signature over its thought, with the characters of base64 that get mangled.
    pub fn seal(&self) -> String {
        format!("sealed+/{}AA==", Digest::of(&self.thought))
    }

    /// Whichever of a vendor's words for a cut, for calls and for an end fits it.
    pub fn stop(&self, [cut, calls, end]: [&'static str; 3]) -> &'static str {
        match self.calls[..] {
            _ if self.cut => cut,
            [] => end,
            _ => calls,
        }
    }
}

impl Call {
    /// Its arguments, or none if they were cut.
    pub fn parsed(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| json!({}))
    }

    /// Whether `arguments` may stand for its own in a history, which must always parse.
    pub fn has(&self, arguments: &Value) -> bool {
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        parsed == Some(self.parsed())
    }
}
