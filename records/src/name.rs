use std::{
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
};

use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// The name of an engine, or of the entrant that builds it.
///
/// Names that differ only in the case of ASCII letters, or in Unicode normal form, are equal. Any text
/// converts to one, since an unknown name is an error only when it is looked up or registered.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EngineName(String);

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("may be at most {} bytes long", EngineName::MAX_PART_BYTES)]
    LongPart,
    #[error("`{name}` cannot be used as a name: {reason}")]
    Invalid { name: String, reason: &'static str },
}

impl NameError {
    /// The problem in words. `subject` says where the name was given.
    pub fn about(&self, subject: &str) -> String {
        format!("{subject}{} {self}", if let NameError::LongPart = self { "" } else { ":" })
    }
}

impl EngineName {
    /// Short enough that an entrant's name and a run's id together still make a name.
    pub const MAX_PART_BYTES: usize = 90;

    /// Checks that `name` can name an engine or a run: it must be safe as a folder's name, on a
    /// command line and in a comma-separated list.
    pub fn check(name: &str) -> Result<(), NameError> {
        let reason = if name.is_empty() || name.len() > 200 {
            "it must be 1 to 200 bytes long"
        } else if !name.starts_with(char::is_alphanumeric) {
            "it must begin with a letter or a digit"
        } else if name.ends_with(' ') {
            "it must not end in a space"
        } else if !name.chars().all(|c| is_of_word(c) || " -_.+@#:~()".contains(c)) {
            "it may hold only letters, digits, spaces and - _ . + @ # : ~ ( )"
        } else {
            return Ok(());
        };
        Err(NameError::Invalid { name: name.to_owned(), reason })
    }

    /// Checks an entrant's name or a run's id, which may become part of a longer name.
    pub fn check_part(name: &str) -> Result<(), NameError> {
        if name.len() > Self::MAX_PART_BYTES { Err(NameError::LongPart) } else { Self::check(name) }
    }

    /// The words of `text` joined by hyphens, if it has any. Words may hold the characters of `marks`.
    pub fn from_words(text: &str, marks: &str, max_bytes: usize) -> Option<EngineName> {
        let words = text.split(|c: char| !is_of_word(c) && !marks.contains(c));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name = &name[name.find(char::is_alphanumeric)?..];
        Some(name[..name.floor_char_boundary(max_bytes)].into())
    }

    /// The name without any number that [`numbered`](Self::numbered) has given it.
    pub fn without_number(&self) -> &str {
        let mut name = &*self.0;
        while let Some((stem, _)) =
            name.rsplit_once('~').filter(|(_, it)| it.parse::<u32>().is_ok())
        {
            name = stem;
        }
        name
    }

    /// This name and then `NAME~2`, `NAME~3` and so on, to try in turn until one is free.
    pub fn numbered(&self) -> impl Iterator<Item = EngineName> {
        [self.clone()].into_iter().chain((2..).map(move |number| format!("{self}~{number}").into()))
    }
}

impl<T: Into<String>> From<T> for EngineName {
    fn from(text: T) -> EngineName {
        EngineName(text.into())
    }
}

impl Deref for EngineName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A name can be compared with another, with a `String` and with a `&str`.
impl<T: Deref<Target = str>> PartialEq<T> for EngineName {
    fn eq(&self, other: &T) -> bool {
        self.0.eq_ignore_ascii_case(other)
            || !(self.0.is_ascii() && other.is_ascii()) && folded(&self.0).eq(folded(other))
    }
}

impl Hash for EngineName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        folded(&self.0).collect::<String>().hash(state);
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.nfc().map(|c| c.to_ascii_lowercase())
}

fn is_of_word(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_the_case_of_ascii_letters_is_ignored() {
        let names = ["Toga", "tOGA", "Élan", "élan"].map(EngineName::from);
        assert_eq!(names[0], "toga");
        assert_eq!(HashSet::from(names).len(), 3);
    }

    #[test]
    fn a_decomposed_name_is_the_same_name() {
        let names = ["Érable", "E\u{301}rable"].map(EngineName::from);
        assert!(names.iter().all(|name| EngineName::check(name).is_ok()));
        assert_eq!(HashSet::from(names).len(), 1);
    }

    #[test]
    fn any_stored_text_is_read_and_written_back_as_it_was() {
        let json = r#""../Model/=Absent""#;
        let name: EngineName = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&name).unwrap(), json);
    }

    #[test]
    fn numbers_begin_at_two() {
        assert_eq!(Vec::from_iter(EngineName::from("m").numbered().take(3)), ["m", "m~2", "m~3"]);
    }

    #[test]
    fn an_error_says_where_the_name_was_given() {
        let about = |name: &str| EngineName::check_part(name).unwrap_err().about("--name");
        assert_eq!(about(&"m".repeat(91)), "--name may be at most 90 bytes long");
        assert_eq!(
            about("m "),
            "--name: `m ` cannot be used as a name: it must not end in a space"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_with_a_letter_or_a_digit_gives_a_name(text in ".{0,200}") {
            let name = EngineName::from_words(&text, "._+@", EngineName::MAX_PART_BYTES);
            prop_assert_eq!(name.is_some(), text.contains(char::is_alphanumeric));
            prop_assert!(name.is_none_or(|name| EngineName::check_part(&name).is_ok()));
        }
    }
}
