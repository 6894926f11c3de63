//! What a caller gives the tool loop: a task, and the tools to do it with.

use crate::{Budget, Spent, ToolCall, ToolResult, ToolSchema};

/// A failure of ours inside a tool, such as a full disk. It stops the run resumably, and the
/// model never hears of it.
pub type ToolFault = Box<dyn std::error::Error + Send + Sync>;

/// What a model can do.
pub trait Tools {
    /// Runs one call. Calls come one at a time, in the model's order, and never with a
    /// [`flaw`](ToolCall::flaw).
    ///
    /// An unknown tool or a bad argument is the model's mistake: answer [`ToolResult::error`].
    /// A call that was under way when a run was interrupted is made again when it resumes.
    fn call(&mut self, call: &ToolCall) -> impl Future<Output = Result<ToolResult, ToolFault>>;

    /// Is called before each request with what this run has spent, to check a budget that it shares
    /// with others. An error names the limit, and stops the run with
    /// [`Ending::CostLimit`](crate::Ending::CostLimit).
    fn may_go_on(&mut self, _spent: Spent) -> Result<(), String> {
        Ok(())
    }
}

/// What a model is asked to do, and within what budget.
#[derive(Clone, Debug)]
pub struct Task {
    pub system: String,
    pub user: String,
    pub tools: Vec<ToolSchema>,
    /// The limits on the whole run, which also count what it used before it was resumed.
    pub budget: Budget,
    /// The tool that ends the run once a call of it has worked. Without one, a reply that has no call
    /// ends it.
    pub closing_tool: Option<String>,
}

impl Task {
    /// A task that ends with the first reply that has no call.
    pub fn new(system: &str, user: &str, tools: Vec<ToolSchema>, budget: Budget) -> Task {
        Task { system: system.into(), user: user.into(), tools, budget, closing_tool: None }
    }
}
