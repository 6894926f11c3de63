//! `chessbench puzzles eval`.

use std::{fmt::Display, num::NonZeroUsize, path::PathBuf};

use anyhow::{Context as _, bail};
use clap::{Parser, builder::PossibleValuesParser, value_parser};
use puzzles::{Experiment, Forecast, Ledger, Models, Optimizer, Run, Set, Terms};
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantNames;

use super::{
    asking::{self, Asking},
    flag_file, reports,
};
use crate::{
    bars,
    commands::{Cli, Command},
    config::Config,
    context::{Context, Usage},
    generation::Request,
    model, output,
};

/// Ask a model each position of a test set, after optimizing its prompt if you wish
///
/// Every answer is stored as it comes. Repeating the command carries on where it stopped, and pays for
/// nothing twice.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  chessbench puzzles eval openrouter/openai/gpt-4o-mini --limit 20
  chessbench puzzles eval my-model --optimizer mipro_v2 --set auto=light --meta-model gemini/gemini-3.5-flash --dry-run
  chessbench puzzles eval other-model --prompt my-model-gepa-42-1a2b3c
  chessbench puzzles eval openrouter/typesafe/jev-1.13 --protocol decisions
  chessbench puzzles eval --config run.toml"
)]
pub struct Args {
    /// provider/model, or a short name from chessbench.toml
    #[arg(value_name = "MODEL", required_unless_present = "config")]
    model: Option<String>,
    /// The model that the file of --config names.
    #[arg(long, hide = true)]
    default_model: Option<String>,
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
    asking: Asking,
}

impl Args {
    /// These arguments with those of their file before them, so that the command line has the last word.
    fn with_file(self) -> anyhow::Result<Args> {
        let Some(path) = &self.config else { return Ok(self) };
        let mut all: Vec<_> = std::env::args_os().collect();
        // Before the name of the command there can be no value but that of --home.
        let eval = all.windows(2).position(|two| two[0] != "--home" && two[1] == "eval");
        let after = eval.context("the command line cannot be read again")? + 2;
        let flags = <Args as clap::Args>::augment_args(clap::Command::new("eval"));
        all.splice(after..after, flag_file::arguments(path, &flags)?);
        match Cli::try_parse_from(all).map(|cli| cli.command) {
            Ok(Command::Puzzles(super::Args { command: super::Command::Eval(args) })) => Ok(*args),
            Ok(_) => unreachable!("it is the same command"),
            Err(error) => {
                let words = error.to_string();
                bail!(Usage(format!(
                    "{}: {}",
                    path.display(),
                    words.lines().next().unwrap_or_default().trim_start_matches("error: ")
                )))
            }
        }
    }

    fn optimizer(&self) -> anyhow::Result<Option<Optimizer>> {
        let Some(method) = &self.optimizer else {
            anyhow::ensure!(self.settings.is_empty(), Usage("--set needs an --optimizer".into()));
            if self.train.is_some() || self.meta_model.is_some() {
                output::note("warning: without --optimizer, no training set or meta-model is used");
            }
            return Ok(None);
        };
        let from = self.config.as_ref().map(|file| format!(" (or [set] in {})", file.display()));
        let mut settings = json!({"method": method.to_lowercase()});
        for setting in &self.settings {
            let refuse = |why: &dyn Display| {
                Usage(format!("--set {setting:.80}{}: {why}", from.as_deref().unwrap_or_default()))
            };
            let (name, value) =
                setting.split_once('=').ok_or_else(|| refuse(&"write NAME=VALUE"))?;
            let (name, value) = (name.trim().to_lowercase(), value.trim().to_lowercase());
            anyhow::ensure!(name != "method", refuse(&"--optimizer chooses the method"));
            settings[name.replace('-', "_")] = value.parse().unwrap_or(Value::from(value));
            // Each is tried as it is added, so that the message names the one at fault.
            Optimizer::deserialize(&settings).map_err(|error| refuse(&error))?;
        }
        Ok(Some(Optimizer::deserialize(&settings)?))
    }

    /// The paper's meta-model is at temperature 1, with 8,192 tokens.
    fn meta(&self, typed: &str, target: &Request, config: &Config) -> anyhow::Result<Request> {
        let mut meta = self.asking.flags.companion(
            self.meta_model.as_deref().unwrap_or(typed),
            target,
            config,
        )?;
        if self.meta_model.is_none() {
            meta.settings.protocol = target.settings.protocol;
        }
        meta.settings.max_output_tokens.get_or_insert(8192);
        Ok(self.asking.at(meta, 1.0))
    }
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let args = args.with_file()?;
    let typed = args.model.as_ref().or(args.default_model.as_ref());
    let typed =
        typed.ok_or(Usage("name a model, on the command line or as `model` in the file".into()))?;
    let (config, optimizer) = (Config::load(&context.home)?, args.optimizer()?);
    let (target, label) = args.asking.target(typed, &config)?;
    let meta = optimizer
        .as_ref()
        .filter(|it| it.consults())
        .map(|_| args.meta(typed, &target, &config))
        .transpose()?;
    let test = args.test.as_deref().map_or_else(|| Ok(Set::mined_test()), Set::open)?;
    let train = args.train.as_deref().map_or_else(|| Ok(Set::mined_train()), Set::open)?;
    let mut experiment = Experiment::new(label, &test);
    experiment.limit = args.limit.map(NonZeroUsize::get);
    (experiment.optimizer, experiment.prompt) =
        (optimizer.map(|it| (it, &train)), args.asking.prompt(context)?);
    let mut seeds = args.seeds.clone();
    seeds.sort_unstable();
    seeds.dedup();

    // Whatever is wrong with any seed is said before the first is paid for.
    let (ledger, mut foreseen) = (Ledger::open_to_read(&context.store_to_read()?)?, Vec::new());
    for &seed in &seeds {
        experiment.seed = seed;
        let meta = meta.as_ref().map(|it| it.settings.identity());
        foreseen.push(puzzles::foresee(&ledger, &experiment, target.settings.identity(), meta)?);
    }
    if args.dry_run {
        return print_forecast(context, &foreseen);
    }

    let max_cost = target.cost_limit();
    let client = |request: &Request| model::client(context, request, max_cost);
    let models = Models::new(client(&target)?, meta.as_ref().map(client).transpose()?);
    let (store, mut runs) = (context.store()?, Vec::<Run>::new());
    for seed in seeds {
        let bar = bars::spinner();
        let follow = |pulse| asking::follow(&bar, pulse);
        let mut terms = Terms::new(&follow);
        terms.concurrency = args.concurrency.into();
        terms.continue_on_error = args.continue_on_error;
        terms.max_cost = max_cost;
        terms.spent_before = runs.iter().filter_map(Run::cost_usd).sum();
        experiment.seed = seed;
        let run = puzzles::evaluate(&store, &models, &experiment, &terms);
        bar.finish_and_clear();
        runs.push(run?);
    }
    print(context, &runs, &Ledger::open(&store)?)
}

fn print_forecast(context: &Context, seeds: &[Forecast]) -> anyhow::Result<()> {
    let sum = |of: fn(&Forecast) -> usize| {
        seeds.iter().map(|it| of(it) as u64).fold(0, u64::saturating_add)
    };
    let (evaluation, stored) = (sum(|it| it.evaluation), sum(|it| it.stored));
    let target = [sum(|it| it.compile.target.0), sum(|it| it.compile.target.1)];
    let target = target.map(|calls| calls.saturating_add(evaluation));
    let meta = [sum(|it| it.compile.meta.0), sum(|it| it.compile.meta.1)];
    if context.json {
        return Ok(output::json(
            &json!({"target_calls": target, "meta_calls": meta, "stored": stored, "seeds": seeds}),
        )?);
    }
    let words = |[least, most]: [u64; 2]| {
        if least == most { output::count(most, "call") } else { format!("{least} to {most} calls") }
    };
    let meta = if meta[1] > 0 {
        format!(", and {} to the meta-model", words(meta))
    } else {
        String::new()
    };
    let stored = if stored > 0 {
        format!(" At least {stored} are stored already, and cost nothing.")
    } else {
        String::new()
    };
    Ok(output::say(format_args!("It makes {} to the model{meta}.{stored}", words(target)))?)
}

/// With several seeds the two accuracies are their means.
fn print(context: &Context, runs: &[Run], ledger: &Ledger) -> anyhow::Result<()> {
    if !context.json {
        let texts = runs.iter().map(|run| reports::describe(run, ledger, runs.len() == 1));
        return Ok(output::say(texts.collect::<Vec<_>>().join("\n\n"))?);
    }
    let mean = |of: fn(&Run) -> Option<f64>| {
        runs.iter().map(of).sum::<Option<f64>>().map(|sum| sum / runs.len() as f64)
    };
    Ok(output::json(&json!({
        "position_accuracy": mean(|run| run.scores.positions.accuracy),
        "puzzle_accuracy": mean(|run| run.scores.puzzles.accuracy),
        "runs": runs.iter().map(Run::summary).collect::<Vec<_>>(),
    }))?)
}
