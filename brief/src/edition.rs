//! The editions of the brief: what a model is told, and what it may do.

use std::time::Duration;

use records::{Backend, Digest, EditionName};
use serde_json::json;

use crate::tools::{Tool, ToolName};

/// All that a model is given. Runs under different editions are not comparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edition {
    pub name: EditionName,
    /// Its number, which must rise whenever its [`hash`](Self::hash) changes.
    pub version: u32,
    pub system_prompt: &'static str,
    /// The one user message, which follows the system prompt.
    pub user_message: &'static str,
    /// How many replies a model may give. One reply may hold many tool calls.
    pub turns: u32,
    /// The tools, in the order in which they are offered.
    pub tools: &'static [ToolName],
    /// The time on one core that `run_engine` and `play_games` may use together.
    pub core_time: Duration,
}

/// The standard edition. Its system prompt is word for word that of Arjun Sahlot's ChessBench.
pub const STANDARD: Edition = Edition {
    name: EditionName::Standard,
    version: 1,
    system_prompt: include_str!("../data/system-prompt.txt"),
    user_message: "Write the engine's C++ sources and a Makefile with write_file, \
        then build them with compile_engine. If the build fails, fix the errors and compile again.",
    turns: 20,
    tools: &[ToolName::ReadFile, ToolName::WriteFile, ToolName::CompileEngine],
    core_time: Duration::ZERO,
};

/// The sparring edition. Its system prompt is the standard one, but for the number of turns.
pub const SPARRING: Edition = Edition {
    name: EditionName::Sparring,
    version: 1,
    system_prompt: include_str!("../data/sparring-system-prompt.txt"),
    user_message: include_str!("../data/sparring-user-message.txt"),
    turns: 40,
    tools: &[
        ToolName::ReadFile,
        ToolName::WriteFile,
        ToolName::CompileEngine,
        ToolName::RunEngine,
        ToolName::PlayGames,
    ],
    core_time: Duration::from_mins(30),
};

impl Edition {
    pub fn named(name: EditionName) -> &'static Edition {
        match name {
            EditionName::Standard => &STANDARD,
            EditionName::Sparring => &SPARRING,
        }
    }

    /// The tools as they are described to a model that writes an engine for `backend`.
    pub fn describe_tools(&self, backend: Backend) -> impl Iterator<Item = Tool> {
        self.tools.iter().map(move |tool| tool.describe(backend))
    }

    /// The hash of all that a model is shown before its first turn.
    pub fn hash(&self, backend: Backend) -> Digest {
        let row = |tool: Tool| json!([tool.name, tool.description, tool.parameters]);
        let tools: Vec<_> = self.describe_tools(backend).map(row).collect();
        Digest::of(json!([self.system_prompt, self.user_message, tools]).to_string())
    }
}
