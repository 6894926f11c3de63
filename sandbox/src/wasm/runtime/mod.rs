//! All the code that needs wasmtime, which the `wasm` feature brings in.

mod compile;
mod host;

use std::ffi::OsStr;

pub use compile::compiled_tag;
pub(crate) use compile::is_linked_module;

use super::Order;

/// The `main` of the jailed process.
pub(crate) fn serve(order: &OsStr) -> i32 {
    let outcome = match serde_json::from_slice(order.as_encoded_bytes()) {
        Ok(Order::Compile(module)) => compile::to_stdout(&module),
        Ok(Order::Host(module)) => host::serve(&module),
        Err(error) => Err(error.into()),
    };
    outcome.inspect_err(|error| eprintln!("{error:#}")).is_err().into()
}
