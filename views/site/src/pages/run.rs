use std::collections::HashMap;

use brief::ToolName;
use entries::Runs;
use llm::{Event, Reply, ToolCall, ToolResult, Transcript};
use records::run::{CountsAs, RunRecord};
use report::figures;
use serde::Serialize;
use serde_json::json;

use crate::{
    Error,
    code::{diff, highlight},
    private::hide_workspace,
    site::Site,
};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Step<'a> {
    Turn {
        number: u32,
        reasoning: &'a str,
        text: &'a str,
    },
    /// A call that made a new file.
    File {
        path: &'a str,
        lines: usize,
        text: &'a str,
    },
    /// A call that replaced one.
    Change {
        path: &'a str,
        lines: Vec<(&'static str, String)>,
    },
    Call {
        tool: &'a str,
        path: Option<&'a str>,
        arguments: String,
        failed: bool,
        output: Option<String>,
    },
    Remark {
        title: String,
        text: String,
    },
}

impl Site {
    /// The home's runs. One that cannot be read is left out, and the board's page warns of it.
    pub fn home_runs(&self) -> Runs<'_> {
        Runs { store: &self.store, warn: &|_| {} }
    }

    pub fn runs(&self) -> Result<Vec<u8>, Error> {
        let copies = self.copies()?;
        let row = |run: RunRecord| {
            json!({
                "id": run.id, "copied": copies.get(&run.id), "origin": run.origin(), "standing": run.standing.to_string(),
                "status": run.status.to_string(), "turns": run.spent.turns, "engine": run.engine,
                "card": has_card(&run).then_some(&run.entrant), "why": run.withdrawal.as_ref().map(|it| &it.why),
                "outcome": figures::engine(&run), "cost": figures::cost(&run), "cost_usd": run.spent.cost_usd,
            })
        };
        let runs: Vec<_> = self.home_runs().all()?.into_iter().map(row).collect();
        self.render("runs.html", "", json!({"runs": runs}))
    }

    pub fn run(&self, id: &str) -> Result<Vec<u8>, Error> {
        let run = self.home_runs().get(id)?.ok_or(Error::NotFound)?;
        let folder = entries::folder(&self.store, id);
        let ((run, transcript), sources) = (folder.published(&run)?, folder.sources(&run)?);
        let facts = report::facts(&run, &folder, &transcript).into_iter();
        let sources =
            sources.iter().map(|(path, text)| (path, text.lines().count(), highlight(path, text)));
        let page = json!({
            "run": run, "origin": run.origin(), "replay": run.is_replay(), "cost": figures::cost(&run),
            "status": run.status.to_string(), "standing": run.standing.to_string(),
            "turns": report::turns(&transcript), "card": has_card(&run).then_some(&run.entrant),
            "facts": facts.map(|(label, text)| (label, hide_workspace(&text))).collect::<Vec<_>>(),
            "copied": self.copies()?.get(id),
            "builds": self.builds(&run, &transcript)?,
            "steps": steps(&transcript), "sources": sources.collect::<Vec<_>>(),
        });
        self.render("run.html", "../", page)
    }
}

fn has_card(run: &RunRecord) -> bool {
    run.status.is_over() && matches!(run.place(), CountsAs::Entry | CountsAs::Sample)
}

fn steps(transcript: &Transcript) -> Vec<Step<'_>> {
    let (mut steps, mut files) = (Vec::new(), HashMap::new());
    let mut results = transcript.results().map(|(_, result)| result);
    for entry in transcript.entries() {
        let (title, text) = match &entry.event {
            Event::Turn { turn, reply: Reply { reasoning, text, calls, reminder, .. } } => {
                let told = |text| Step::Remark { title: "The model is told".into(), text };
                steps.extend(reminder.clone().map(told));
                steps.push(Step::Turn { number: *turn, reasoning, text });
                steps.extend(calls.iter().map(|call| step(call, results.next(), &mut files)));
                continue;
            }
            Event::Resume { .. } => (format!("Resumed at {:.0}", entry.at), String::new()),
            Event::Failure { attempt, .. } => {
                ("A request failed, and used no turn".into(), attempt.fault.to_string())
            }
            Event::Part { .. } => ("The vendor paused the reply".into(), String::new()),
            Event::Price { .. } => {
                ("A price is applied to the earlier turns".into(), String::new())
            }
            Event::Notice { text, .. } => ("The model is told".into(), text.clone()),
            Event::Warning { text } => ("Warning".into(), text.clone()),
            Event::End { ending, detail } => {
                (format!("End: {ending}").replace('_', " "), detail.clone().unwrap_or_default())
            }
            Event::Start { .. } | Event::Result { .. } => continue,
        };
        steps.push(Step::Remark { title, text });
    }
    steps
}

/// How one call is shown. `files` holds what the model has written so far.
fn step<'a>(
    call: &'a ToolCall,
    result: Option<&ToolResult>,
    files: &mut HashMap<&'a str, &'a str>,
) -> Step<'a> {
    let failed = result.is_some_and(|result| result.is_error);
    let written = call.path().zip(call.arguments["content"].as_str());
    match written
        .filter(|_| call.name == ToolName::WriteFile.as_str() && result.is_some() && !failed)
    {
        Some((path, text)) => match files.insert(path.trim_start_matches("./"), text) {
            Some(old) => Step::Change { path, lines: diff(old, text) },
            None => Step::File { path, lines: text.lines().count(), text },
        },
        None => {
            let shown = |result: &ToolResult| {
                if report::is_compile(call) {
                    hide_workspace(&result.text)
                } else {
                    result.text.clone()
                }
            };
            let (arguments, output) = (report::arguments(call), result.map(shown));
            Step::Call { tool: &call.name, path: call.path(), arguments, failed, output }
        }
    }
}
