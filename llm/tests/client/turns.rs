//! The loop's budget, money and progress, and replays.

use chessbench_llm::Protocol::*;
use chessbench_llm::{Client, Ending, Journal, Price, Progress, Settings, Usage};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

fn replay(recording: &std::path::Path) -> Settings {
    let mut settings: Settings = "replay/test".parse().unwrap();
    settings.recording = Some(recording.into());
    settings
}

#[tokio::test]
async fn the_last_turns_calls_are_run_and_failures_cost_no_turn() {
    let turn = calling(ChatCompletions, &[("a", "{}"), ("bad", "{}")]);
    let server = Server::new([turn.clone(), Answer::new(500, ""), turn.clone(), turn]);
    let mut run = Run::new();
    run.task.budget.max_turns = Some(2);
    let outcome = run.go(&client(&settings("local/m", &server))).await;
    assert_eq!((outcome.ending, outcome.totals.turns), (Ending::OutOfTurns, 2));
    assert_eq!((run.tools.calls.len(), server.bodies().len()), (4, 3));
    assert_eq!(outcome.totals.usage, usage(2 * INPUT, 0, 0, 2 * OUTPUT));
    assert_eq!((outcome.totals.cost_usd, outcome.totals.max_output_tokens), (None, Some(128_000)));
    assert_eq!(run.results()[0].attachment, Some(json!("aside")));
    assert!(!server.bodies()[2].to_string().contains("aside"));
}

#[tokio::test]
async fn usage_means_the_same_for_every_vendor_and_their_own_cost_comes_first() {
    let chat_usage = |usage| {
        let last = json!({"choices": [{"delta": {}, "finish_reason": "length"}], "usage": usage});
        Answer::events(&[last])
    };
    let anthropic = [
        json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {
            "input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300,
            "output_tokens": 50, "output_tokens_details": {"thinking_tokens": 40},
        }}),
        json!({"type": "message_stop"}),
    ];
    let openai = json!({"type": "response.incomplete", "response": {
        "incomplete_details": {"reason": "max_output_tokens"}, "usage": {
        "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
        "output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 40}, "total_tokens": 1050,
    }}});
    let google = json!({"candidates": [{"finishReason": "MAX_TOKENS"}], "usageMetadata": {
        "promptTokenCount": 1000, "cachedContentTokenCount": 600,
        "candidatesTokenCount": 10, "thoughtsTokenCount": 40,
    }});
    let xai = json!({
        "prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600}, "total_tokens": 1050,
        "completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 40},
        "cost_in_usd_ticks": 5_000_000_000_u64,
    });
    let proxied = json!({
        "prompt_tokens": 1000, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300,
        "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40},
    });
    let own_key = json!({
        "prompt_tokens": 1000, "cached_tokens": 600, "completion_tokens": 50,
        "completion_tokens_details": {"reasoning_tokens": 40},
        "cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 5.0},
    });
    let cases = [
        ("anthropic/m", Answer::events(&anthropic), 300, 0.1 + 0.06 + 0.6 + 0.5),
        ("openai/m", Answer::events(&[openai]), 300, 0.1 + 0.06 + 0.375 + 0.5),
        ("gemini/m", Answer::events(&[google]), 0, 0.4 + 0.06 + 0.5),
        ("litellm/m", chat_usage(proxied), 300, 0.1 + 0.06 + 0.375 + 0.5),
        ("grok/m", chat_usage(xai), 0, 0.5),
        ("openrouter/m", chat_usage(own_key), 0, 5.25),
    ];
    let price = Price { input: 1000.0, output: 10_000.0, cached: Some(100.0), ..Price::default() };
    for (name, answer, cache_write, cost) in cases {
        let server = Server::new(vec![answer; 3]);
        let client = client(&settings(name, &server)).with_price(Some(price.clone()));
        let reply = ask(&client).await.0.reply.unwrap();
        let expected = Usage { input: 1000, cached: 600, cache_write, reasoning: 40, output: 50 };
        assert_eq!(reply.usage, Some(expected), "{name}");
        assert!((reply.cost_usd.unwrap() - cost).abs() < 1e-12, "{name}: {:?}", reply.cost_usd);
    }
}

#[tokio::test]
async fn a_routers_own_cost_is_read_over_messages_too() {
    let own_key =
        json!({"cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 5.0}});
    for (usage, cost) in [(own_key, Some(5.25)), (json!({"cost": -1}), None)] {
        let answer = Answer::events(&[
            json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
        assert_eq!(read(Messages, answer).await.cost_usd, cost);
    }
}

#[test]
fn it_is_known_up_front_whether_there_will_be_a_cost() {
    for (name, knows) in [("openrouter/m", true), ("xai/m", true), ("anthropic/m", false)] {
        let client = client(&name.parse().unwrap());
        assert_eq!(client.knows_cost(), knows);
        assert!(client.with_price(Some(PRICE)).knows_cost());
    }
}

#[tokio::test]
async fn the_cost_limit_counts_failed_attempts_and_can_be_raised() {
    let (turn, failure) = (calling(ChatCompletions, &[("a", "{}")]), chat(&[], "error"));
    let server = Server::new([turn.clone(), failure, turn, done(ChatCompletions)]);
    let client = client(&settings("local/m", &server)).with_price(Some(PRICE));
    let mut run = Run::new();
    let steps = [
        (0.5, Ending::CostLimit, 1, 0.5),
        (0.5, Ending::CostLimit, 1, 0.5),
        (0.6, Ending::CostLimit, 2, 0.75),
        (0.8, Ending::Finished, 3, 1.0),
    ];
    for (limit, ending, turns, cost) in steps {
        run.task.budget.max_cost_usd = Some(limit);
        let outcome = run.go(&client).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (ending, turns));
        assert_eq!(
            (outcome.totals.cost_usd, outcome.totals.failed_cost_usd),
            (Some(cost), Some(0.25))
        );
        assert_eq!(run.tools.calls.len() as u32, turns.min(2));
    }
}

#[tokio::test]
async fn a_turn_without_usage_makes_the_cost_unknown_and_stops_a_limited_run() {
    let turn = calling(ChatCompletions, &[("a", "{}")]);
    let mut uncounted = turn.clone();
    uncounted.chunks.remove(uncounted.chunks.len() - 2);
    let server = Server::new([turn, uncounted]);
    let mut run = Run::new();
    run.task.budget.max_cost_usd = Some(100.0);
    let outcome = run.go(&client(&settings("local/m", &server)).with_price(Some(PRICE))).await;
    assert_eq!((outcome.ending, outcome.totals.turns), (Ending::CostLimit, 2));
    assert_eq!((outcome.totals.cost_usd, outcome.totals.usage), (None, None));
}

#[tokio::test]
async fn progress_names_the_file_while_it_is_being_written() {
    for protocol in PROTOCOLS {
        let turn = calling(protocol, &[("a", r#"{"content":"x","path":"b.c"}"#)]);
        let server = Server::new([Answer::new(500, ""), turn.chopped(5), done(protocol)]);
        let (mut run, client) = (Run::new(), client(&speaking(protocol, &server)));
        let (mut seen, mut most_tokens) = (Vec::new(), 0);
        let progress = |progress: Progress<'_>| match progress {
            Progress::Streaming { tokens } => most_tokens = tokens.max(most_tokens),
            Progress::Turn { turn, of } => seen.push(format!("{turn}/{of}")),
            Progress::Retrying { attempt, .. } => seen.push(format!("retry {attempt}")),
            Progress::Calling { name, path } => {
                seen.push(format!("{name}:{}", path.unwrap_or("?")))
            }
            Progress::Replied { .. } => seen.push("replied".into()),
            Progress::Running { call } => seen.push(format!("run {}", call.path().unwrap())),
            Progress::Answered { result, .. } => seen.push(result.text.clone()),
        };
        let mut journal = Journal::open(&run.path).unwrap();
        chessbench_llm::run(&client, &run.task, &mut run.tools, &mut journal, progress).await;
        let expected = "1/20, retry 1, a:?, a:b.c, replied, run b.c, did a, 2/20, replied";
        assert_eq!(seen.join(", "), expected, "{protocol}");
        assert!((7..=9).contains(&most_tokens), "{most_tokens}");
    }
}

#[tokio::test]
async fn a_sample_is_replayed_however_it_was_saved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let turn = json!({"turn": 1, "text": null, "tool_calls": [{"name": "a", "arguments": {"n": 1}}, {"name": "b"}]});
    std::fs::write(&file, format!("\u{feff}{turn}\r\n\r\n{turn}")).unwrap();
    let (run, outcome) = Run::of(&replay(file.path())).await;
    assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Finished, 2));
    assert_eq!(run.tools.calls, [r#"a{"n":1}"#, "b{}"].repeat(2));
    assert_eq!((outcome.totals.failed_attempts, outcome.totals.cost_usd), (0, None));

    for (text, complaint) in [
        (format!("{turn}\n\n{{\"turn\": 2}}"), "line 3: missing field `tool_calls`"),
        (format!("{turn}\n{{\"tool_ca"), "line 2: EOF"),
        (format!("[\n{turn}\n]"), "each line must be one JSON object"),
        ("\n".to_owned(), "holds no turns"),
    ] {
        std::fs::write(&file, text).unwrap();
        let error = Client::new(&replay(file.path()), |_| None).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[tokio::test]
async fn any_transcript_is_replayed_without_claiming_its_model_or_cost() {
    for protocol in PROTOCOLS {
        let cut = reply(protocol, &[("a", "{}"), ("b", "{")], reasons(protocol)[1]);
        let server = Server::new([cut, Answer::new(500, ""), done(protocol)]);
        let mut original = Run::new();
        original.go(&client(&speaking(protocol, &server)).with_price(Some(PRICE))).await;
        let (replayed, outcome) = Run::of(&replay(&original.path)).await;
        assert_eq!((replayed.tools.calls, outcome.totals.turns), (original.tools.calls, 2));
        assert_eq!((outcome.totals.model, outcome.totals.cost_usd), (None, None));
    }
}
