//! The name, description and arguments of each tool, including those that give an agent's result.

use llm::ToolSchema;
use serde_json::{Map, Value, json};

/// A tool's name and arguments. Every argument is flat, which all vendors accept.
pub(crate) struct ToolSpec {
    pub name: &'static str,
    about: &'static str,
    fields: &'static [(&'static str, Kind, &'static str)],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Text without which the call is refused.
    Required,
    /// Text that is asked for, and is empty if it is left out.
    Text,
    Flag,
}

use Kind::{Flag, Required, Text};

impl ToolSpec {
    pub fn schema(&self) -> ToolSchema {
        let property = |&(name, kind, about): &(&str, Kind, &str)| {
            let kind = if kind == Flag { "boolean" } else { "string" };
            (name.to_owned(), json!({"type": kind, "description": about}))
        };
        let properties: Map<_, _> = self.fields.iter().map(property).collect();
        let required: Vec<_> = properties.keys().collect();
        let parameters = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        ToolSchema { name: self.name.to_owned(), description: self.about.to_owned(), parameters }
    }

    /// A call's arguments with exactly this tool's fields and types, or what to tell the model.
    pub fn read_arguments(&self, arguments: &Value) -> Result<Value, String> {
        let field = |&(name, kind, _): &(&str, Kind, &str)| {
            let value = match (kind, &arguments[name]) {
                (Flag, Value::String(text)) => json!(text.eq_ignore_ascii_case("true")),
                (Flag, value) => json!(value == true),
                (Required, Value::Null) => {
                    return Err(format!("`{name}` is missing. Call {} again with it.", self.name));
                }
                (_, Value::Null) => json!(""),
                (_, text @ Value::String(_)) => text.clone(),
                (_, data) => json!(data.to_string()),
            };
            Ok((name.to_owned(), value))
        };
        self.fields.iter().map(field).collect::<Result<Map<_, _>, _>>().map(Value::from)
    }
}

/// A text field of a JSON object, or nothing if it lacks one.
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_default()
}

pub(crate) const MAKE_MOVE: ToolSpec = ToolSpec {
    name: "make_move",
    about: "End your turn with a move, or by resigning.",
    fields: &[
        ("replay", Text, "The story of the game so far, in up to five sentences."),
        (
            "future",
            Text,
            "What you expect your opponent to play, and how you will go on, in three to five sentences.",
        ),
        ("explanation", Text, "Why this move is the right one, in three to five sentences."),
        (
            "move",
            Text,
            "Your move as its two squares, such as e2e4, e1g1 to castle, or e7e8q to promote.",
        ),
        ("resign", Flag, "True only if you give up the game."),
    ],
};

pub(crate) const ASK_RESEARCHER: ToolSpec = ToolSpec {
    name: "ask_researcher",
    about: "Have a colleague look something up. They know nothing but what you tell them here.",
    fields: &[
        ("research_question", Required, "What to find out."),
        ("payload", Text, "All the background that they will need."),
    ],
};

pub(crate) const RESEARCH_RESULT: ToolSpec = ToolSpec {
    name: "report",
    about: "Give your findings to the colleague who asked.",
    fields: &[
        ("research_question", Text, "The question that you looked into."),
        ("research_synopsis", Required, "What you found, or why you found nothing."),
    ],
};

pub(crate) const ASK_PROGRAMMER: ToolSpec = ToolSpec {
    name: "ask_programmer",
    about: "Have a colleague work something out in Python. They know nothing but what you tell them here.",
    fields: &[
        ("description", Required, "What to work out, and what for."),
        ("context", Text, "Who you are, and the situation that you are in."),
        ("payload", Text, "The data that they will need, such as a FEN, as JSON."),
    ],
};

pub(crate) const PYTHON_RESULT: ToolSpec = ToolSpec {
    name: "report",
    about: "Give your findings to the colleague who asked.",
    fields: &[
        ("result", Required, "What the work showed, briefly and in plain words."),
        ("payload", Text, "Any figures or moves that back it up, as JSON."),
    ],
};

pub(crate) const INSIGHT: ToolSpec = ToolSpec {
    name: "record_insight",
    about: "Keep what you have learnt for your later requests.",
    fields: &[
        (
            "last_request_summary",
            Text,
            "What you were asked, and in what situation, in a sentence or two.",
        ),
        ("last_result_summary", Text, "What you answered, in a sentence or two."),
        ("effect_summary", Text, "What came of that, in a sentence or two."),
        ("mistakes", Text, "Any mistake of yours, in a sentence or two, or nothing."),
        ("self_critique_summary", Text, "What you could have done better, in a sentence or two."),
        ("insight", Required, "The lesson, in two to four sentences."),
    ],
};

pub(crate) const SEARCH: ToolSpec = ToolSpec {
    name: "search",
    about: "Search for pages. Each result has an address for read_page.",
    fields: &[("query", Required, "A few words.")],
};

pub(crate) const READ_PAGE: ToolSpec = ToolSpec {
    name: "read_page",
    about: "Read the text of a page that a search has offered. A long one is cut.",
    fields: &[("address", Required, "Its address, as the search gave it.")],
};

pub(crate) const WRITE_SCRIPT: ToolSpec = ToolSpec {
    name: "write_script",
    about: "Save a Python script, or a new version of one. It may import the standard library, \
        python-chess and your other scripts.",
    fields: &[
        ("name", Required, "Its file name, such as threats.py."),
        ("code", Required, "Its whole text."),
    ],
};

pub(crate) const READ_SCRIPT: ToolSpec = ToolSpec {
    name: "read_script",
    about: "Read one of your scripts.",
    fields: &[("name", Required, "Its file name.")],
};

pub(crate) const RUN_SCRIPT: ToolSpec = ToolSpec {
    name: "run_script",
    about: "Run one of your scripts, for a limited time and without a network, and see what it prints. \
        Files that it writes are not kept.",
    fields: &[
        ("name", Required, "Its file name."),
        ("input", Text, "What it finds in sys.argv[1]."),
    ],
};
