//! The clients and the binary against a real server: llama.cpp with SmolLM2-135M. Run with `make test-live`.
//!
//! The model is far too small to write an engine, and the server checks no signatures, so this
//! shows that requests are accepted and streams are read, and nothing about any model's skill.

#[path = "../common/mod.rs"]
mod common;
mod server;
mod tracks;
mod wiki;

use llm::{Client, Conversation, Ending, FaultKind, Flaw, Journal, Protocol, Settings, Stop, Task};
use llm::{ToolCall, ToolFault, ToolResult, ToolSchema, Tools, Transcript};
use serde_json::json;
use server::{CONTEXT, KEY, MODEL, Server};

const PROTOCOLS: [Protocol; 3] =
    [Protocol::ChatCompletions, Protocol::Messages, Protocol::Responses];
const REQUEST: &str = "Read the file main.cpp.";

/// Answers every call with the same words, and remembers it.
#[derive(Default)]
struct Calls(Vec<ToolCall>);

impl Tools for Calls {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        self.0.push(call.clone());
        Ok(ToolResult::ok("int main() {}"))
    }
}

fn client(server: &Server, protocol: Protocol, cap: u64, key: &str) -> Client {
    let mut settings = Settings::new("local", MODEL).unwrap();
    settings.base_url = Some(server.base_url().parse().unwrap());
    settings.protocol = Some(protocol);
    settings.api_key_env = Some("LIVE_KEY".into());
    settings.max_output_tokens = Some(cap);
    settings.temperature = Some(0.0);
    Client::new(&settings, |_| Some(key.into())).unwrap()
}

/// Two turns, so that the server is also sent its own call and the result.
async fn two_turns(client: &Client) -> (Transcript, Vec<ToolCall>) {
    let tools = brief::STANDARD.describe_tools(records::Backend::Native).map(|tool| ToolSchema {
        name: tool.name.into(),
        description: tool.description.into(),
        parameters: tool.parameters,
    });
    let budget = llm::Budget { max_turns: Some(2), max_cost_usd: None };
    let task = Task::new("", REQUEST, tools.collect(), budget);
    let folder = tempfile::tempdir().unwrap();
    let mut journal = Journal::open(folder.path().join("transcript.jsonl")).unwrap();
    let mut calls = Calls::default();
    let outcome = llm::run(client, &task, &mut calls, &mut journal, |_| {}).await;
    assert!(matches!(outcome.ending, Ending::Finished | Ending::OutOfTurns), "{outcome:?}");
    assert_eq!((outcome.totals.turns, outcome.totals.failed_attempts), (2, 0), "{outcome:?}");
    (journal.transcript().clone(), calls.0)
}

#[tokio::test]
#[ignore = "needs llama.cpp: make test-live"]
async fn calls_are_made_answered_and_cut_over_each_protocol() {
    let server = Server::start();
    for protocol in PROTOCOLS {
        let (transcript, calls) = two_turns(&client(&server, protocol, 48, KEY)).await;
        assert_eq!(
            (&*calls[0].name, &calls[0].arguments),
            ("read_file", &json!({"path": "main.cpp"}))
        );
        let usage: Vec<_> = transcript.replies().map(|reply| reply.usage.unwrap()).collect();
        assert!(usage[1].input > usage[0].input + 10, "the result was not seen: {usage:?}");
        assert!(usage[1].cached > 0, "{usage:?}");
        assert_eq!(transcript.totals().model.as_deref(), Some(MODEL));
        assert_eq!(transcript.totals().cost_usd, None);

        // Ten tokens fewer end the call inside its arguments.
        let cap = usage[0].output - 10;
        let (transcript, calls) = two_turns(&client(&server, protocol, cap, KEY)).await;
        let first = transcript.replies().next().unwrap();
        assert_eq!(first.stop, Stop::Cut, "{first:?}");
        assert!(matches!(first.calls[0].flaw, Some(Flaw::Cut(_))), "{first:?}");
        assert!(calls.iter().all(|call| call.name != "read_file"), "{calls:?}");
        eprintln!("{protocol}: {usage:?}; cut at {cap} as {:?}", first.vendor_stop);
    }
}

#[tokio::test]
#[ignore = "needs llama.cpp: make test-live"]
async fn a_wrong_key_and_a_full_context_are_recognised() {
    let server = Server::start();
    let cases = [
        ("wrong-key", REQUEST.to_owned(), FaultKind::BadKey),
        (KEY, "pawn ".repeat(CONTEXT + 1), FaultKind::ContextFull),
    ];
    for protocol in PROTOCOLS {
        for (key, words, kind) in &cases {
            let client = client(&server, protocol, 16, key);
            let completion = client.complete(&Conversation::new("", words), |_| {}).await;
            let fault = completion.reply.unwrap_err();
            assert_eq!((fault.kind, completion.failed.len()), (*kind, 1), "{protocol}: {fault}");
        }
    }
}

#[test]
#[ignore = "needs llama.cpp: make test-live"]
fn generate_gives_the_brief_to_a_real_model_over_each_protocol() {
    let (server, bench) = (Server::start(), common::Bench::new());
    bench.write(".env", format!("LIVE_KEY={KEY}"));
    for protocol in PROTOCOLS {
        let line = format!(
            "generate local/{MODEL} --base-url {} --protocol {protocol} --api-key-env LIVE_KEY \
             --temperature 0 --max-output-tokens 48 --max-turns 2 --json",
            server.base_url()
        );
        let printed = bench.run(&line.split_whitespace().collect::<Vec<_>>());
        let run = printed.json();
        assert_eq!([&run["turns"], &run["failed_requests"]], [2, 0], "{printed:#?}");
        assert_eq!(run["reported_models"], json!([MODEL]));
        let folder = harness::Folder::new(bench.home().join(run["run"].as_str().unwrap()));
        let transcript = folder.transcript().unwrap();
        // Given the whole brief, a model this small may call no tool at all.
        for reply in transcript.replies() {
            assert!(reply.usage.unwrap().input > 500, "the brief was not seen: {reply:?}");
            assert!(!reply.text.is_empty() || !reply.calls.is_empty(), "{reply:?}");
        }
    }
}
