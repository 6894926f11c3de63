//! The command that carries on a stopped run, under the limits that the user gave.

use std::env;

use entries::BatchLimits;
use llm::BaseUrl;
use records::run::{RunRecord, Status};

/// What to tell the user about going on with `run`.
///
/// Limits that several runs share hold only if they are resumed together, so then it is this very command.
pub fn hint(run: &RunRecord, limits: BatchLimits, is_repeatable: bool) -> String {
    let words = arguments();
    let flags = |names: &[&str]| -> String {
        let given = words.array_windows().filter(|[flag, _]| names.contains(&flag.as_str()));
        given.map(|[flag, value]| format!(" {flag} {value}")).collect()
    };
    let is_at_own_limit =
        run.max_cost_usd.zip(run.spent.cost_usd).is_some_and(|(most, it)| it >= most);
    let raise = match (run.status, is_at_own_limit || limits.max_total_cost.is_none()) {
        (Status::CostLimit, true) => " with a higher --max-cost",
        (Status::CostLimit, false) => " with a higher --max-total-cost",
        _ => "",
    };
    let command = if is_repeatable && (limits.max_total_cost.is_some() || limits.parallel.is_some())
    {
        format!("chessbench {}", words.join(" "))
    } else {
        let kept = flags(&["--max-total-cost", "--base-url", "--api-key-env", "--home"]);
        report::runs::resume_command(run) + &kept
    };
    format!("To carry on, run this{raise}: {command}")
}

/// This command's arguments, quoted for a shell. Each flag stands apart from its value, and a server's
/// address has lost its credentials.
fn arguments() -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()) {
        match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => words.extend([flag, value].map(str::to_owned)),
            None => words.push(word),
        }
    }
    for at in 1..words.len() {
        if words[at - 1] == "--base-url" {
            words[at] =
                words[at].parse::<BaseUrl>().map_or("URL".to_owned(), |url| url.to_string());
        }
    }
    let quoted = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    words.iter().map(quoted).collect()
}
