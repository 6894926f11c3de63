//! `chessbench.toml` and `.env`.
