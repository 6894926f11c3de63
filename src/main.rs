//! The `chessbench` command line: parse, call a crate, print.

// Without the `full` feature, helpers that only the other commands use are left over.
#![cfg_attr(not(feature = "full"), allow(dead_code, unused_imports))]

mod advice;
mod bars;
mod board;
mod commands;
mod context;
mod flags;
mod generation;
mod interrupt;
mod model;
mod output;
mod playing;

use std::{io, process::ExitCode};

use clap::Parser;

use crate::{commands::Cli, context::Usage};

fn main() -> ExitCode {
    sandbox::launch_if_asked();
    Cli::parse().run().unwrap_or_else(|error| {
        let io_error = error.downcast_ref::<io::Error>();
        if io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            // The reader, such as `head`, has all that it wants.
            return ExitCode::SUCCESS;
        }
        let advice = advice::advice(&error).unwrap_or_default();
        output::note(format_args!("error: {error:#}{advice}"));
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}
