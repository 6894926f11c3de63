//! A real nats-server on loopback, and a client that can pose as a worker.

#![allow(dead_code, reason = "each program uses a different part")]

use std::{
    fs,
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::Duration,
};

use async_nats::{
    HeaderMap,
    jetstream::{self, Message, consumer::pull},
};
use futures_util::StreamExt;
use records::{GameRecord, GameSpec};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::wait_until;

pub struct Nats {
    folder: TempDir,
    pub port: u16,
    child: Option<Child>,
}

impl Nats {
    /// Starts one with these lines added to its configuration.
    pub fn start(configuration: &str) -> Nats {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let text =
            format!("listen: 127.0.0.1:{port}\njetstream {{ store_dir: store }}\n{configuration}");
        fs::write(folder.path().join("nats.conf"), text).unwrap();
        let mut nats = Nats { folder, port, child: None };
        nats.resume();
        nats
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }

    pub fn lose_its_files(&self) {
        fs::remove_dir_all(self.folder.path().join("store")).unwrap();
    }

    pub fn resume(&mut self) {
        let mut command = Command::new("nats-server");
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
        let log = fs::File::create(self.folder.path().join("log")).unwrap();
        command
            .args(["-c", "nats.conf"])
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stderr(log);
        let child = self.child.insert(command.spawn().expect("`make test` installs nats-server"));
        wait_until("nats-server listens", || {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "{log}");
            log.contains("Server is ready") && TcpStream::connect(("127.0.0.1", self.port)).is_ok()
        });
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// Speaks as a worker does, and says what it is told to.
pub struct Impostor {
    pub client: async_nats::Client,
    pub jetstream: jetstream::Context,
    pub orders: jetstream::consumer::PullConsumer,
}

impl Impostor {
    /// Waits until a coordinator has made the queue.
    pub async fn join(nats: &Nats) -> Impostor {
        let client = async_nats::connect(nats.url()).await.unwrap();
        let jetstream = jetstream::new(client.clone());
        for _ in 0..1000 {
            if let Ok(queue) = jetstream.get_stream("CHESSBENCH_ORDERS").await {
                let name = Some("workers".to_owned());
                let (ack_wait, max_ack_pending) = (Duration::from_secs(10), 1 << 20);
                let config = pull::Config {
                    durable_name: name,
                    ack_wait,
                    max_ack_pending,
                    ..Default::default()
                };
                let orders = queue.get_or_create_consumer("workers", config).await.unwrap();
                return Impostor { client, jetstream, orders };
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("no coordinator has come");
    }

    pub async fn take(&self) -> (Message, Value) {
        let batch = self.orders.batch().max_messages(1).expires(Duration::from_secs(60));
        let message = batch.messages().await.unwrap().next().await.unwrap().unwrap();
        let order = serde_json::from_slice(&message.payload).unwrap();
        (message, order)
    }

    pub async fn report(&self, order: &Message, version: &str, payload: Vec<u8>) {
        let mut headers = HeaderMap::new();
        headers.insert("Chessbench-Version", version);
        headers.insert("Chessbench-Worker", "impostor");
        let subject = order.subject.replace(".orders.", ".reports.");
        order.ack().await.unwrap();
        let sent = self.jetstream.publish_with_headers(subject, headers, payload.into());
        sent.await.unwrap().await.unwrap();
    }

    pub async fn announce(&self, name: &str, jobs: u32) {
        let status = json!({"name": name, "cpu": "", "speed": 1, "jobs": jobs, "in_hand": []});
        self.client.publish("chessbench.workers", status.to_string().into()).await.unwrap();
    }
}

/// The order's games, each with the moves of `game`.
pub fn answers(order: &Value, game: &GameRecord) -> Vec<GameRecord> {
    let specs: Vec<GameSpec> = serde_json::from_value(order["games"].clone()).unwrap();
    let answer = |spec| {
        let mut game = game.clone();
        game.spec = spec;
        game
    };
    specs.into_iter().map(answer).collect()
}
