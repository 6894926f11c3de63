//! What the puzzle commands that ask a model share.

use std::path::Path;

use indicatif::ProgressBar;
use puzzles::{Ledger, Prompt, Pulse};
use records::Digest;

use crate::{config::Config, context::Context, generation::Request, interrupt, model::ModelFlags};

// A doc comment here would become the help of each command that has these flags.
#[derive(Clone, clap::Args)]
pub struct Asking {
    /// Use the prompt of this run, or of this compiled.json, in place of the baseline
    #[arg(long, value_name = "RUN|FILE")]
    prompt: Option<String>,
    /// Send no temperature, for a model that takes none. Otherwise it is 0 unless given
    #[arg(long, conflicts_with = "temperature")]
    no_temperature: bool,
    #[command(flatten)]
    pub flags: ModelFlags,
}

impl Asking {
    /// The model that is tested, and its label.
    pub fn target(&self, typed: &str, config: &Config) -> anyhow::Result<(Request, String)> {
        let request = self.flags.request(typed, config)?;
        let label = request.label()?;
        Ok((self.at(request, 0.0), label))
    }

    /// The model at this temperature, unless it has one of its own or is to be sent none.
    pub fn at(&self, mut request: Request, temperature: f64) -> Request {
        let settings = &mut request.settings;
        settings.temperature =
            settings.temperature.or(Some(temperature)).filter(|_| !self.no_temperature);
        request
    }

    /// The prompt that is given, and a name that no other prompt has.
    pub fn prompt(&self, context: &Context) -> anyhow::Result<Option<(Prompt, String)>> {
        let Some(name) = &self.prompt else { return Ok(None) };
        if !name.contains('/') && !Path::new(name).is_file() {
            let run = Ledger::open_to_read(&context.store_to_read()?)?.run(name)?;
            return Ok(Some((run.prompt, run.name)));
        }
        let prompt = Prompt::open(Path::new(name))?;
        let file = Path::new(name).file_name().unwrap_or_default().display();
        let source = format!("{file} ({:.6})", Digest::of(store::to_json(&prompt)));
        Ok(Some((prompt, source)))
    }
}

/// Shows how far a run has got, and says whether to go on.
pub fn follow(bar: &ProgressBar, Pulse { phase, calls, cost_usd, .. }: Pulse) -> bool {
    if !bar.is_hidden() {
        let cost = Some(cost_usd).filter(|&cost| cost > 0.0).map(|cost| format!(", ${cost:.4}"));
        bar.set_message(format!(
            "{}: {calls} calls{}",
            phase.to_string().replace('_', " "),
            cost.unwrap_or_default()
        ));
    }
    !interrupt::requested()
}
