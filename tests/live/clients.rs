//! Asking the real model, and what must hold whichever server it is behind.

use llm::{Client, Ending, Journal, Protocol, Settings, Task};
use llm::{ToolCall, ToolFault, ToolResult, ToolSchema, Tools, Transcript};
use serde_json::{Value, json};

use crate::common::Bench;
use crate::server::{KEY, MODEL, Server};

pub const REQUEST: &str = "Read the file main.cpp.";

/// Answers every call with the same words, and remembers it.
#[derive(Default)]
struct Calls(Vec<ToolCall>);

impl Tools for Calls {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        self.0.push(call.clone());
        Ok(ToolResult::ok("int main() {}"))
    }
}

/// A way to reach the model.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub server: &'a Server,
    pub provider: &'a str,
    pub protocol: Protocol,
}

impl Route<'_> {
    pub fn client(self, cap: u64, key: &str) -> Client {
        let mut settings = Settings::new(self.provider, MODEL).unwrap();
        settings.base_url = Some(self.base_url().parse().unwrap());
        settings.protocol = Some(self.protocol);
        settings.api_key_env = Some("LIVE_KEY".into());
        settings.max_output_tokens = Some(cap);
        settings.temperature = Some(0.0);
        Client::new(&settings, |_| Some(key.into())).unwrap()
    }

    fn base_url(self) -> String {
        self.server.base_url() + if self.protocol == Protocol::Gemini { "beta" } else { "" }
    }

    /// Two turns, so that the server is also sent its own call and the result.
    pub async fn two_turns(self, cap: u64) -> (Transcript, Vec<ToolCall>) {
        let tools =
            brief::STANDARD.describe_tools(records::Backend::Native).map(|tool| ToolSchema {
                name: tool.name.into(),
                description: tool.description.into(),
                parameters: tool.parameters,
            });
        let budget = llm::Budget { max_turns: Some(2), max_cost_usd: None };
        let task = Task::new("", REQUEST, tools.collect(), budget);
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(folder.path().join("transcript.jsonl")).unwrap();
        let (client, mut calls) = (self.client(cap, KEY), Calls::default());
        let outcome = llm::run(&client, &task, &mut calls, &mut journal, |_| {}).await;
        let is_over = matches!(outcome.ending, Ending::Finished | Ending::OutOfTurns);
        assert!(is_over && outcome.totals.turns == 2, "{}: {outcome:?}", self.protocol);
        (journal.transcript().clone(), calls.0)
    }

    /// Checks that the model makes a call and is shown its result.
    pub async fn call_and_answer(self) -> Transcript {
        let (transcript, calls) = self.two_turns(48).await;
        assert_eq!((&*calls[0].name, calls[0].path()), ("read_file", Some("main.cpp")));
        let usage: Vec<_> = transcript.replies().map(|reply| reply.usage.unwrap()).collect();
        assert!(usage[1].input > usage[0].input + 10, "the result was not seen: {usage:?}");
        let failed = transcript.totals().failed_attempts;
        eprintln!("{}, {}: {usage:?}, {failed} failed", self.provider, self.protocol);
        transcript
    }

    /// The JSON of a command for the model, which must not be stopped by a fault.
    pub fn run(self, bench: &Bench, command: &str, flags: &str) -> Value {
        bench.write(".env", format!("LIVE_KEY={KEY}"));
        let (provider, url, protocol) = (self.provider, self.base_url(), self.protocol);
        let line = format!(
            "{command} {provider}/{MODEL} --base-url {url} --protocol {protocol} \
             --api-key-env LIVE_KEY --json {flags}"
        );
        let printed = bench.run(&line.split_whitespace().collect::<Vec<_>>());
        assert!(printed.code == Some(0) || command == "generate", "{printed:#?}");
        printed.json()
    }

    /// Checks that `generate` gives the model the brief. Returns how many requests failed.
    pub fn generate(self) -> u64 {
        let bench = Bench::new();
        let run =
            self.run(&bench, "generate", "--temperature 0 --max-output-tokens 48 --max-turns 2");
        assert_eq!(run["turns"], 2, "{run:#}");
        assert_eq!(run["reported_models"], json!([MODEL]));
        let folder = harness::Folder::new(bench.home().join(run["run"].as_str().unwrap()));
        // Given the whole brief, a model this small may call no tool at all.
        for reply in folder.transcript().unwrap().replies() {
            assert!(reply.usage.unwrap().input > 500, "the brief was not seen: {reply:?}");
            assert!(!reply.text.is_empty() || !reply.calls.is_empty(), "{reply:?}");
        }
        run["failed_requests"].as_u64().unwrap()
    }

    /// Checks that so many positions of the puzzles are asked and answered.
    pub fn solve(self, positions: u64) {
        let flags = format!("--limit {positions} --max-output-tokens 24 --concurrency 2");
        let run = &self.run(&Bench::new(), "puzzles eval", &flags)["runs"][0];
        let usage = &run["usage"]["evaluation"];
        let counts = [&run["scores"]["positions"]["of"], &usage["calls"], &usage["errors"]];
        assert_eq!(counts, [positions, positions, 0]);
        let tokens = |kind| usage["tokens"][kind].as_u64().unwrap();
        assert!(tokens("input") > 100 * positions && tokens("output") > 0, "{usage}");
        eprintln!("{}", run["scores"]["verdicts"]);
    }
}
