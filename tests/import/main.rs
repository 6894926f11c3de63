//! `import` and `run bundle`.

mod bundles;
#[path = "../common/mod.rs"]
mod common;
mod homes;
mod original;
mod pgn;
#[path = "../zoo/mod.rs"]
mod zoo;
