//! `import` and `run bundle`.

mod bundles;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod homes;
mod original;
mod pgn;
mod spellings;
#[path = "../zoo/mod.rs"]
mod zoo;
