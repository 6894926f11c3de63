//! The flags that name a NATS server. The variables are those of the `nats` command.

use std::{env, path::PathBuf, sync::Arc};

use cluster::Nats;
use play::Remote;

use crate::context::Usage;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Many machines")]
pub struct NatsOptions {
    /// The NATS server through which workers get the games. NATS_TOKEN, or NATS_USER and
    /// NATS_PASSWORD, log in to it
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// Log in with this credentials file
    #[arg(long, value_name = "FILE", env = "NATS_CREDS")]
    nats_creds: Option<PathBuf>,
    /// Use TLS, and trust this authority's certificate
    #[arg(long, value_name = "FILE", env = "NATS_CA")]
    nats_ca: Option<PathBuf>,
    /// Use TLS, and show this certificate
    #[arg(long, value_name = "FILE", env = "NATS_CERT", requires = "nats_key")]
    nats_cert: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, value_name = "FILE", env = "NATS_KEY", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

impl NatsOptions {
    /// The workers behind the server, if one is named.
    pub fn remote(self) -> anyhow::Result<Option<Arc<dyn Remote>>> {
        Ok(self.server()?.map(|nats| Arc::new(nats) as _))
    }

    /// The server, if one is named.
    pub fn server(self) -> anyhow::Result<Option<Nats>> {
        let Some(url) = self.nats else { return Ok(None) };
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let nats = Nats {
            url,
            token: variable("NATS_TOKEN"),
            login: variable("NATS_USER").zip(variable("NATS_PASSWORD")),
            credentials: self.nats_creds,
            authority: self.nats_ca,
            identity: self.nats_cert.zip(self.nats_key),
        };
        nats.check().map_err(|error| Usage(error.to_string()))?;
        Ok(Some(nats))
    }
}
