//! What a model with its parameters is called on a board.

use records::run::Model;

/// Short enough that an entrant's name and a run's id together still make a name.
const MAX_NAME_BYTES: usize = 90;

/// Why a name that the user chose cannot be used.
#[derive(Debug)]
pub enum NameError {
    TooLong,
    /// It could not name a folder or an engine.
    Invalid(store::Error),
}

impl NameError {
    /// The problem in words. `subject` says where the name was given.
    pub fn about(&self, subject: &str) -> String {
        match self {
            NameError::TooLong => format!("{subject} may be at most {MAX_NAME_BYTES} bytes long"),
            NameError::Invalid(error) => format!("{subject}: {error}"),
        }
    }
}

/// Checks a name that the user chose for an entrant or a run.
pub fn check_name(name: &str) -> Result<(), NameError> {
    if name.len() > MAX_NAME_BYTES {
        return Err(NameError::TooLong);
    }
    store::check_name(name).map_err(NameError::Invalid)
}

/// Such as `anthropic-claude-opus-4-7-high`. Parameters that are left to the provider add nothing.
pub(crate) fn default_name(model: &Model) -> String {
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
