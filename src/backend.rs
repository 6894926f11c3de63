//! The flag that chooses a back end.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use records::Backend;
use strum::VariantNames;

/// Reads the value of `--backend`.
pub fn parser() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::VARIANTS).try_map(|name| name.parse())
}

// A doc comment here would become the help of each command that has this flag.
#[derive(Clone, Copy, clap::Args)]
pub struct BackendFlag {
    /// Native code in real time, or WebAssembly in a virtual time that repeats exactly
    #[arg(long, default_value_t, value_parser = parser(), ignore_case = true)]
    pub backend: Backend,
}
