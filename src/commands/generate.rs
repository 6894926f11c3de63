//! `chessbench generate`, which `bench` and `demo` begin with.

use std::{path::PathBuf, process::ExitCode, slice};

use anyhow::bail;
use records::{
    Backend,
    run::{RunRecord, Standing, Status},
};

use crate::{
    config::Config,
    context::{Context, Usage},
    generation::{self, Choices, Done, Request, Want, matches::Library},
    output,
};

/// Have a model write a chess engine, and register it
///
/// A model's first standard run is its entry, and later ones are samples. If the model has a run
/// that was stopped, this resumes it. The exit status is 1 if no engine is left.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chessbench generate anthropic/claude-opus-4-7 --effort high
  chessbench generate openrouter/qwen/qwen3-coder --max-cost 5 --samples 3
  chessbench generate local/my-model --base-url http://localhost:8080/v1
  chessbench generate replay/mailbox
  chessbench generate replay/again --recording runs/mailbox-run1/transcript.jsonl
  chessbench generate --resume anthropic-claude-opus-4-7-high-run1")]
pub struct Args {
    /// provider/model, or a short name from chessbench.toml
    #[arg(id = "MODEL", required_unless_present_any = ["model", "resume", "redo"])]
    model: Option<String>,
    #[command(flatten)]
    options: Options,
}

// Every flag of `generate`. A doc comment here would become the help of each command that has them.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "generate_options")]
pub struct Options {
    #[command(flatten)]
    pub choices: Choices,
    /// Have this many runs of each model in all: keep or resume those it has, and start the rest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    pub samples: Option<u8>,
    /// The run's id. If the model has a run with this id, that one is kept or resumed
    #[arg(long, value_name = "ID", conflicts_with_all = ["samples", "resume"])]
    pub run_id: Option<String>,
    /// Carry on a stopped run from its last finished turn
    #[arg(long, value_name = "RUN", conflicts_with = "samples")]
    pub resume: Option<String>,
    /// Start afresh in the place of a run that a fault of ours or the vendor's cut short
    #[arg(long, value_name = "RUN", conflicts_with_all = ["samples", "resume", "run_id"])]
    pub redo: Option<String>,
    /// Engine sources, a file or a folder, to look for in the model's code (repeatable)
    #[arg(long, value_name = "PATH")]
    pub compare_with: Vec<PathBuf>,
}

/// What to do about a model that has runs already, unless `--samples` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Resume its stopped run, or else start another.
    OneMore,
    /// Keep or resume its first run, so that repeating a command pays for nothing twice.
    Bench,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mode = if args.options.samples.is_some() { Mode::Bench } else { Mode::OneMore };
    let runs = generate(context, args.model.as_slice(), &args.options, mode)?;
    match (context.json, mode) {
        (true, Mode::OneMore) => output::json(&runs[0])?,
        (true, Mode::Bench) => output::json(&runs)?,
        (false, _) => output::say(report::figures::table(&runs))?,
    }
    Ok(exit_status(&runs))
}

pub fn exit_status(runs: &[RunRecord]) -> ExitCode {
    if runs.iter().all(|run| run.engine.is_some()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// What the engines of [`generate`] would be built for, which must be the same for all.
pub fn backend(context: &Context, models: &[String], options: &Options) -> anyhow::Result<Backend> {
    let config = Config::load(&context.home)?;
    let (requests, _) = options.requests(context, models, &config, Mode::Bench)?;
    if requests.iter().any(|request| request.backend != requests[0].backend) {
        bail!(Usage("these models have different back ends; choose one with --backend".into()));
    }
    Ok(requests[0].backend)
}

/// The runs that [`generate`] would return for `bench`. Nothing is changed, and no key is needed.
pub fn foresee(
    context: &Context,
    models: &[String],
    options: &Options,
) -> anyhow::Result<Vec<generation::Foreseen>> {
    let config = Config::load(&context.home)?;
    let (requests, want) = options.requests(context, models, &config, Mode::Bench)?;
    Library::read(&options.compare_with, &config)?;
    generation::foresee(context, &requests, &want)
}

/// Runs the models at the same time, registers their engines, and returns each run that was asked
/// for. `models` may be empty if the options have `--model`, `--resume` or `--redo`.
///
/// Only stderr is written to. An error means that nothing was spent. A run that fails is returned
/// with its status, after the user has been told what to do about it.
pub fn generate(
    context: &Context,
    models: &[String],
    options: &Options,
    mode: Mode,
) -> anyhow::Result<Vec<RunRecord>> {
    let config = Config::load(&context.home)?;
    let (requests, want) = options.requests(context, models, &config, mode)?;
    let library = Library::read(&options.compare_with, &config)?;
    let done = generation::carry_out(context, &requests, &want)?;
    done.iter().filter_map(advice).for_each(output::note);
    if let Err(error) = flag_matches(context, library, &done) {
        output::note(format_args!("warning: the sources were not compared: {error:#}"));
    }
    Ok(done.into_iter().map(|done| done.run).collect())
}

impl Options {
    fn requests(
        &self,
        context: &Context,
        models: &[String],
        config: &Config,
        mode: Mode,
    ) -> anyhow::Result<(Vec<Request>, Want)> {
        let models = self.models(models)?;
        if let Some(id) = self.earlier_run() {
            let store = context.store_to_read()?;
            let run = generation::find(&store, id)?;
            let recording = generation::folder(&store, &run.id).recording_path();
            let typed = models.first().map(String::as_str);
            let request = Request::resuming(&run, &recording, typed, &self.choices, config)?;
            let want = if self.redo.is_some() { Want::Redo } else { Want::Resume };
            return Ok((vec![request], want(run.id)));
        }
        let want = match (&self.run_id, self.samples, mode) {
            (Some(id), ..) => Want::Named(id.clone()),
            (None, None, Mode::OneMore) => Want::OneMore,
            (None, samples, _) => Want::InAll(samples.unwrap_or(1).into()),
        };
        let requests = models.iter().map(|model| Request::new(model, &self.choices, config));
        Ok((requests.collect::<Result<_, _>>()?, want))
    }

    /// The run whose model and parameters are to be used.
    fn earlier_run(&self) -> Option<&str> {
        self.resume.as_deref().or(self.redo.as_deref())
    }

    /// The models' full names, whichever way they were given.
    fn models(&self, arguments: &[String]) -> anyhow::Result<Vec<String>> {
        let Choices { model, name, .. } = &self.choices;
        let names = model.as_ref().map_or(arguments, slice::from_ref);
        let problem = if model.is_some() && !arguments.is_empty() {
            "name the model either as an argument or with --model, not both"
        } else if names.is_empty() && self.earlier_run().is_none() {
            "name a model, as in deepseek/deepseek-chat"
        } else if names.len() > 1 && (name.is_some() || self.earlier_run().is_some()) {
            "--name, --resume and --redo are for one model at a time"
        } else {
            return Ok(names.iter().map(|name| self.choices.model_name(name)).collect());
        };
        bail!(Usage(problem.to_owned()))
    }
}

/// What the user should know about a run, and do next.
fn advice(Done { run, driven }: &Done) -> Option<String> {
    let RunRecord { id, status, .. } = run;
    let why = run.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    let advice = match status {
        Status::Running => "another process is driving it".to_owned(),
        _ if !status.is_over() => {
            let limit = if *status == Status::CostLimit { " --max-cost USD" } else { "" };
            let mistyped = match (status, run.spent.turns) {
                (Status::VendorFault, 0) => {
                    "If a name or a flag was wrong, give the command anew. "
                }
                _ => "",
            };
            format!(
                "stopped ({status}){why}\nThis does not count against the model. {mistyped}\
                 To carry on, run: chessbench generate --resume '{id}'{limit}"
            )
        }
        _ if run.engine.is_none() => format!(
            "left no engine ({status}){why}\nTo see why: chessbench run show '{id}' --transcript"
        ),
        _ if !driven => "it is over already, and is kept".to_owned(),
        _ if run.standing != Standing::Entry => format!(
            "this run is not the entry of `{}` ({}), so its engine plays only when named",
            run.entrant, run.standing
        ),
        _ => return None,
    };
    Some(format!("{id}: {advice}"))
}

fn flag_matches(context: &Context, library: Library, done: &[Done]) -> anyhow::Result<()> {
    let over: Vec<_> =
        done.iter().map(|done| &done.run).filter(|run| run.status.is_over()).collect();
    if over.is_empty() {
        return Ok(());
    }
    let library = library.with_runs(&context.store_to_read()?)?;
    for run in over {
        if let Some(found) = library.matches(run).first().filter(|found| found.flagged) {
            output::note(format_args!(
                "{}: warning: {:.0}% of its source matches {}. The run stands; \
                 for more, run: chessbench run similarity '{0}'",
                run.id,
                100.0 * found.share,
                found.with
            ));
        }
    }
    Ok(())
}
