//! What stands in for `nats` in a build without the `full` feature, which plays only on this machine.

use std::sync::Arc;

#[derive(Clone, clap::Args)]
pub struct NatsOptions {}

impl NatsOptions {
    pub fn remote(self) -> anyhow::Result<Option<Arc<dyn play::Remote>>> {
        Ok(None)
    }
}
