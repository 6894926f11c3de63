//! A run's manifest and transcript, for a reader.

use harness::Folder;
use llm::{Event, Flaw, Terms, ToolCall, Transcript};
use records::run::{PriceTier, Prices, RunRecord, Tokens};
use serde::Serialize;

use crate::{figures, text::count};

/// What one turn used.
#[derive(Serialize)]
pub struct Turn {
    /// Its number, from 1.
    pub turn: u32,
    pub calls: usize,
    pub tokens: Option<Tokens>,
    /// How long the model took.
    pub seconds: f64,
    pub cost_usd: Option<f64>,
    /// Who served it, where a router says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served_by: Option<String>,
    #[serde(skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
}

pub fn turns(transcript: &Transcript) -> Vec<Turn> {
    let turn = |(turn, reply): (u32, &llm::Reply)| Turn {
        turn,
        calls: reply.calls.len(),
        tokens: reply.usage.map(harness::tokens),
        seconds: reply.seconds,
        cost_usd: reply.cost_usd,
        served_by: reply.served_by.clone(),
        terms: reply.terms.clone(),
    };
    (1..).zip(transcript.replies()).map(turn).collect()
}

/// A call's arguments: a file's content as it was written, and anything unexpected as it came.
pub fn arguments(call: &ToolCall) -> String {
    let others =
        call.arguments.as_object().map_or(0, |all| all.len()) - usize::from(call.path().is_some());
    match (&call.flaw, call.arguments["content"].as_str()) {
        (Some(Flaw::Cut(text) | Flaw::Unparseable(text)), _) => text.clone(),
        (_, Some(content)) if others == 1 => content.to_owned(),
        _ if others == 0 => String::new(),
        _ => call.arguments.to_string(),
    }
}

pub fn is_compile(call: &ToolCall) -> bool {
    call.name == brief::ToolName::CompileEngine.as_str()
}

/// Whether it is a call of `run_engine` or `play_games`.
pub fn is_trial(call: &ToolCall) -> bool {
    [brief::ToolName::RunEngine, brief::ToolName::PlayGames]
        .iter()
        .any(|tool| call.name == tool.as_str())
}

/// All that is needed to trust a run, as labels and their texts.
pub fn facts(
    run: &RunRecord,
    folder: &Folder,
    transcript: &Transcript,
) -> Vec<(&'static str, String)> {
    let facts = [
        outcome(run),
        work(transcript),
        parameters(run),
        terms(transcript),
        provenance(run, folder),
    ]
    .concat();
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// A label and its text, which is left out if there is none.
type Fact = (&'static str, Option<String>);

fn outcome(run: &RunRecord) -> Vec<Fact> {
    let failed = run.spent.failed_requests;
    let resumable = run.is_stopped() && run.standing.is_live();
    vec![
        ("run", Some(run.id.clone())),
        ("model", Some(run.origin().to_owned())),
        ("entrant", Some(format!("{} ({})", run.entrant, run.standing))),
        ("status", Some(run.status.to_string())),
        ("cause", run.detail.clone()),
        ("withdrawn", run.withdrawal.as_ref().map(|it| format!("{:.0}: {}", it.at, it.why))),
        ("next", resumable.then(|| crate::runs::resume_command(run))),
        ("engine", Some(figures::engine(run).to_owned())),
        ("turns", Some(format!("{} of {}", run.spent.turns, run.max_turns))),
        ("cost", Some(figures::cost(run))),
        (
            "cache writes",
            run.spent.tokens.and_then(|it| it.cache_write).map(|it| count(it, "token")),
        ),
        ("cost limit", run.max_cost_usd.map(|limit| figures::dollars(Some(limit)))),
        ("failed", (failed > 0).then(|| count(failed.into(), "request") + ", which cost no turn")),
    ]
}

/// How the compiles went, which is the first question about a run without an engine.
fn work(transcript: &Transcript) -> Vec<Fact> {
    let compiles = transcript.results().filter(|(call, _)| is_compile(call));
    let compiles: Vec<_> = compiles.map(|(_, result)| result).collect();
    let failed = compiles.iter().filter(|result| result.is_error).count();
    let last_failure = compiles.last().filter(|result| result.is_error);
    let core_time = Some(harness::core_time_used(transcript)).filter(|time| !time.is_zero());
    let mut facts = vec![
        ("compiles", Some(format!("{}, of which {failed} failed", compiles.len()))),
        ("last compile", last_failure.map(|result| figures::compile(result))),
        ("sparring", core_time.map(|time| format!("{:.0} s of core time", time.as_secs_f64()))),
    ];
    facts.extend(transcript.entries().iter().filter_map(|entry| match &entry.event {
        Event::Warning { text } => Some(("warning", Some(text.clone()))),
        _ => None,
    }));
    facts
}

fn parameters(run: &RunRecord) -> Vec<Fact> {
    let (model, reported) = (&run.model, &run.spent.reported_models);
    let brief = format!(
        "{} edition, version {}, sha256 {}",
        model.edition, run.brief_version, run.brief_hash
    );
    vec![
        ("reported as", (!reported.is_empty()).then(|| reported.join(", "))),
        ("recording", run.recording.map(|digest| format!("sha256 {digest}"))),
        ("back end", (!model.backend.is_native()).then(|| model.backend.to_string())),
        ("protocol", model.protocol.clone()),
        ("effort", model.effort.clone()),
        ("temperature", model.temperature.map(|temperature| temperature.to_string())),
        ("token cap", run.spent.output_cap.or(model.max_output_tokens).map(|cap| cap.to_string())),
        ("brief", (run.brief_version > 0).then_some(brief)),
    ]
}

/// What was really sent and who answered, for each stretch of turns in which that is the same.
fn terms(transcript: &Transcript) -> Vec<Fact> {
    let turns = turns(transcript);
    let stretches = |label, describe: fn(&Turn) -> Option<String>| {
        let stretches = turns.chunk_by(move |a, b| describe(a) == describe(b));
        let fact = |stretch: &[Turn]| {
            let span = match (stretch[0].turn, stretch[stretch.len() - 1].turn) {
                _ if stretch.len() == turns.len() => String::new(),
                (first, last) if first == last => format!("turn {first}: "),
                (first, last) => format!("turns {first} to {last}: "),
            };
            (label, describe(&stretch[0]).map(|text| span + &text))
        };
        stretches.map(fact).collect::<Vec<_>>()
    };
    let served = |turn: &Turn| served(turn.served_by.as_deref(), &turn.terms);
    [stretches("sent", |turn| sent(&turn.terms)), stretches("served", served)].concat()
}

/// The parameters of a request, in the vendor's own words.
pub(crate) fn sent(terms: &Terms) -> Option<String> {
    (!terms.is_empty()).then(|| store::to_json(&terms.parameters))
}

/// The host and the quantization, as far as they are known.
pub(crate) fn served(host: Option<&str>, terms: &Terms) -> Option<String> {
    match (host.or(terms.host.as_deref()), terms.quantization.as_deref()) {
        (Some(host), quantization) => {
            Some(format!("by {host}, quantization {}", quantization.unwrap_or("unknown")))
        }
        (None, quantization) => Some(format!("at quantization {}", quantization?)),
    }
}

fn provenance(run: &RunRecord, folder: &Folder) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (number, invocation) in run.invocations.iter().enumerate() {
        let when = format!("{:.0} by chessbench {}", invocation.at, invocation.version);
        facts.extend([
            (if number == 0 { "started" } else { "resumed" }, Some(when)),
            ("  server", invocation.server.clone()),
            ("  prices", invocation.prices.as_ref().map(prices)),
            ("  compiler", Some(invocation.compiler.clone())),
            ("  processor", Some(invocation.cpu.clone())),
        ]);
    }
    if let Some(build) = &run.build {
        let binary =
            format!("{} from compile {}, sha256 {}", build.path, build.number, build.binary);
        facts.push(("binary", Some(binary)));
        facts.push(("sources", Some(folder.sources_path(build).display().to_string())));
        facts.extend(
            build.sources.iter().map(|(path, hash)| ("", Some(format!("{hash:.12}  {path}")))),
        );
    }
    facts.push(("transcript", Some(folder.transcript_path().display().to_string())));
    facts
}

fn prices(prices: &Prices) -> String {
    let Prices { input, output, cached, cache_write, .. } = *prices;
    let base = rates(PriceTier { above: 0, input, output, cached, cache_write });
    let tier = |tier: &PriceTier| format!("; for a prompt above {}, {}", tier.above, rates(*tier));
    format!("{base} per million tokens{}", prices.tiers.iter().map(tier).collect::<String>())
}

fn rates(PriceTier { input, output, cached, cache_write, .. }: PriceTier) -> String {
    let all = [
        ("input", Some(input)),
        ("cached", cached),
        ("cache write", cache_write),
        ("output", Some(output)),
    ];
    let given: Vec<_> =
        all.iter().filter_map(|(kind, price)| Some(format!("{kind} ${}", (*price)?))).collect();
    given.join(", ")
}
