//! The tools that a model can be given, as they are described to it.
//!
//! To add one, give it a variant of [`ToolName`]. The compiler then asks for its description here, and
//! for its code in `harness/src/tools.rs`. List it in the `tools` of a new [`Edition`](crate::Edition),
//! since any change to an existing one would make all its earlier runs non-standard.

use std::time::Duration;

use records::{Backend, TimeControl};
use serde_json::{Map, Value, json};

/// Every tool of every edition. A model calls one by its name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToolName {
    /// Reads a file of the model's folder.
    ReadFile,
    /// Writes a file in the model's folder.
    WriteFile,
    /// Runs `make` there.
    CompileEngine,
    /// Sends lines to the last build.
    RunEngine,
    /// Has the last build play.
    PlayGames,
}

/// The longest that one call of `run_engine` lasts.
pub const RUN_ENGINE_TIME: Duration = Duration::from_secs(30);
/// The most games in one call of `play_games`.
pub const MOST_GAMES: u32 = 200;
/// The controls that its pairs of games take in turn. The clock comes early, so that four games try both.
pub const SPARRING_CONTROLS: [TimeControl; 4] = [
    TimeControl::MoveTime(50),
    TimeControl::Clock { initial_ms: 3000, increment_ms: 50 },
    TimeControl::MoveTime(50),
    TimeControl::MoveTime(50),
];

const RUN_ENGINE: &str = "Start your last successful build, send it lines, and return what it \
    printed and when, for up to 30 s. After `uci`, `isready` and `go`, the next line waits for the \
    answer. `go infinite` runs for 1 s before the next line. `quit` is sent at the end.";

const PLAY_GAMES: &str = "Play your last successful build against an opponent, in pairs of games \
    with colours swapped. Three pairs in four are at 50 ms a move, and the others on a clock of 3 s \
    plus 50 ms a move. Returns the score with its 95% interval, each forfeit with the engine's last \
    lines, and one lost game. It stops after four forfeits. A game takes about 5 s of core time, or \
    twice that against `previous`.";

const NATIVE_BUILD: &str = "Run `make -B` in the run directory and return its output. \
    The executable from the last successful build is the engine that plays.";

const WASM_BUILD: &str = "Run `make -B` in the run directory and return its output. \
    The executable from the last successful build is the engine that plays. \
    Here `g++` is clang with libc++, and compiles for 32-bit WebAssembly: `long`, `size_t` and \
    pointers have 32 bits, so use `uint64_t` and `1ULL`. Exceptions, threads, `std::chrono`, the bit \
    builtins and scalar intrinsics such as `_pext_u64` work; x86 vector intrinsics, inline assembly \
    and files do not, and the Makefile cannot run what it builds. Threads share one processor.";

/// A tool as it is described to a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments: a flat object of required strings and integers, which every
    /// vendor accepts.
    pub parameters: Value,
}

impl ToolName {
    /// The name that a model calls it by.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// What a model that writes an engine for `backend` is told about it.
    pub fn describe(self, backend: Backend) -> Tool {
        let path = ("path", "string", "The file's path, relative to the run directory.");
        let (description, arguments): (_, &[_]) = match self {
            ToolName::ReadFile => ("Read a text file from the run directory.", &[path]),
            ToolName::WriteFile => (
                "Create a text file in the run directory, or replace it whole. \
                 Missing folders are created.",
                &[path, ("content", "string", "The complete text of the file.")],
            ),
            ToolName::CompileEngine if backend.is_native() => (NATIVE_BUILD, &[]),
            ToolName::CompileEngine => (WASM_BUILD, &[]),
            ToolName::RunEngine => {
                (RUN_ENGINE, &[("input", "string", "The lines to send, separated by line feeds.")])
            }
            ToolName::PlayGames => (
                PLAY_GAMES,
                &[
                    (
                        "opponent",
                        "string",
                        "`previous` for your successful build before the last, or a rating such as \
                         `2000` for the reference opponent that is nearest to it.",
                    ),
                    ("games", "integer", "How many games to play, from 2 to 200."),
                ],
            ),
        };
        Tool { name: self.as_str(), description, parameters: schema(arguments) }
    }
}

/// The JSON Schema of arguments that are given as name, type and description.
fn schema(arguments: &[(&str, &str, &str)]) -> Value {
    let properties: Map<String, Value> = arguments
        .iter()
        .map(|(key, kind, about)| (key.to_string(), json!({"type": kind, "description": about})))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}
