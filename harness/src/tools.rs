//! What each tool does when a model calls it. `brief/src/tools.rs` names and describes them.

use brief::ToolName;
use llm::{Spent, ToolCall, ToolFault, ToolResult, Tools};
use serde_json::Value;

use crate::{
    Error,
    builds::{Builds, Make},
    trials::{Trial, Trials},
    workspace::{Failure, Workspace, mistake},
};

pub(crate) struct Toolbox<'a, M> {
    /// The tools of the run's edition. No other can be called.
    pub(crate) offered: &'static [ToolName],
    pub(crate) shared_limit: &'a dyn Fn(Spent) -> Result<(), String>,
    pub(crate) workspace: Workspace,
    pub(crate) builds: Builds<M>,
    pub(crate) trials: Trials<'a>,
}

impl<M: Make> Tools for Toolbox<'_, M> {
    fn may_go_on(&mut self, spent: Spent) -> Result<(), String> {
        (self.shared_limit)(spent)
    }

    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        // The tools block, so this is where a run can be stopped between two calls.
        tokio::task::yield_now().await;
        Ok(self.run(call)?)
    }
}

impl<M: Make> Toolbox<'_, M> {
    /// Runs one call. A mistake of the model's is a result, and an error is a fault of ours.
    pub(crate) fn run(&mut self, call: &ToolCall) -> Result<ToolResult, Error> {
        match self.answer(call) {
            Ok(result) => Ok(result),
            Err(Failure::Mistake(text)) => Ok(ToolResult::error(text)),
            Err(Failure::Fault(error)) => Err(error),
        }
    }

    fn answer(&mut self, call: &ToolCall) -> Result<ToolResult, Failure> {
        match self.tool(&call.name)? {
            ToolName::ReadFile => {
                let text = self.workspace.read(argument(call, "path")?)?;
                // Some vendors reject an empty result.
                let shown = if text.trim().is_empty() { "(The file is empty.)" } else { &text };
                Ok(ToolResult::ok(shown))
            }
            ToolName::WriteFile => {
                let (path, content) = (argument(call, "path")?, argument(call, "content")?);
                self.workspace.write(path, content)?;
                Ok(ToolResult::ok(format!("Wrote {} bytes to {path}.", content.len())))
            }
            ToolName::CompileEngine => Ok(self.builds.compile(&self.workspace)?),
            ToolName::RunEngine => {
                let trial = Trial::of_input(argument(call, "input")?)?;
                self.trials.run(self.builds.executable(0)?, trial)
            }
            ToolName::PlayGames => {
                let trial = Trial::of_games(call, self.builds.executable(1)?)?;
                self.trials.run(self.builds.executable(0)?, trial)
            }
        }
    }

    fn tool(&self, name: &str) -> Result<ToolName, Failure> {
        if let Some(&tool) = self.offered.iter().find(|tool| tool.as_str() == name) {
            return Ok(tool);
        }
        let names: Vec<_> = self.offered.iter().map(|tool| tool.as_str()).collect();
        let names = match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => names.concat(),
        };
        mistake(format!("There is no tool named `{name:.100}`. Use {names}."))
    }
}

fn argument<'a>(call: &'a ToolCall, key: &str) -> Result<&'a str, Failure> {
    let problem = match &call.arguments[key] {
        Value::String(text) => return Ok(text),
        Value::Null => "is missing",
        _ => "is not a string",
    };
    let tool = &call.name;
    mistake(format!("The argument `{key}` {problem}. Call {tool} again with `{key}` as a string."))
}
