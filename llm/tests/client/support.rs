//! Clients and runs that talk to a [`Server`].

use std::path::PathBuf;
use std::time::Duration;

use chessbench_llm::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{Answer, Server};
use crate::streams::done;

pub const KEY: &str = "sk-test-7Hq2vXw9LmN4pRt6";

/// Makes each of the test streams cost $0.25.
pub const PRICE: Price =
    Price { input: 1250.0, output: 6250.0, cached: None, cache_write: None, tiers: Vec::new() };

pub fn rejection(message: &str) -> Answer {
    Answer::new(400, json!({"error": {"message": message}}))
}

/// The bodies that are sent until one gets past these answers.
pub async fn bodies(
    name: &str,
    answers: Vec<Answer>,
    change: impl Fn(&mut Settings),
) -> Vec<Value> {
    let server = Server::new(answers);
    let mut settings = settings(name, &server);
    change(&mut settings);
    let client = client(&settings);
    server.add([done(client.settings().protocol.unwrap())]);
    let outcome = Run::new().go(&client).await;
    assert_eq!(outcome.totals.turns, 1, "{outcome:?}");
    server.bodies()
}

pub fn settings(name: &str, server: &Server) -> Settings {
    let mut settings: Settings = name.parse().unwrap();
    settings.base_url = Some(format!("http://{}/v1", server.address).parse().unwrap());
    settings
}

pub fn speaking(protocol: Protocol, server: &Server) -> Settings {
    let mut settings = settings("local/m", server);
    settings.protocol = Some(protocol);
    settings
}

/// The default policy, except that no wait is slept.
pub fn sleepless() -> RetryPolicy {
    RetryPolicy { sleeps: false, ..RetryPolicy::default() }
}

pub fn client(settings: &Settings) -> Client {
    Client::new(settings, |_| Some(KEY.into())).unwrap().with_retry_policy(sleepless())
}

/// One completion, and the waits between its attempts.
pub async fn ask(client: &Client) -> (Completion, Vec<Duration>) {
    let mut waits = Vec::new();
    let progress = |progress: Progress<'_>| {
        if let Progress::Retrying { wait, .. } = progress {
            waits.push(wait);
        }
    };
    (client.complete(&Conversation::new("system", "user"), progress).await, waits)
}

/// The reply that a server's one answer gives.
pub async fn read(protocol: Protocol, answer: Answer) -> Reply {
    let server = Server::new([answer]);
    ask(&client(&speaking(protocol, &server))).await.0.reply.unwrap()
}

/// Tools that note each call's name and arguments. The tool `bad` gives an error result.
#[derive(Default)]
pub struct Notebook {
    pub calls: Vec<String>,
    /// The name of a tool that fails through our fault.
    pub broken: Option<&'static str>,
    /// The name of a tool that never returns.
    pub stuck: Option<&'static str>,
}

impl Tools for Notebook {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        self.calls.push(format!("{}{}", call.name, call.arguments));
        match Some(call.name.as_str()) {
            name if name == self.broken => Err("the disk is full".into()),
            name if name == self.stuck => std::future::pending().await,
            Some("bad") => Ok(ToolResult::error("no")),
            _ => Ok(ToolResult::ok(format!("did {}", call.name)).with_attachment(json!("aside"))),
        }
    }
}

/// A run in a folder of its own, which can be taken up again and again.
pub struct Run {
    pub task: Task,
    pub tools: Notebook,
    pub path: PathBuf,
    _folder: TempDir,
}

impl Run {
    pub fn new() -> Run {
        let parameters = json!({"type": "object", "properties": {}});
        let tool = ToolSchema { name: "a".into(), description: "does a".into(), parameters };
        let folder = tempfile::tempdir().unwrap();
        Run {
            task: Task::new(
                "system",
                "user",
                vec![tool],
                Budget { max_turns: Some(20), max_cost_usd: None },
            ),
            tools: Notebook::default(),
            path: folder.path().join("transcript.jsonl"),
            _folder: folder,
        }
    }

    /// A run that has gone as far as it can.
    pub async fn of(settings: &Settings) -> (Run, Outcome) {
        let mut run = Run::new();
        let outcome = run.go(&client(settings)).await;
        (run, outcome)
    }

    pub async fn go(&mut self, client: &Client) -> Outcome {
        let mut journal = Journal::open(&self.path).unwrap();
        run(client, &self.task, &mut self.tools, &mut journal, |_| {}).await
    }

    /// Changes each line of the journal.
    pub fn edit(&self, change: impl Fn(&mut Value)) {
        let edited = |line: &str| {
            let mut line = serde_json::from_str(line).unwrap();
            change(&mut line);
            format!("{line}\n")
        };
        let text = std::fs::read_to_string(&self.path).unwrap();
        std::fs::write(&self.path, text.lines().map(edited).collect::<String>()).unwrap();
    }

    /// Has all that it did so far happen an hour ago.
    pub fn backdate(&self) {
        self.edit(|line| line["at"] = json!(jiff::Timestamp::now() - Duration::from_hours(1)));
    }

    pub fn transcript(&self) -> Transcript {
        Transcript::read(&self.path).unwrap()
    }

    pub fn results(&self) -> Vec<ToolResult> {
        self.transcript().results().map(|(_, result)| result.clone()).collect()
    }
}

pub fn usage(input: u64, cached: u64, reasoning: u64, output: u64) -> Option<Usage> {
    Some(Usage { input, cached, cache_write: 0, reasoning, output })
}
