//! A home as read-only pages. [`serve`] shows them live, and [`export`] writes the same pages as
//! static files.
//!
//! Every link is relative, and every script and style is a file of the site's own, so the pages work
//! from disk and under a strict Content-Security-Policy.

mod cache;
mod chart;
mod code;
mod diagram;
mod error;
mod export;
mod markdown;
mod pages;
mod private;
mod routes;
mod scatter;
mod serve;
mod site;
mod slug;
mod state;
mod steps;
mod templates;

pub use error::Error;
pub use export::{Exported, export};
pub use serve::serve;
