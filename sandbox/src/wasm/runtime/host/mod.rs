//! The jailed process that runs a module.
//!
//! Each of the module's threads is a wasmtime store of its own on one shared memory. All of them run
//! on this process's one thread, as futures that are polled in turn, so nothing races.

mod calls;
#[allow(unsafe_code)]
mod memory;
mod threads;
mod world;

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;

use crate::wasm::Module;
use crate::wasm::wire::{self, Request};
use threads::Threads;

/// Answers requests until the caller goes.
pub fn serve(module: &Module) -> wasmtime::Result<()> {
    let mut threads = Threads::start(module)?;
    let mut input = io::stdin().lock();
    // `Stdout` would split a message at each line feed.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut head = [0; 4];
    while input.read_exact(&mut head).is_ok() {
        let mut body = vec![0; wire::body_length(head)?];
        input.read_exact(&mut body)?;
        let request: Request = postcard::from_bytes(&body)?;
        output.write_all(&wire::frame(&threads.run(request)?))?;
    }
    Ok(())
}
