use std::process::ExitCode;

use anyhow::bail;
use rating::RankTest;
use report::{Board, Model};
use serde_json::json;
use tournament::{Estimate, View};

use crate::{
    context::{Context, Usage},
    flags::BackendFlag,
    output,
};

/// Ratings that are nearer than this differ only by the fit's rounding.
const SAME_ELO: f64 = 0.01;

/// Compare two models over all their runs, counting those that left no engine
///
/// One run says little about a model, so make several with `chessbench bench MODEL --samples N`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench compare anthropic/claude-opus-4-7 openai/gpt-5.5
  chessbench compare opus-high opus-low --json")]
pub struct Args {
    /// A model: its name on the board, or provider/model
    a: String,
    /// The other
    b: String,
    /// Take the ratings from this pool [default: the board of --backend]
    #[arg(long, value_name = "POOL")]
    pool: Option<String>,
    #[command(flatten)]
    backend: BackendFlag,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let pool = args.pool.as_deref().unwrap_or(brief::pool(args.backend.backend));
    let board = Board::of_pool(&context.store_to_report()?, pool, None, &View::default())?;
    let (a, b) = (find(&board.models, &args.a)?, find(&board.models, &args.b)?);
    if a.name == b.name {
        bail!(Usage(format!("both names are the model `{}`", a.name)));
    }
    let (heights_a, heights_b) = (heights(&board, a), heights(&board, b));
    let unplayed = a.runs.len() + b.runs.len() - heights_a.len() - heights_b.len();
    let test = RankTest::of(&heights_a, &heights_b);
    let lead = a.mean.zip(b.mean).map(|(a, b)| a - b);
    let interval = a.summary().lead_interval(&b.summary());
    if context.json {
        output::json(&json!({
            "a": a, "b": b, "unrated": unplayed,
            "elo": lead, "low": interval.map(|i| i.0), "high": interval.map(|i| i.1),
            "superiority": test.map(|test| test.superiority),
            "p_value": test.map(|test| test.p_value),
        }))?;
        return Ok(ExitCode::SUCCESS);
    }

    for model in [a, b] {
        let replay = if model.replay { " (a replay, not a model's result)" } else { "" };
        output::say(format_args!("{}{replay} has {}.", model.name, model.in_words()))?;
    }
    if let Some(lead) = lead {
        let (leader, interval) = match lead < 0.0 {
            true => (b, interval.map(|(low, high)| (-high, -low))),
            false => (a, interval),
        };
        let interval = interval
            .map_or("an interval needs two of each".to_owned(), |(low, high)| {
                format!("95%: {low:+.0} to {high:+.0}")
            });
        output::say(format_args!(
            "Over rated engines, {} leads by {:.0} ({interval}).",
            leader.name,
            lead.abs()
        ))?;
    }
    if let Some(RankTest { superiority, p_value, .. }) = test {
        output::say(format_args!(
            "With no engine as the worst result, a run of {} beats one of {} {:.0}% of the time \
             (p = {p_value:.3}: {}).",
            a.name,
            b.name,
            100.0 * superiority,
            if p_value <= 0.05 { "unlikely to be chance" } else { "this could be chance" }
        ))?;
    }
    if board.standings.games == 0 {
        output::say(board.heading())?;
    } else if unplayed > 0 {
        let engines = output::count(unplayed as u64, "unrated engine");
        output::say(format_args!(
            "Left out: {engines}; `chessbench bench --samples N` places them."
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn find<'a>(models: &'a [Model], name: &str) -> anyhow::Result<&'a Model> {
    if let Some(model) = models.iter().find(|model| model.name.eq_ignore_ascii_case(name)) {
        return Ok(model);
    }
    let alike: Vec<_> = models.iter().filter(|m| m.model.eq_ignore_ascii_case(name)).collect();
    let names: Vec<_> = alike.iter().map(|model| model.name.as_str()).collect();
    match (&alike[..], store::nearest(name, models.iter().map(|model| model.name.as_str()))) {
        ([model], _) => Ok(model),
        ([_, ..], _) => bail!("{name} was run in several ways; name one of {}", names.join(", ")),
        (_, Some(nearest)) => {
            bail!("no model `{name}` has a finished run; did you mean `{nearest}`?")
        }
        _ => bail!("no model `{name}` has a finished run; `chessbench run list` shows the runs"),
    }
}

/// A number for each run that puts it in its place on the board, with no engine below all others.
/// An engine that is unrated has none.
fn heights(board: &Board, model: &Model) -> Vec<f64> {
    let rated: Vec<_> =
        board.standings.engines.iter().filter(|line| line.unrated.is_none()).collect();
    let levels: Vec<_> = rated.chunk_by(|a, b| are_level(a.estimate, b.estimate)).collect();
    let height = |engine: &String| {
        let place = levels.iter().position(|level| level.iter().any(|line| line.name == *engine));
        place.map(|place| -(place as f64))
    };
    let runs = model.runs.iter();
    runs.filter_map(|run| run.engine.as_ref().map_or(Some(f64::NEG_INFINITY), height)).collect()
}

/// Whether two neighbours on the board are tied: they have one rating, or are both off the same end
/// of the scale. The board may order those by name, which is no evidence about their models.
fn are_level(a: Estimate, b: Estimate) -> bool {
    match (a.elo, b.elo) {
        (Some(a), Some(b)) => (a - b).abs() < SAME_ELO,
        (None, None) => a.low.is_some() == b.low.is_some(),
        _ => false,
    }
}
