//! The reasons for which the loop stops.

use crate::{Ending, Exhausted, JournalError};

/// An ending, and a line on its cause.
pub(super) struct Halt(pub Ending, pub Option<String>);

impl From<JournalError> for Halt {
    fn from(error: JournalError) -> Halt {
        Halt(Ending::OurFault, Some(format!("cannot write the transcript: {error}")))
    }
}

impl From<Exhausted> for Halt {
    fn from(limit: Exhausted) -> Halt {
        let advice = match limit {
            Exhausted::Turns => return Halt(Ending::OutOfTurns, None),
            Exhausted::Cost { .. } => "resume with a higher one",
            Exhausted::UnknownCost => "resume without it",
        };
        Halt(Ending::CostLimit, Some(format!("{limit}; {advice}")))
    }
}
