//! Servers that give a model less context or less time than it needs.

use std::time::Duration;

use chessbench_llm::Protocol::ChatCompletions;
use chessbench_llm::{Ending, RetryPolicy, Stop};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

/// An Ollama whose model was trained for a context of 100,000 tokens.
fn ollama(answers: impl IntoIterator<Item = Answer>) -> Server {
    let server = Server::new(answers);
    let info = json!({"general.architecture": "x", "x.context_length": 100_000});
    server.describe(Answer::new(200, json!({"model_info": info, "capabilities": ["thinking"]})));
    server
}

fn native(message: Value, reason: &str) -> Answer {
    let last = json!({"done": true, "done_reason": reason, "prompt_eval_count": INPUT, "eval_count": OUTPUT});
    Answer::new(200, format!("{}\n{last}\n", json!({"message": message})))
}

fn native_call() -> Answer {
    native(json!({"tool_calls": [{"function": {"name": "a", "arguments": {}}}]}), "stop")
}

fn contexts(server: &Server) -> Vec<Value> {
    server.bodies().iter().map(|body| body["options"]["num_ctx"].clone()).collect()
}

#[tokio::test]
async fn ollamas_context_grows_until_it_is_the_models_own() {
    let too_long =
        Answer::new(400, json!({"error": "the input length exceeds the context length"}));
    let filled = native(json!({"content": "I"}), "length");
    for last in [&too_long, &filled] {
        let server = ollama([too_long.clone(), native_call(), filled.clone(), last.clone()]);
        let (run, outcome) = Run::of(&settings("ollama/m", &server)).await;
        assert_eq!((outcome.ending, run.tools.calls.len()), (Ending::ContextFull, 1));
        assert_eq!(contexts(&server), [32_768, 65_536, 65_536, 100_000]);
    }
}

#[tokio::test]
async fn a_reply_at_ollamas_cap_is_cut_and_a_single_question_gets_a_small_context() {
    let server = ollama([native(json!({"content": "I"}), "length")]);
    let mut settings = settings("ollama/m", &server);
    settings.max_output_tokens = Some(OUTPUT);
    assert_eq!(ask(&client(&settings)).await.0.reply.unwrap().stop, Stop::Cut);
    assert_eq!(contexts(&server), [4096]);
}

#[tokio::test]
async fn ollama_under_another_name_is_recognised_by_its_first_reply() {
    let mut first = done(ChatCompletions);
    first.chunks.insert(0, b"data: {\"system_fingerprint\": \"fp_ollama\"}\n\n".to_vec());
    let server = ollama([first, native_call(), native(json!({"content": "Done."}), "stop")]);
    let (_, outcome) = Run::of(&settings("local/m", &server)).await;
    assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Finished, 2));
    assert_eq!(contexts(&server), [Value::Null, json!(32_768), json!(32_768)]);
}

#[tokio::test]
async fn too_little_memory_for_the_context_stops_the_run_at_once() {
    let error =
        json!({"error": "model requires more system memory (9 GiB) than is available (4 GiB)"});
    let server = ollama([Answer::new(500, error)]);
    let (_, outcome) = Run::of(&settings("ollama/m", &server)).await;
    assert_eq!((outcome.ending, outcome.totals.failed_attempts), (Ending::VendorFault, 1));
    assert!(outcome.detail.unwrap().ends_with("use a larger machine"));
}

fn counted(delta: Value, reason: &str, input: u64, output: u64) -> Answer {
    let usage = json!({"prompt_tokens": input, "completion_tokens": output});
    Answer::events(&[
        json!({"choices": [{"delta": delta, "finish_reason": reason}], "usage": usage}),
    ])
}

#[tokio::test]
async fn a_prompt_that_was_cut_or_a_tiny_context_stops_the_run_and_uses_no_turn() {
    let arguments = json!({"text": "word ".repeat(3000)}).to_string();
    let long = counted(chat_call(0, "c", "a", &arguments), "stop", 500, 3000);
    let next = |reason, input, output| counted(json!({"content": "Hello!"}), reason, input, output);
    let cases = [
        ("ollama/m", next("stop", 3200, 5)),
        ("local/m", next("stop", 300, 5)),
        ("local/m", next("length", 3600, 496)),
        (
            "local/m",
            rejection("request (5000 tokens) exceeds the available context size (4096 tokens)"),
        ),
        ("local/m", rejection("Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)")),
    ];
    for (name, cut) in cases {
        let server = Server::new([long.clone(), cut, next("stop", 3600, 5)]);
        let (mut run, outcome) = Run::of(&settings(name, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 1), "{outcome:?}");
        assert!(outcome.detail.unwrap().contains("Start the server with a larger context"));
        assert_eq!(run.go(&client(&settings(name, &server))).await.ending, Ending::Finished);
    }
}

#[test]
fn only_a_server_that_the_user_runs_may_be_silent_for_a_day() {
    let cases = [
        ("ollama/m", "http://gpu.example.org/v1", 24 * 60),
        ("local/m", "http://localhost:8080/v1", 24 * 60),
        ("local/m", "http://192.168.1.7:8080/v1", 24 * 60),
        ("local/m", "https://api.example.org/v1", 15),
        ("openai/m", "http://localhost:8080/v1", 15),
    ];
    for (name, url, minutes) in cases {
        let mut settings: chessbench_llm::Settings = name.parse().unwrap();
        settings.base_url = Some(url.parse().unwrap());
        let policy =
            chessbench_llm::Client::new(&settings, |_| Some(KEY.into())).unwrap().retry_policy();
        assert_eq!(policy.idle, Duration::from_mins(minutes), "{name} at {url}");
        assert!(policy.longest_reply >= policy.idle);
    }
}

#[tokio::test]
async fn a_silent_server_gets_twice_as_long_at_each_retry() {
    let server = Server::new(vec![Answer::new(200, "").hanging(); 3]);
    let policy = RetryPolicy { idle: Duration::from_millis(50), retries: 2, ..sleepless() };
    let failed =
        ask(&client(&settings("local/m", &server)).with_retry_policy(policy)).await.0.failed;
    let waits = failed.iter().map(|it| it.fault.message.trim_start_matches("nothing arrived for "));
    assert!(waits.eq(["50ms", "100ms", "200ms"]), "{failed:?}");
}
