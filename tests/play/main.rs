//! Games, through the real binary, jail and engines.

#[path = "../common/arena.rs"]
mod arena;
mod books;
mod clocks;
#[path = "../common/mod.rs"]
mod common;
mod engines;
mod matches;
mod reports;
mod stopping;
mod verdicts;
#[path = "../zoo/mod.rs"]
mod zoo;
