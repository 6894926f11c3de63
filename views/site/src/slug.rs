//! Names as parts of addresses.

use records::{Digest, EditionName, Pool, TimeControl};

/// What one board shows: a pool's games, perhaps at one control only, and one edition's entries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub pool: Pool,
    pub edition: EditionName,
    pub control: Option<TimeControl>,
}

impl Scope {
    /// The standard edition, at every control.
    pub fn of(pool: Pool) -> Scope {
        Scope { pool, edition: EditionName::Standard, control: None }
    }

    pub fn slug(&self) -> String {
        let edition = Some(self.edition).filter(|it| !it.is_standard()).map(|it| it.to_string());
        let control = self.control.map(|control| control.to_string().replace([':', '+'], "-"));
        [slug(&self.pool.to_string())]
            .into_iter()
            .chain(edition)
            .chain(control)
            .collect::<Vec<_>>()
            .join("--")
    }
}

/// A name as part of a file's name, on any file system and in any address. Where that loses
/// anything, a hash keeps it apart from other names.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    match format!("{:.80}", words.join("-").to_lowercase().trim_start_matches('.')) {
        plain if plain == name => plain,
        plain => format!("{plain}_{:.8}", Digest::of(name)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn different_names_get_different_plain_slugs(a in "[aA.é/_ -]{1,4}", b in "[aA.é/_ -]{1,4}") {
            prop_assert_eq!(slug(&a) == slug(&b), a == b);
            prop_assert!(slug(&a).chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-' | '_')));
            prop_assert!(!slug(&a).starts_with('.') && !slug(&a).contains("--"));
        }
    }
}
