//! The clients and the binary against real servers of SmolLM2-135M. Run with `make test-live`.
//!
//! The model is far too small to write an engine, and the servers check no signatures, so this
//! shows that requests are accepted and streams are read, and nothing about any model's skill.

mod clients;
#[path = "../common/mod.rs"]
mod common;
mod litellm;
mod llama_cpp;
mod ollama;
mod server;
mod tracks;
mod wiki;
