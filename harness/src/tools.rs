//! The brief's three tools, as the tool loop calls them.

use brief::{COMPILE_ENGINE, READ_FILE, WRITE_FILE};
use llm::{ToolCall, ToolFault, ToolResult, Tools};
use serde_json::Value;

use crate::{
    builds::{Builds, Make},
    workspace::{Failure, Workspace, mistake},
};

pub(crate) struct Toolbox<M> {
    pub(crate) workspace: Workspace,
    pub(crate) builds: Builds<M>,
}

impl<M: Make> Tools for Toolbox<M> {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        // The tools block, so this is where a run can be stopped between two calls.
        tokio::task::yield_now().await;
        match self.answer(call) {
            Ok(result) => Ok(result),
            Err(Failure::Mistake(text)) => Ok(ToolResult::error(text)),
            Err(Failure::Fault(error)) => Err(error.into()),
        }
    }
}

impl<M: Make> Toolbox<M> {
    fn answer(&mut self, call: &ToolCall) -> Result<ToolResult, Failure> {
        match call.name.as_str() {
            READ_FILE => {
                let text = self.workspace.read(argument(call, "path")?)?;
                // Some vendors reject an empty result.
                Ok(ToolResult::ok(if text.trim().is_empty() {
                    "(The file is empty.)"
                } else {
                    &text
                }))
            }
            WRITE_FILE => {
                let (path, content) = (argument(call, "path")?, argument(call, "content")?);
                self.workspace.write(path, content)?;
                Ok(ToolResult::ok(format!("Wrote {} bytes to {path}.", content.len())))
            }
            COMPILE_ENGINE => Ok(self.builds.compile(&self.workspace)?),
            other => mistake(format!(
                "There is no tool named `{other:.100}`. \
                 Use {READ_FILE}, {WRITE_FILE} or {COMPILE_ENGINE}."
            )),
        }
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
