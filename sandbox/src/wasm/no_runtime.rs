//! What stands in for `runtime` in a build without the `wasm` feature. Such a build refuses to compile
//! or host a module before it would reach any of these.

use crate::error::{Error, Result};

pub fn compiled_tag() -> Result<String> {
    Err(Error::NoWasmSupport)
}

pub(crate) fn is_linked_module(_: &[u8]) -> bool {
    false
}

pub(crate) fn serve(_: &std::ffi::OsStr) -> i32 {
    1
}
