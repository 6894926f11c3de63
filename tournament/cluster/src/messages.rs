//! Orders and reports.
//!
//! Each carries the version of chessbench in a header, and a report says in its headers what kind it
//! is, so that two versions can at least tell each other that they differ.

use std::collections::BTreeSet;

use async_nats::{HeaderMap, Message};
use records::{Digest, GameSpec};
use serde::{Deserialize, Serialize};

use crate::platform::Platform;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
const VERSION_HEADER: &str = "Chessbench-Version";
pub(crate) const WORKER_HEADER: &str = "Chessbench-Worker";
pub(crate) const OUTCOME_HEADER: &str = "Chessbench-Outcome";
/// Names the object that holds a payload too large for the message.
pub(crate) const OBJECT_HEADER: &str = "Chessbench-Object";

/// The games of a round, for one worker to play.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub games: Vec<GameSpec>,
    /// The coordinator's machine, which the engines are known to run on.
    pub platform: Platform,
    /// Its speed, which the controls are meant for.
    pub speed: u64,
}

impl Order {
    pub fn id(&self) -> String {
        let games = serde_json::to_vec(&self.games).expect("the engines were registered as JSON");
        format!("{:.24}", Digest::of(games))
    }

    pub fn programs(&self) -> BTreeSet<Digest> {
        let engines = self.games.iter().flat_map(|game| [&game.engines.white, &game.engines.black]);
        engines.filter_map(|engine| engine.program.digest()).collect()
    }
}

/// What became of an order.
pub(crate) enum Outcome {
    Played(Vec<store::EncodedGame>),
    /// This worker cannot play it, and says why.
    Declined(String),
    /// Workers died with it in hand, so often that it is not tried again.
    KillsWorkers,
}

impl Outcome {
    /// The value of a report's [`OUTCOME_HEADER`], and its payload.
    pub fn into_report(self) -> (&'static str, Vec<u8>) {
        match self {
            Outcome::Played(games) => ("played", store::pack(games)),
            Outcome::Declined(reason) => ("declined", reason.into_bytes()),
            Outcome::KillsWorkers => ("deadly", Vec::new()),
        }
    }

    /// The outcome that a report tells of, or why the report is refused.
    pub fn read(message: &Message, payload: &[u8]) -> Result<Outcome, String> {
        match header(message, OUTCOME_HEADER) {
            Some("declined") => {
                Ok(Outcome::Declined(format!("{:.400}", String::from_utf8_lossy(payload))))
            }
            Some("deadly") => Ok(Outcome::KillsWorkers),
            _ => {
                same_version(message, "the worker", "the coordinator")?;
                Ok(Outcome::Played(store::unpack(payload).ok_or("its records cannot be read")?))
            }
        }
    }
}

pub(crate) fn headers() -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(VERSION_HEADER, VERSION);
    headers
}

pub(crate) fn header<'a>(message: &'a Message, name: &str) -> Option<&'a str> {
    Some(message.headers.as_ref()?.get(name)?.as_str())
}

/// Fails unless the `sender` of a message has our version.
pub(crate) fn same_version(message: &Message, sender: &str, us: &str) -> Result<(), String> {
    match header(message, VERSION_HEADER).unwrap_or("unknown") {
        VERSION => Ok(()),
        other => Err(format!(
            "{sender} has chessbench {other:.20} and {us} has {VERSION}; install one version on both"
        )),
    }
}

/// The part of a subject after its prefix: `HOME.ORDER`.
pub(crate) fn address(message: &Message) -> &str {
    message.subject.splitn(3, '.').nth(2).unwrap_or_default()
}
