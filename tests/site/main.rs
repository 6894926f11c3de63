//! `serve` and `export`, in a real Chromium and over plain HTTP.

mod browser;
#[path = "../common/mod.rs"]
mod common;
mod files;
mod home;
mod live;
mod newcomer;
mod private;
mod reading;
mod tracks;
#[path = "../zoo/mod.rs"]
mod zoo;
