//! The main job under each jail, and on a machine whose toolchain breaks.
//!
//! A test with `namespaces` in its name needs user namespaces; see `scripts/test`.

#[path = "../common/mod.rs"]
mod common;
mod demo;
mod toolchain;
