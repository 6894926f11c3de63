//! Reaching the server, and what both sides need on it.

use std::{
    fmt, io,
    path::{Path, PathBuf},
    time::Duration,
};

use async_nats::{
    Client, ConnectErrorKind, ConnectOptions, ServerAddr,
    jetstream::{
        self,
        consumer::{PullConsumer, pull},
        object_store::{self, ObjectMetadata, ObjectStore},
        stream::{self, RetentionPolicy, Stream},
    },
};
use percent_encoding::percent_decode_str;
use play::Error;
use records::StopFlag;
use tokio::{io::AsyncReadExt, runtime::Runtime};

/// A message that is not acknowledged or renewed for this long is delivered again.
pub(crate) const LEASE: Duration = Duration::from_secs(10);
/// How often a worker sends a heartbeat, and renews its leases.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long to wait before trying the server again.
pub(crate) const RETRY: Duration = Duration::from_millis(500);
/// The server drops messages and objects of this age. A coordinator sends again what it still needs.
const MAX_AGE: Duration = Duration::from_secs(30 * 86_400);
/// The largest engine or report that is fetched.
const MAX_OBJECT_BYTES: u64 = 1 << 30;

pub(crate) const ORDERS: &str = "chessbench.orders";
pub(crate) const REPORTS: &str = "chessbench.reports";
pub(crate) const WORKERS: &str = "chessbench.workers";

/// A failure of the server or of the way to it, which may pass if we try again.
pub(crate) type NatsError = async_nats::Error;

/// How to reach a NATS server. No secret in it is ever displayed.
#[derive(Clone, Default)]
pub struct Nats {
    /// Its address, or several with commas between. One may hold `user:password@` or `token@`.
    pub url: String,
    pub token: Option<String>,
    /// A user and a password.
    pub login: Option<(String, String)>,
    /// A credentials file, with a user's JWT and seed.
    pub credentials: Option<PathBuf>,
    /// The certificate of an authority to trust, in place of the system's.
    pub authority: Option<PathBuf>,
    /// Our certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl fmt::Display for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let servers = self.servers().unwrap_or_default();
        let names = servers.iter().map(|server| format!("{}:{}", server.host(), server.port()));
        write!(f, "the NATS server at {}", names.collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Nats {
    /// Fails if the address cannot be read, or a file is missing or too large.
    pub fn check(&self) -> Result<(), Error> {
        let identity = self.identity.iter().flat_map(|(certificate, key)| [certificate, key]);
        for path in self.credentials.iter().chain(&self.authority).chain(identity) {
            // Each is read whole, and again at every new connection.
            let file = path.metadata().map_err(unreadable(path))?;
            if !file.is_file() || file.len() > 1 << 20 {
                return Err(unreadable(path)(io::Error::other(
                    "it is not a file of at most 1 MiB",
                )));
            }
            std::fs::File::open(path).map_err(unreadable(path))?;
        }
        self.servers().map(drop)
    }

    fn servers(&self) -> Result<Vec<ServerAddr>, Error> {
        let servers = self.url.split(',').map(|url| url.trim().parse::<ServerAddr>().ok());
        // The text is not quoted, since it may hold a password.
        let advice =
            "the NATS address cannot be read; write it as nats://HOST:4222 or tls://HOST:4222";
        let is_whole = |server: &ServerAddr| {
            server.clone().into_inner().host_str().is_some_and(|h| !h.is_empty())
        };
        let servers = servers.map(|server| server.filter(is_whole));
        servers.collect::<Option<_>>().ok_or_else(|| Error::Remote(advice.to_owned()))
    }

    async fn options(&self) -> Result<ConnectOptions, Error> {
        let mut options = ConnectOptions::new().name("chessbench").ping_interval(LEASE);
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let servers = self.servers()?;
        let in_url =
            servers.iter().find_map(|server| Some((server.username()?, server.password())));
        let in_url = in_url.map(|(name, password)| (decoded(name), password.map(decoded)));
        let login = self.login.clone().map(|(user, password)| (user, Some(password)));
        options = match in_url.or(login).or(self.token.clone().map(|token| (token, None))) {
            Some((user, Some(password))) => options.user_and_password(user, password),
            Some((token, None)) => options.token(token),
            None => options,
        };
        if let Some(path) = &self.credentials {
            options = options.credentials_file(path).await.map_err(unreadable(path))?;
        }
        if let Some(path) = &self.authority {
            options = options.add_root_certificates(path.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = self.identity.clone() {
            options = options.add_client_certificate(certificate, key).require_tls(true);
        }
        Ok(options)
    }
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Remote(format!("cannot read {}: {cause}", path.display()))
}

/// A client that reconnects by itself, and the thread that serves it.
pub(crate) struct Connection {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub runtime: Runtime,
}

impl Connection {
    /// Waits for a server that is not up yet, and tells `note` why, until `stop` is set. A
    /// server that refuses us is an error.
    pub fn open(
        nats: &Nats,
        mut note: impl FnMut(&str),
        stop: &StopFlag,
    ) -> Result<Option<Connection>, Error> {
        nats.check()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime =
            runtime.map_err(|error| Error::Remote(format!("cannot start a thread: {error}")))?;
        let mut told = false;
        let client = loop {
            let options = runtime.block_on(nats.options())?;
            let error = match runtime.block_on(options.connect(nats.servers()?)) {
                Ok(client) => break client,
                Err(error) => error,
            };
            let words = error.to_string();
            let advice = match error.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    "the login is wrong or missing: check --nats-creds, NATS_TOKEN, or NATS_USER and NATS_PASSWORD"
                }
                kind if kind == ConnectErrorKind::Tls
                    || words.to_lowercase().contains("certificate") =>
                {
                    "check --nats-ca, --nats-cert and --nats-key"
                }
                _ => {
                    if !std::mem::replace(&mut told, true) {
                        note(&format!("cannot reach {nats} ({words}); waiting for it"));
                    }
                    if stop.is_set() {
                        return Ok(None);
                    }
                    std::thread::sleep(RETRY);
                    continue;
                }
            };
            return Err(Error::Remote(format!("cannot use {nats}: {words}; {advice}")));
        };
        if !client.server_info().jetstream {
            return Err(Error::Remote(format!(
                "{nats} has no JetStream; start it with `nats-server -js`"
            )));
        }
        let jetstream = runtime.block_on(async { jetstream::new(client.clone()) });
        Ok(Some(Connection { client, jetstream, runtime }))
    }

    /// The work queue of [`ORDERS`] or of [`REPORTS`], which is made if the server lacks it.
    pub async fn queue(&self, prefix: &str) -> Result<Stream, NatsError> {
        let config = stream::Config {
            name: prefix.replace('.', "_").to_uppercase(),
            subjects: vec![format!("{prefix}.>")],
            retention: RetentionPolicy::WorkQueue,
            max_age: MAX_AGE,
            ..Default::default()
        };
        Ok(self.jetstream.get_or_create_stream(config).await?)
    }

    /// The reader `name` of a queue's `subjects`, whose place the server keeps.
    pub async fn reader(
        queue: &Stream,
        name: &str,
        subjects: String,
    ) -> Result<PullConsumer, NatsError> {
        let config = pull::Config {
            durable_name: Some(name.to_owned()),
            filter_subject: subjects,
            ack_wait: LEASE,
            max_ack_pending: 1 << 20,
            max_waiting: 1 << 16,
            ..Default::default()
        };
        Ok(queue.get_or_create_consumer(name, config).await?)
    }

    pub async fn objects(&self) -> Result<ObjectStore, NatsError> {
        const BUCKET: &str = "chessbench";
        if let Ok(objects) = self.jetstream.get_object_store(BUCKET).await {
            return Ok(objects);
        }
        let config = object_store::Config {
            bucket: BUCKET.to_owned(),
            max_age: MAX_AGE,
            ..Default::default()
        };
        Ok(self.jetstream.create_object_store(config).await?)
    }

    /// The most that a message can carry beside its headers.
    pub fn max_payload(&self) -> usize {
        self.client.server_info().max_payload.saturating_sub(1024).max(1)
    }

    pub async fn put(&self, name: &str, mut bytes: &[u8]) -> Result<(), NatsError> {
        let chunk_size = Some(self.max_payload().min(256 << 10));
        let object = ObjectMetadata { chunk_size, ..ObjectMetadata::from(name) };
        self.objects().await?.put(object, &mut bytes).await?;
        Ok(())
    }

    pub async fn get(&self, name: &str) -> Result<Vec<u8>, NatsError> {
        let mut object = self.objects().await?.get(name).await?.take(MAX_OBJECT_BYTES);
        let mut bytes = Vec::new();
        // A server that dies in the middle sends no end.
        while tokio::time::timeout(3 * LEASE, object.read_buf(&mut bytes)).await?? > 0 {
            bytes.reserve(256 << 10);
        }
        Ok(bytes)
    }
}
