//! What entrants and their engines are called.

use anyhow::bail;
use records::run::{Model, RunRecord, Standing};

use crate::context::Usage;

/// Short enough that an entrant's name and a run's id together still make a name.
const MAX_NAME_BYTES: usize = 90;

/// Checks a name that was given with `flag`.
pub(super) fn check(flag: &str, name: &str) -> anyhow::Result<()> {
    if name.len() > MAX_NAME_BYTES {
        bail!(Usage(format!("{flag} may be at most {MAX_NAME_BYTES} bytes long")));
    }
    store::check_name(name).map_err(|error| Usage(format!("{flag}: {error}")).into())
}

/// Such as `anthropic-claude-opus-4-7-high`. Parameters that are left to the provider add nothing.
pub(super) fn default_name(model: &Model) -> String {
    let parts = [
        Some(model.name.trim_start_matches("replay/").to_owned()),
        model.protocol.clone(),
        model.effort.clone(),
        model.temperature.map(|temperature| format!("t{temperature}")),
        model.max_output_tokens.map(|tokens| format!("max{tokens}")),
        (!model.backend.is_native()).then(|| model.backend.to_string()),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match name.trim_start_matches(|c: char| !c.is_alphanumeric()) {
        "" => "replay".to_owned(),
        name => name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned(),
    }
}

/// The name of a run's engine, then others in case a user has given that one away meanwhile.
pub(super) fn engine_names(run: &RunRecord) -> impl Iterator<Item = String> {
    let name = match run.standing {
        Standing::Entry => run.entrant.clone(),
        _ if run.id.starts_with(&format!("{}-", run.entrant)) => run.id.clone(),
        _ => format!("{}-{}", run.entrant, run.id),
    };
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}~{number}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_model_has_a_default_name_that_an_engine_can_have() {
        let long = format!("x/{}", "é".repeat(200));
        for (model, expected) in [
            ("anthropic/claude-opus-4-7", "anthropic-claude-opus-4-7"),
            ("openrouter/qwen/qwen3.5:free", "openrouter-qwen-qwen3.5-free"),
            ("replay/lanternfish", "lanternfish"),
            ("replay/../=a, b\x1b", "a-b"),
            ("replay/..", "replay"),
            (&long, &format!("x-{}", "é".repeat(44))),
        ] {
            let name = default_name(&Model { name: model.to_owned(), ..Model::default() });
            assert_eq!(name, expected);
            store::check_name(&name).unwrap();
        }
    }
}
