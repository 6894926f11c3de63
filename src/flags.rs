//! Flags and values that several commands take.

use std::{error::Error, str::FromStr};

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use records::{Backend, TimeControl};
use strum::VariantNames;

/// Reads one of an enum's names.
pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err: Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// Reads a control that a game can be played under.
pub fn playable(text: &str) -> anyhow::Result<TimeControl> {
    let control = text.parse()?;
    ensure!(control != TimeControl::Unknown, "only imported games have that control");
    Ok(control)
}

// A doc comment here would become the help of each command that has this flag.
#[derive(Clone, Copy, clap::Args)]
pub struct BackendFlag {
    /// Native code in real time, or WebAssembly in a virtual time that repeats exactly
    #[arg(long, default_value_t, value_parser = named::<Backend>(), ignore_case = true)]
    pub backend: Backend,
}
