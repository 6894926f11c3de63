//! Flags and values that several commands take.

use std::{error::Error, str::FromStr};

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use records::{Backend, EditionName, TimeControl};
use strum::VariantNames;

/// Reads one of an enum's names.
pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err: Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// Reads the half width of an interval.
pub fn precision(text: &str) -> Result<f64, &'static str> {
    let elo = text.trim_start_matches(['±', '+']).parse().ok();
    elo.filter(|elo| (1.0..=10_000.0).contains(elo)).ok_or("give Elo from 1 to 10000, such as 50")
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

#[derive(Clone, Copy, clap::Args)]
pub struct EditionFlag {
    /// The brief: in the sparring edition a model can run its engine and have it play
    #[arg(long, default_value_t, value_parser = named::<EditionName>(), ignore_case = true)]
    pub edition: EditionName,
}

#[derive(clap::Args)]
pub struct Encoding {
    /// What a PGN file's names are written in, such as latin1 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = by_label)]
    pub encoding: Option<&'static encoding_rs::Encoding>,
}

fn by_label(label: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    let known = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    (known(label).or_else(|| known(&label.replace(['-', '_'], ""))))
        .ok_or("name an encoding such as utf-8, latin1, windows-1251 or shift_jis")
}
