//! Names as parts of addresses.

use records::{Digest, Pool, TimeControl};

/// A pool, and perhaps one of its controls.
pub(crate) type Scope = (Pool, Option<TimeControl>);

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

pub(crate) fn board_slug((pool, control): &Scope) -> String {
    let control =
        control.map(|control| format!("--{}", control.to_string().replace([':', '+'], "-")));
    slug(&pool.to_string()) + &control.unwrap_or_default()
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
