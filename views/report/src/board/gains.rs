//! What a model gains from sparring.

use records::{
    EditionName, EngineName,
    run::{CountsAs, Model, RunRecord},
};
use serde::Serialize;
use standings::{Estimate, Standings};

/// The difference between a model's entries in the two editions.
#[derive(Serialize)]
pub struct Gain {
    /// Its name in the standard edition.
    pub model: EngineName,
    pub standard: f64,
    pub sparring: f64,
    /// The interval covers the luck of both engines' games, and not that of the two runs.
    #[serde(flatten)]
    pub gain: Estimate,
}

impl Gain {
    /// One for each model whose two entries both have a finite rating.
    pub(super) fn all(runs: &[RunRecord], standings: &Standings) -> Vec<Gain> {
        let entries = |edition| {
            runs.iter()
                .filter(move |run| run.standing == CountsAs::Entry && run.model.edition == edition)
        };
        let rated = |run: &RunRecord| {
            let mut lines = standings.engines.iter().chain(&standings.unlisted);
            let Estimate { elo, low, high } =
                lines.find(|line| line.run.as_ref() == Some(&run.id))?.estimate;
            Some((elo?, elo? - low?, high? - elo?))
        };
        let gain = |after: &RunRecord| {
            let model = Model { edition: EditionName::Standard, ..after.model.clone() };
            // Checkpoints behind one address differ only in their names.
            let name = after.entrant.replacen(&after.model.edition.suffix(), "", 1);
            let mut alike = entries(EditionName::Standard).filter(|before| before.model == model);
            let before =
                alike.find(|before| stem(&before.entrant, &model) == stem(&name, &after.model))?;
            let ((standard, below_before, above_before), (sparring, below, above)) =
                (rated(before)?, rated(after)?);
            let elo = sparring - standard;
            let (low, high) = (elo - below.hypot(above_before), elo + above.hypot(below_before));
            let gain = Estimate { elo: Some(elo), low: Some(low), high: Some(high) };
            Some(Gain { model: before.entrant.clone(), standard, sparring, gain })
        };
        entries(EditionName::Sparring).filter_map(gain).collect()
    }

    pub(super) fn in_words(&self) -> String {
        let Gain { model, standard, sparring, gain } = self;
        let [elo, low, high] = [gain.elo, gain.low, gain.high].map(Option::unwrap_or_default);
        format!(
            "With sparring, {model} goes from {standard:.0} to {sparring:.0}: {elo:+.0} Elo \
             ({low:+.0} to {high:+.0}), from one run of each edition."
        )
    }
}

/// A name without the hash that a home may have added to keep it apart from another model's.
fn stem(name: &str, model: &Model) -> EngineName {
    name.strip_suffix(&*entries::with_fingerprint("", model)).unwrap_or(name).into()
}
