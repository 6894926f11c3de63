//! The crate through its public interface, against a scripted server on loopback.
//!
//! The streams in `llama-cpp/` were captured from llama.cpp build 9222 serving SmolLM2-135M.

mod bug_reports;
mod contexts;
mod defects;
mod faults;
mod keys;
mod money;
mod recordings;
mod requests;
mod resume;
mod server;
mod stops;
mod streams;
mod support;
mod terms;
mod turns;
