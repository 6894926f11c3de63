//! The flags that say which runs to make.

use std::{num::NonZeroUsize, path::PathBuf, slice};

use anyhow::bail;
use entries::{Batch, BatchLimits, Corpus, RunSelection};
use models::{CostLimit, ModelOptions};
use records::{Backend, EditionName};

use super::advice::explain;
use crate::{
    context::{Context, Usage},
    model::ModelFlags,
};

// A doc comment here would become the help of each command that has these flags.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunFlags {
    /// The provider, if the model is named without one
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The model, as the provider names it
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The brief: in the sparring edition a model can run its engine and have it play [default: standard]
    #[arg(long, value_parser = crate::flags::named::<EditionName>(), ignore_case = true)]
    edition: Option<EditionName>,
    /// The budget of turns. With any but the edition's own, the run is never the entry
    #[arg(long, value_name = "N")]
    max_turns: Option<u32>,
    /// Build for native code, or for WebAssembly, whose games repeat exactly [default: native]
    #[arg(long, value_parser = crate::flags::named::<Backend>(), ignore_case = true)]
    backend: Option<Backend>,
    /// The recorded turns that replay/NAME plays: a sample or any run's transcript
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Have this many runs of each model in all: keep or resume those it has, and start the rest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    pub samples: Option<u8>,
    /// The run's id. If the model has a run with this id, that one is kept or resumed
    #[arg(long, value_name = "ID", conflicts_with_all = ["samples", "resume"])]
    run_id: Option<String>,
    /// Carry on a stopped run from its last finished turn
    #[arg(long, value_name = "RUN", conflicts_with = "samples")]
    resume: Option<String>,
    /// Start afresh in the place of a run that a fault of ours or the vendor's cut short
    #[arg(long, value_name = "RUN", conflicts_with_all = ["samples", "resume", "run_id"])]
    redo: Option<String>,
    /// Stop, resumably, once all of this command's runs have cost this many dollars together, counting
    /// what they cost before
    #[arg(long, value_name = "USD")]
    max_total_cost: Option<CostLimit>,
    /// Drive at most this many runs at once [default: all]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    /// Engine sources, a file or a folder, to look for in the model's code (repeatable)
    #[arg(long, value_name = "PATH")]
    compare_with: Vec<PathBuf>,
    #[command(flatten)]
    model_flags: ModelFlags,
}

impl RunFlags {
    /// The runs that are asked for, and the code to compare them with. `arguments` name the models,
    /// and `otherwise` selects their runs if no flag does.
    pub fn batch(
        &self,
        context: &Context,
        arguments: &[String],
        otherwise: RunSelection,
    ) -> anyhow::Result<(Batch, Corpus)> {
        let config = context.config()?;
        let options = ModelOptions {
            provider: self.provider.clone(),
            model: self.model.clone(),
            max_turns: self.max_turns,
            backend: self.backend,
            edition: self.edition,
            recording: self.recording.clone(),
            ..self.model_flags.options()
        };
        let earlier_run = (self.resume.clone().map(RunSelection::Resume))
            .or(self.redo.clone().map(RunSelection::Redo));
        let names = self.model.as_ref().map_or(arguments, slice::from_ref);
        if self.model.is_some() && !arguments.is_empty() {
            bail!(Usage("name the model either as an argument or with --model, not both".into()));
        } else if names.len() > 1 && (options.name.is_some() || earlier_run.is_some()) {
            bail!(Usage("--name, --resume and --redo are for one model at a time".into()));
        }
        let names: Vec<_> = names.iter().map(|name| options.model_name(name)).collect();
        let selection = (earlier_run.or(self.run_id.clone().map(RunSelection::WithId)))
            .or(self.samples.map(|count| RunSelection::Total(count.into())))
            .unwrap_or(otherwise);
        let batch = Batch::new(&config, &names, &options, selection, &Context::warn);
        let mut batch = batch.map_err(explain)?;
        let max_total_cost = self.max_total_cost.and_then(CostLimit::dollars);
        batch.limits = BatchLimits { max_total_cost, parallel: self.parallel };
        Ok((batch, Corpus::read(&self.compare_with, &config, Context::warn)?))
    }
}
