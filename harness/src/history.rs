//! A run's successful builds, each with what it had cost to get there.

use std::collections::BTreeMap;

use brief::ToolName;
use llm::{Event, ToolCall, Transcript};
use records::run::FrozenBuild;

/// One successful build. A figure that is not known is `None`.
#[derive(Clone, Debug)]
pub struct BuildStep<'a> {
    /// Which of the run's successful builds it is, from 1.
    pub build: u32,
    pub turn: u32,
    /// What the run had cost by the end of that turn's reply, failed requests included.
    pub cost_usd: Option<f64>,
    pub output_tokens: Option<u64>,
    /// The text of each file that the model had written, by its path.
    pub files: BTreeMap<&'a str, &'a str>,
    /// What was frozen of it, unless another program made the run.
    pub frozen: Option<FrozenBuild>,
}

pub fn build_history(transcript: &Transcript) -> Vec<BuildStep<'_>> {
    let (mut steps, mut files, mut calls) = (Vec::new(), BTreeMap::new(), &[] as &[ToolCall]);
    let (mut cost_usd, mut output_tokens) = (Some(0.0), Some(0u64));
    for entry in transcript.entries() {
        match &entry.event {
            Event::Failure { attempt, .. } => {
                cost_usd = cost_usd.map(|sum| sum + attempt.cost_usd.unwrap_or(0.0))
            }
            Event::Turn { reply, .. } => {
                cost_usd = cost_usd.zip(reply.cost_usd).map(|(sum, more)| sum + more);
                output_tokens = output_tokens
                    .zip(reply.usage)
                    .map(|(sum, more)| sum.saturating_add(more.output));
                calls = &reply.calls;
            }
            Event::Result { turn, call, name, result } if !result.is_error => {
                if name == ToolName::WriteFile.as_str() {
                    files.extend(calls.get(*call).and_then(written));
                } else if name == ToolName::CompileEngine.as_str() {
                    let frozen =
                        result.attachment.clone().and_then(|it| serde_json::from_value(it).ok());
                    let (build, turn, files) = (steps.len() as u32 + 1, *turn, files.clone());
                    steps.push(BuildStep { build, turn, cost_usd, output_tokens, files, frozen });
                }
            }
            _ => {}
        }
    }
    steps
}

fn written(call: &ToolCall) -> Option<(&str, &str)> {
    Some((call.path()?.trim_start_matches("./"), call.arguments["content"].as_str()?))
}
