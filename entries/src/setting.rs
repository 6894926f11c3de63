//! What a run was started with, and keeps for as long as it lasts.

use brief::Edition;
use models::ModelSpec;
use records::{Digest, run::RunRecord};

/// Something that cannot change when a run is resumed. Its server, its key and its limit on cost can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Setting {
    Model,
    Protocol,
    Effort,
    Temperature,
    MaxOutputTokens,
    Backend,
    Edition,
    MaxTurns,
    Recording,
    Name,
    #[strum(to_string = "version of the brief")]
    Brief,
}

/// The first setting in which `spec` differs from what `run` was started with.
pub(crate) fn difference(spec: &ModelSpec, run: &RunRecord) -> Option<Setting> {
    let (asked, had) = (spec.identity(), &run.model);
    let differences = [
        (Setting::Model, asked.name != had.name),
        (Setting::Protocol, asked.protocol != had.protocol),
        (Setting::Effort, asked.effort != had.effort),
        (Setting::Temperature, asked.temperature != had.temperature),
        (Setting::MaxOutputTokens, asked.max_output_tokens != had.max_output_tokens),
        (Setting::Backend, asked.backend != had.backend),
        (Setting::Edition, asked.edition != had.edition),
        (
            Setting::MaxTurns,
            spec.max_turns.unwrap_or(Edition::named(had.edition).turns) != run.max_turns,
        ),
        (Setting::Recording, spec.recording.as_ref().map(Digest::of) != run.recording),
        (Setting::Name, spec.name.as_ref().is_some_and(|name| *name != run.entrant)),
        (Setting::Brief, has_other_brief(run)),
    ];
    differences.into_iter().find_map(|(setting, differs)| differs.then_some(setting))
}

/// Whether the model of `run` was shown anything other than its edition shows today.
pub(crate) fn has_other_brief(run: &RunRecord) -> bool {
    run.brief_hash != Edition::named(run.model.edition).hash(run.model.backend)
}
