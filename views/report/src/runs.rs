//! What the user is told while runs are planned and driven, and when they stop.

use entries::{Match, Notice, RunEvent, RunOutcome};
use llm::{Progress, Reply, ToolCall, ToolResult};
use records::{
    EngineName,
    run::{CountsAs, RunRecord, Status},
};

use crate::{facts::is_compile, figures, text::count};

pub fn notice(notice: &Notice) -> String {
    match notice {
        Notice::Withdrawn { run, turns } => {
            let turns = count((*turns).into(), "turn");
            format!("{run}: withdrawn after {turns}; a new run takes its place")
        }
        Notice::NewEntrant { run, other, is_alike, stopped } => {
            let resume = |id| format!(". To carry on its stopped run instead, use --resume '{id}'");
            let resume = stopped.as_ref().map(resume).unwrap_or_default();
            let differs = match is_alike {
                true => "another name, though the same model, server and parameters",
                false => "another server or other parameters",
            };
            format!("{run}: a new entrant, since `{other}` has {differs}{resume}")
        }
        Notice::EntryHasOtherBrief { run, entry } => format!(
            "{run}: a sample, since its model has an entry from run `{entry}`, under another brief; \
             a new home gives it an entry under this one"
        ),
    }
}

/// The line that stays on the screen for an event, if it has one.
pub fn event(event: RunEvent, turn: &str) -> Option<String> {
    Some(match event {
        RunEvent::NoPrice(model) => format!(
            "unless the server reports a cost, it will be unknown; to count it, {}",
            model.how_to_price()
        ),
        RunEvent::Turn(Progress::Retrying { wait, fault, .. }) => {
            format!("{fault}; trying again in {:.0} s", wait.as_secs_f64())
        }
        RunEvent::Turn(Progress::Replied { reply, .. }) => format!("{turn}: {}", replied(reply)),
        RunEvent::Turn(Progress::Answered { call, result }) => answered(call, result),
        RunEvent::CheckFailed(check) => {
            format!("warning: the engine fails `{}`: {}", check.name, check.detail)
        }
        RunEvent::Turn(_) | RunEvent::CheckingEngine => return None,
    })
}

/// A call in a few words: its tool, and the file that it is about.
pub fn call_name(tool: &str, path: Option<&str>) -> String {
    path.map_or(format!("{tool:.80}"), |path| format!("{tool:.80} {path:.80}"))
}

fn replied(reply: &Reply) -> String {
    let parts = [
        Some(count(reply.calls.len() as u64, "call")),
        reply.usage.map(|usage| format!("{} tokens in {:.0} s", usage.output, reply.seconds)),
        reply.cost_usd.map(|dollars| figures::dollars(Some(dollars))),
        (reply.stop != llm::Stop::Normal).then(|| format!("stopped by {}", reply.vendor_stop)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn answered(call: &ToolCall, result: &ToolResult) -> String {
    let name = call_name(&call.name, call.path());
    if is_compile(call) {
        figures::compile(result)
    } else if result.is_error {
        format!("{name} failed: {}", result.text.lines().next_back().unwrap_or_default())
    } else if call.name == brief::ToolName::PlayGames.as_str() {
        format!("{name}: {}", result.text.lines().next().unwrap_or_default())
    } else {
        name
    }
}

/// The command that carries on a stopped run under its limit on cost.
pub fn resume_command(run: &RunRecord) -> String {
    let limit =
        run.max_cost_usd.map(|dollars| format!(" --max-cost {dollars}")).unwrap_or_default();
    format!("chessbench generate --resume '{}'{limit}", run.id)
}

/// What the user should know about a run and do next, unless it has simply become the entry. `hint` says
/// how to carry on with it, should it have stopped.
pub fn outcome(RunOutcome { run, driven }: &RunOutcome, hint: &str) -> Option<String> {
    let RunRecord { id, status, .. } = run;
    let why = run.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    let advice = match status {
        Status::Running => "another process is driving it".to_owned(),
        _ if run.is_stopped() => {
            let mistyped = match (status, run.spent.turns) {
                (Status::VendorFault, 0) => {
                    "If a name or a flag was wrong, give the command anew. "
                }
                _ => "",
            };
            format!("stopped ({status}){why}\nThis does not count against the model. {mistyped}{hint}")
        }
        _ if run.withdrawal.is_some() => {
            "it is withdrawn, and no other run takes its place; `chessbench run withdraw --undo` brings it back".to_owned()
        }
        _ if run.engine.is_none() => format!(
            "left no engine ({status}){why}\nTo see why: chessbench run show '{id}' --transcript"
        ),
        _ if !driven => "it has already finished, and is kept".to_owned(),
        _ if run.standing != CountsAs::Entry => format!(
            "this run is not the entry of `{}` ({}), so its engine is not ranked, and stays out of the round robin",
            run.entrant, run.standing
        ),
        _ => return None,
    };
    Some(format!("{id}: {advice}"))
}

/// What is said about a run whose folder is gone. `engine` is its engine, if that is still in play.
pub fn missing((id, engine): &(String, Option<EngineName>)) -> String {
    match engine {
        Some(engine) => {
            format!(
                "the folder of run `{id}` is missing; put it back, or retire its engine `{engine}`"
            )
        }
        None => format!("the folder of run `{id}` is missing, so its model's figures leave it out"),
    }
}

/// A warning about the first of a run's `matches` that is flagged, if any is.
pub fn copied_code(run: &RunRecord, matches: &[Match]) -> Option<String> {
    let (id, found) = (&run.id, matches.iter().find(|found| found.flagged)?);
    Some(format!(
        "{id}: warning: {:.0}% of its source matches {}. The run stands; \
         for more, run: chessbench run similarity '{id}'",
        100.0 * found.share,
        found.with
    ))
}
