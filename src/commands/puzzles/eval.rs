//! The commands that ask a model: `eval` and `rollout`.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::ensure;
use clap::{builder::PossibleValuesParser, value_parser};
use puzzles::{
    CallOptions, Error, Evaluation, Experiment, ExperimentOptions, Optimizer, RolloutPlan,
    TargetOptions,
};
use report::puzzles as words;
use strum::VariantNames;

use crate::context::{Context, Usage};
use crate::{bars, interrupt, model::ModelFlags, output};

/// Ask a model each position of a test set, after optimizing its prompt if you wish
///
/// Every answer is stored as it comes. Repeating the command carries on where it stopped, and pays for
/// nothing twice.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  chessbench puzzles eval openrouter/openai/gpt-4o-mini --limit 20
  chessbench puzzles eval my-model --optimizer mipro_v2 --set auto=light --dry-run
  chessbench puzzles eval other-model --prompt my-model-gepa-42-1a2b3c
  chessbench puzzles eval openrouter/typesafe/jev-1.13 --protocol decisions
  chessbench puzzles eval --config run.toml"
)]
pub struct Eval {
    /// provider/model, or a short name from chessbench.toml
    #[arg(value_name = "MODEL", required_unless_present = "config")]
    model: Option<String>,
    /// A TOML file whose keys stand for MODEL and these flags
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The test set [default: the mined one that ships]
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Ask only its first N positions
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Make one run for each of these seeds
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "42", visible_alias = "seed", action = clap::ArgAction::Set)]
    seeds: Vec<u64>,
    /// How many requests may be in flight
    #[arg(long, value_name = "N", default_value_t = 16, visible_alias = "jobs", value_parser = value_parser!(u16).range(1..=512))]
    concurrency: u16,
    /// Count a call that the provider fails as a wrong answer, in place of stopping
    #[arg(long)]
    continue_on_error: bool,
    /// Only say how many calls it will make
    #[arg(long)]
    dry_run: bool,
    /// Compile a prompt first
    #[arg(long, value_parser = PossibleValuesParser::new(Optimizer::VARIANTS), ignore_case = true, conflicts_with = "prompt", help_heading = "Optimizer")]
    optimizer: Option<String>,
    /// One of its settings; repeatable
    #[arg(long = "set", value_name = "NAME=VALUE", help_heading = "Optimizer")]
    settings: Vec<String>,
    /// The training set [default: the mined one that ships]
    #[arg(long, value_name = "FILE", help_heading = "Optimizer")]
    train: Option<PathBuf>,
    /// The model that writes prompts [default: MODEL]
    #[arg(long, value_name = "MODEL", help_heading = "Optimizer")]
    meta_model: Option<String>,
    #[command(flatten)]
    pub(super) target: TargetFlags,
}

// A doc comment here would become the help of each command that has these flags.
#[derive(clap::Args)]
pub(super) struct TargetFlags {
    /// Use the prompt of this run, or of this compiled.json, in place of the baseline
    #[arg(long, value_name = "RUN|FILE")]
    prompt: Option<String>,
    /// Send no temperature, for a model that takes none. Otherwise it is 0 unless given
    #[arg(long, conflicts_with = "temperature")]
    no_temperature: bool,
    #[command(flatten)]
    pub flags: ModelFlags,
}

impl TargetFlags {
    fn options(self, model: String) -> TargetOptions {
        let TargetFlags { prompt, no_temperature, flags } = self;
        TargetOptions { model, parameters: flags.options(), no_temperature, prompt }
    }
}

pub fn eval(context: &Context, args: Eval) -> anyhow::Result<()> {
    let advice = "name a model, on the command line or as `model` in the file";
    let model = args.model.clone().ok_or(Usage(advice.into()))?;
    let (config, optimizer) = (context.config()?, optimizer(&args)?);
    let Eval { test, limit, seeds, train, meta_model, .. } = args;
    let target = args.target.options(model);
    let options = ExperimentOptions { target, test, limit, seeds, optimizer, train, meta_model };
    let experiment = Experiment::new(options, &context.home, &config)?;
    experiment.sets().for_each(super::sets::warn_of_repeats);
    if args.dry_run {
        let forecast = experiment.forecast()?;
        return context.show(&forecast, words::forecast(&forecast));
    }
    let runs = experiment.evaluate(calls(args.concurrency.into(), args.continue_on_error))?;
    let text = words::describe_all(&runs, &experiment.home);
    context.show(&Evaluation::of(&runs), text)
}

fn optimizer(args: &Eval) -> anyhow::Result<Option<Optimizer>> {
    let Some(method) = &args.optimizer else {
        ensure!(args.settings.is_empty(), Usage("--set needs an --optimizer".into()));
        if args.train.is_some() || args.meta_model.is_some() {
            output::note("warning: without --optimizer, no training set or meta-model is used");
        }
        return Ok(None);
    };
    let (setting, reason) = match Optimizer::new(method, &args.settings) {
        Err(Error::OptimizerSetting { setting, reason }) => (setting, reason),
        Err(Error::MethodAsSetting(setting)) => (setting, "--optimizer chooses the method".into()),
        other => return Ok(Some(other?)),
    };
    let file = args.config.as_ref().map(|file| format!(" (or [set] in {})", file.display()));
    Err(Usage(format!("--set {setting:.80}{}: {reason}", file.unwrap_or_default())).into())
}

/// Have a prompted model play whole games against Stockfish
///
/// It is asked each position as if it were a puzzle's, and an illegal or unreadable move loses. The
/// games are stored with the home's others, and never touch the board of engines. Repeating the command
/// carries on where it stopped.
#[derive(clap::Args)]
pub struct Rollout {
    /// provider/model, or a short name from chessbench.toml
    model: String,
    /// Play until there are this many games in all. Unlike in `compete`, these are not more games
    #[arg(long, visible_alias = "until-games", value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=2000))]
    games: u32,
    /// Stockfish's depth
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=60))]
    depth: u32,
    /// Draw a game at this length, its opening of 8 plies included
    #[arg(long, value_name = "N", default_value_t = brief::LIMITS.max_plies, value_parser = value_parser!(u32).range(10..=2000))]
    max_plies: u32,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn rollout(context: &Context, args: Rollout) -> anyhow::Result<()> {
    let Rollout { model, games, depth, max_plies, target } = args;
    let plan = RolloutPlan { target: target.options(model), depth, games, max_plies };
    let results = puzzles::roll_out(&plan, &context.home, &context.config()?, calls(1, false))?;
    context.show(&results, words::rollouts(&results))
}

/// Options that show the calls in a spinner, which is cleared when they are dropped.
fn calls(concurrency: usize, continue_on_error: bool) -> CallOptions {
    let bar = bars::spinner();
    let progress = Box::new(move |progress| bar.set_message(words::progress(progress)));
    CallOptions { concurrency, continue_on_error, progress, stop: interrupt::flag() }
}
