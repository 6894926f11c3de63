use std::process::ExitCode;

use entries::RunSelection;

use crate::{
    context::Context,
    generation::{self, RunFlags},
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
    flags: RunFlags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (batch, corpus) =
        args.flags.batch(context, args.model.as_slice(), RunSelection::OneMore)?;
    let runs = generation::drive(context, &batch, corpus)?;
    match args.flags.samples {
        None => context.show(&runs[0], report::figures::table(&runs))?,
        Some(_) => context.show(&runs, report::figures::table(&runs))?,
    }
    Ok(generation::exit_status(&runs))
}
