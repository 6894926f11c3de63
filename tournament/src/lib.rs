//! SHIM: the old names that `doctor` still uses. Delete this crate once it names `engines`.

pub use engines::{Error, default_jobs, find_stockfish};
