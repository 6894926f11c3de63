//! Printing. Results go to stdout and progress to stderr, and nothing that a model or an engine
//! wrote can steer the terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

pub use report::{Table, clean, count};
use serde::Serialize;

/// Prints a result, cleaned, and ends the line.
pub fn say(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", clean(&text.to_string()))
}

/// Prints progress, a warning or an error, cleaned. A closed stderr is no reason to stop.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", clean(&text.to_string()));
}

/// Warns of the records of `file` that were left out, if any were. `noun` says what one is.
pub fn left_out(file: impl Display, noun: &str, reasons: impl ExactSizeIterator<Item = String>) {
    if reasons.len() > 0 {
        let records = count(reasons.len() as u64, noun);
        note(format_args!(
            "warning: {records} of {file} left out: {}",
            report::first_few(reasons.len() as u64, reasons)
        ));
    }
}

/// Prints a result as JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
