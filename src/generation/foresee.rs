//! What a command would do about runs, without doing it.

use llm::Price;
use records::run::RunRecord;

use super::{
    Request, Want,
    plan::{Action, Plan},
};
use crate::{context::Context, output};

/// A run that a command would keep, resume or start.
pub struct Foreseen {
    pub run: RunRecord,
    /// Whether the model would be asked anything.
    pub driven: bool,
    pub price: Option<Price>,
    pub max_cost: Option<f64>,
}

/// Warns of each run that could not begin, as for want of its key.
pub fn foresee(
    context: &Context,
    requests: &[Request],
    want: &Want,
) -> anyhow::Result<Vec<Foreseen>> {
    let store = context.store_to_read()?;
    let steps = Plan::new(&store, requests, want)?.steps;
    for step in steps.iter().filter(|step| step.action != Action::Keep) {
        if let Err(error) = step.request.check(&step.run, &context.home) {
            output::note(format_args!("warning: {} could not begin: {error:#}", step.run.id));
        }
    }
    let foreseen = steps.into_iter().map(|step| Foreseen {
        driven: step.action != Action::Keep,
        price: step.request.price.map(|price| price.for_model(&step.request.settings)),
        max_cost: step.request.max_cost(&step.run),
        run: step.run,
    });
    Ok(foreseen.collect())
}
