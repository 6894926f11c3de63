//! What a model is shown: the part that is fixed, and the part that an optimizer may change.

use std::{io::ErrorKind, path::Path};

use llm::{Conversation, Message};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Position, puzzle::board};

/// The format of a run's files, a prompt's among them. It rises when one can no longer be read as
/// before, and not for a new field.
pub(crate) const FILE_FORMAT: u64 = 1;
const MAX_FILE_MIB: u64 = 16;

/// The form of question and answer, which no optimizer changes.
pub(crate) const FORMAT: &str = "Each message gives a chess position: its FEN, the side to move, and \
    the legal moves in UCI notation. Reply with one JSON object and nothing else, in the form \
    {\"move\": \"e2e4\"}, where the move is one of the legal moves.";

/// An instruction, and examples that come before the question. The default is the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub instruction: String,
    pub demos: Vec<Demo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Demo {
    pub question: String,
    pub answer: String,
    /// Whether the answer is in the model's own words, and not just the reference move.
    pub bootstrapped: bool,
}

impl Default for Prompt {
    fn default() -> Prompt {
        Prompt::of("Find the best move for the side to move.")
    }
}

impl Prompt {
    /// Reads a run's `compiled.json`, or a file like it.
    pub fn open(path: &Path) -> Result<Prompt, Error> {
        let unusable = |problem: String| Error::data(path.display(), problem);
        let text = store::read_text(path, MAX_FILE_MIB).map_err(|cause| match cause.kind() {
            ErrorKind::Other => {
                unusable(format!("a prompt's file may hold at most {MAX_FILE_MIB} MiB"))
            }
            _ => Error::file(path)(cause),
        })?;
        let malformed = |error| unusable(format!("it is not like a run's compiled.json: {error}"));
        let json: Value = serde_json::from_str(&text).map_err(malformed)?;
        if let Some(found) = json["format"].as_u64().filter(|&found| found > FILE_FORMAT) {
            return Err(unusable(format!(
                "it has format {found} and this chessbench reads up to {FILE_FORMAT}; upgrade chessbench"
            )));
        }
        serde_json::from_value(json).map_err(malformed)
    }

    pub(crate) fn of(instruction: impl Into<String>) -> Prompt {
        Prompt { instruction: instruction.into(), demos: Vec::new() }
    }

    pub(crate) fn with(&self, demos: Vec<Demo>) -> Prompt {
        Prompt { instruction: self.instruction.clone(), demos }
    }

    /// The system prompt. A model that only chooses among the legal moves needs no format.
    pub fn system(&self, is_choice: bool) -> String {
        if is_choice {
            self.instruction.clone()
        } else {
            format!("{FORMAT}\n\n{}", self.instruction)
        }
    }

    /// The position comes last, so that a vendor can cache all that is before it.
    pub(crate) fn conversation(&self, position: &Position, is_choice: bool) -> Conversation {
        let system = self.system(is_choice);
        let choices = if is_choice { board(&position.fen).legal_moves() } else { Vec::new() };
        let shown = |demo: Demo| [Message::User(demo.question), Message::Example(demo.answer)];
        let demos = self.demos.iter().cloned().flat_map(shown);
        let messages = demos.chain([Message::User(position.question())]).collect();
        Conversation { system, messages, choices, ..Conversation::default() }
    }
}

impl Demo {
    pub(crate) fn labelled(position: &Position) -> Demo {
        let answer = answer(&position.reference);
        Demo { question: position.question(), answer, bootstrapped: false }
    }

    pub(crate) fn bootstrapped(position: &Position, reply: &str) -> Demo {
        Demo { question: position.question(), answer: reply.to_owned(), bootstrapped: true }
    }
}

/// A move in the form of an answer.
pub(crate) fn answer(uci: &str) -> String {
    format!("{{\"move\": {}}}", Value::from(uci))
}
