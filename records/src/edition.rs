use serde::{Deserialize, Serialize};

/// Which brief a model is given. Each edition has its own entries and its own board.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum EditionName {
    /// The model never sees its engine run.
    #[default]
    Standard,
    /// The model can run its engine, and have it play.
    Sparring,
}

impl EditionName {
    pub const ALL: [EditionName; 2] = [EditionName::Standard, EditionName::Sparring];

    pub fn is_standard(&self) -> bool {
        *self == EditionName::Standard
    }

    /// What the names of its entrants end in, so that a model can be entered in every edition.
    pub fn suffix(self) -> String {
        if self.is_standard() { String::new() } else { format!("-{self}") }
    }
}
