//! From games to ratings: `bench`, `leaderboard`, `compare` and `ladder`.

#[path = "../common/mod.rs"]
mod common;
mod files;
mod ladder;
mod placement;
mod scale;
