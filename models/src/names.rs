//! What a model with its parameters is called on a board.

use records::{EditionName, EngineName, run::Model};

/// Such as `anthropic-claude-opus-4-7-high`. Parameters that are left to the provider add nothing.
pub(crate) fn default_name(model: &Model) -> EngineName {
    let parts = [
        Some(model.name.trim_start_matches("replay/").to_owned()),
        model.protocol.clone(),
        model.effort.clone(),
        model.temperature.map(|temperature| format!("t{temperature}")),
        model.max_output_tokens.map(|tokens| format!("max{tokens}")),
        (!model.backend.is_native()).then(|| model.backend.to_string()),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
    let name = EngineName::from_words(&text, "._", EngineName::MAX_PART_BYTES);
    in_edition(name.unwrap_or("replay".into()), model.edition)
}

/// `name` with its edition's suffix, unless it has that already.
pub(crate) fn in_edition(name: EngineName, edition: EditionName) -> EngineName {
    let suffix = edition.suffix();
    if name.ends_with(&suffix) { name } else { format!("{name}{suffix}").into() }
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
            assert_eq!(&*name, expected);
            EngineName::check(&name).unwrap();
        }
    }
}
