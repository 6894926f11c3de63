//! Replies that cannot be used: when they stop a run, and when they count against the model.

use chessbench_llm::Protocol::{self, *};
use chessbench_llm::{Ending, FaultKind, Outcome, Stop};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

const CALL_IN_TEXT: &str = r#"<tool_call>{"name": "a", "arguments": {}}</tool_call>"#;

fn words(text: &str) -> Answer {
    chat(&[json!({"content": text})], "stop")
}

fn error(status: u16, error: serde_json::Value) -> Answer {
    Answer::new(status, json!({"error": error}))
}

fn empty_replies() -> Vec<(Protocol, Answer)> {
    vec![
        (ChatCompletions, chat(&[json!({"reasoning": "Hm.", "content": "\n"})], "stop")),
        (Messages, messages(&[], "end_turn")),
        (Responses, responses(&[], "completed")),
        (Gemini, gemini(&[], "STOP")),
    ]
}

fn garbled_calls() -> Vec<(Protocol, Answer)> {
    let mut cases = vec![
        (ChatCompletions, chat(&[], "tool_calls")),
        (ChatCompletions, calling(ChatCompletions, &[("<|channel|>", "{}")])),
        (ChatCompletions, calling(ChatCompletions, &[("", "{}")])),
        (ChatCompletions, words(r#"{"name": "a", "parameters": {}}"#)),
        (
            ChatCompletions,
            error(500, json!("error parsing tool call: raw='{\"x\": \"spend limit'")),
        ),
        (ChatCompletions, error(500, json!({"message": "Failed to parse input at pos 12"}))),
        (ChatCompletions, Answer::events(&[json!({"error": "XML syntax error on line 7"})])),
        (
            ChatCompletions,
            error(400, json!({"code": "tool_use_failed", "failed_generation": CALL_IN_TEXT})),
        ),
        (Messages, messages(&[text_block("Now:")], "tool_use")),
        (Gemini, gemini(&[], "MALFORMED_FUNCTION_CALL")),
    ];
    cases.extend(
        [ChatCompletions, Messages, Responses].map(|it| (it, calling(it, &[("a", r#"{"n":"#)]))),
    );
    cases
}

fn filter_blocks() -> Vec<(Protocol, Answer)> {
    let routed =
        json!({"choices": [{"finish_reason": "stop", "native_finish_reason": "RECITATION"}]});
    let mut cases = PROTOCOLS.map(|it| (it, reply(it, &[("b", "{}")], reasons(it)[2]))).to_vec();
    cases.extend([
        (Gemini, gemini(&[], "RECITATION")),
        (Gemini, Answer::events(&[json!({"promptFeedback": {"blockReason": "OTHER"}})])),
        (ChatCompletions, Answer::events(&[routed])),
        (ChatCompletions, error(403, json!({"message": "Your input was flagged for violence"}))),
        (ChatCompletions, error(400, json!({"code": "content_filter"}))),
        (Messages, error(400, json!({"message": "Output blocked by content filtering policy"}))),
    ]);
    cases
}

#[tokio::test]
async fn an_unusable_reply_is_asked_for_again_and_then_explained_without_using_a_turn() {
    let in_text = vec![(ChatCompletions, words(CALL_IN_TEXT))];
    for (protocol, bad) in [empty_replies(), garbled_calls(), filter_blocks(), in_text].concat() {
        let server = Server::new(vec![bad; 3]);
        server.add([calling(protocol, &[("a", "{}")]), done(protocol)]);
        let (run, Outcome { ending, totals, .. }) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!((ending, totals.turns, totals.failed_attempts), (Ending::Finished, 2, 3));
        assert_eq!(run.tools.calls, ["a{}"]);
        // The turn that followed the reminder is signed against it, so it stays in the history.
        let told =
            server.bodies().into_iter().map(|it| it.to_string().matches("Your last").count());
        assert!(told.eq([0, 0, 1, 1, 1]), "{:#?}", server.bodies());
    }
}

/// Runs or resumes `run` against a server that gives nothing but `answer`.
async fn sitting(run: &mut Run, protocol: Protocol, answer: &Answer) -> Outcome {
    let server = Server::new(vec![answer.clone(); 20]);
    run.go(&client(&speaking(protocol, &server))).await
}

#[tokio::test]
async fn a_failed_parser_uses_no_turn_however_often_and_late_the_run_is_resumed() {
    let in_text = vec![(ChatCompletions, words(CALL_IN_TEXT))];
    for (protocol, bad) in [garbled_calls(), in_text].concat() {
        let (mut run, server) = (Run::new(), Server::new([calling(protocol, &[("a", "{}")])]));
        server.add(vec![bad; 20]);
        for _ in 0..3 {
            let outcome = run.go(&client(&speaking(protocol, &server))).await;
            assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 1));
            assert!(outcome.detail.unwrap().contains("Check that the server runs the tool parser"));
            run.backdate();
        }
    }
}

#[tokio::test]
async fn a_call_that_the_model_is_seen_to_have_broken_counts_at_once() {
    let broken = r#"<function=a>{"n": 1"#;
    let rejected = error(400, json!({"code": "tool_use_failed", "failed_generation": broken}));
    for bad in [words(broken), rejected] {
        let mut run = Run::new();
        run.task.budget.max_turns = Some(2);
        let outcome = sitting(&mut run, ChatCompletions, &bad).await;
        assert_eq!(outcome.ending, Ending::OutOfTurns);
        assert!(outcome.totals.usage.is_some(), "a rejection has made the tokens unknown");
        assert!(run.transcript().replies().all(|reply| reply.stop == Stop::Malformed));
    }
}

#[tokio::test]
async fn a_filter_or_a_missing_parser_never_counts_against_a_model() {
    let in_reasoning = chat(&[json!({"reasoning": CALL_IN_TEXT})], "stop");
    let unparsed = vec![(ChatCompletions, words(CALL_IN_TEXT)), (ChatCompletions, in_reasoning)];
    for (protocol, bad) in [filter_blocks(), unparsed].concat() {
        let mut run = Run::new();
        for _ in 0..3 {
            let outcome = sitting(&mut run, protocol, &bad).await;
            assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 0));
            run.backdate();
        }
        assert!(run.tools.calls.is_empty());
    }
}

#[tokio::test]
async fn silence_is_the_models_only_if_it_outlasts_an_outage_and_something_was_generated() {
    let nothing = (ChatCompletions, Answer::new(200, "data: [DONE]\n\n"));
    let cases = empty_replies().into_iter().map(|case| (case, Ending::Finished));
    for ((protocol, empty), ending) in cases.chain([(nothing, Ending::VendorFault)]) {
        let mut run = Run::new();
        for _ in 0..2 {
            let outcome = sitting(&mut run, protocol, &empty).await;
            assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 0));
        }
        run.backdate();
        assert_eq!(sitting(&mut run, protocol, &empty).await.ending, ending);
    }
}

#[tokio::test]
async fn an_old_outage_is_forgotten_once_the_server_has_worked() {
    let (empty, mut run) = (words(""), Run::new());
    sitting(&mut run, ChatCompletions, &empty).await;
    run.backdate();
    let server = Server::new([calling(ChatCompletions, &[("a", "{}")])]);
    server.add(vec![empty; 4]);
    let outcome = run.go(&client(&settings("local/m", &server))).await;
    assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 1));
}

#[tokio::test]
async fn what_a_parser_did_to_a_name_or_to_arguments_is_undone() {
    let cases = [
        ("a<|channel|>commentary", r#"{"n":1}"#),
        ("functions.a:0", r#"{}{"n":1}"#),
        (" a\n", r#"{"n":1}{"n":1}"#),
        ("aa", r#""{\"n\":1}""#),
    ];
    for protocol in [ChatCompletions, Messages, Responses] {
        for call in cases {
            let server = Server::new([calling(protocol, &[call]), done(protocol)]);
            let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
            assert_eq!(
                (&run.tools.calls[..], outcome.totals.failed_attempts),
                (&[r#"a{"n":1}"#.to_owned()][..], 0)
            );
            let sent = server.bodies()[1].to_string().replace('\\', "");
            assert_eq!(
                (sent.matches(r#""name":"a""#).count(), sent.matches(r#"{"n":1}"#).count()),
                (2, 1),
                "{sent}"
            );
        }
    }
}

#[tokio::test]
async fn fragments_find_their_calls_however_they_are_numbered() {
    let (one, two) = (r#"{"n":1}"#, r#"{"n":2}"#);
    let cases: [&[_]; 5] = [
        &[(0, "x", "a", ""), (0, "", "", one), (0, "y", "a", ""), (1, "", "", two)],
        &[
            (0, "x", "a", r#"{"n""#),
            (1, "", "", ":1}"),
            (2, "y", "a", r#"{"n""#),
            (3, "", "", ":2}"),
        ],
        &[(0, "x", "a", ""), (1, "y", "a", ""), (0, "y", "", two), (0, "x", "", one)],
        &[(0, "x", "a", ""), (1, "x", "a", ""), (0, "x", "", one), (1, "x", "", two)],
        &[(0, "x", "a", one), (1, "", "", two), (1, "y", "a", "")],
    ];
    for fragments in cases {
        let deltas: Vec<_> =
            fragments.iter().map(|&(n, id, name, more)| chat_call(n, id, name, more)).collect();
        let calls = read(ChatCompletions, chat(&deltas, "tool_calls")).await.calls;
        let numbers: Vec<_> =
            calls.iter().map(|call| (&*call.name, call.arguments["n"].as_u64())).collect();
        assert_eq!(numbers, [("a", Some(1)), ("a", Some(2))], "{fragments:?}");
        assert_ne!(calls[0].id, calls[1].id);
    }
}

#[tokio::test]
async fn content_in_parts_is_read_and_goes_back_as_parts() {
    let text = |words| json!({"type": "text", "text": words});
    let thinking = |words| json!({"type": "thinking", "thinking": [text(words)]});
    let deltas = [
        json!({"content": [thinking("Let me ")]}),
        json!({"content": [thinking("see."), text("So")]}),
        json!({"content": " be it."}),
        chat_call(0, "c", "a", "{}"),
    ];
    let server = Server::new([chat(&deltas, "tool_calls"), done(ChatCompletions)]);
    let transcript = Run::of(&settings("local/m", &server)).await.0.transcript();
    let reply = transcript.replies().next().unwrap();
    assert_eq!((&*reply.reasoning, &*reply.text), ("Let me see.", "So be it."));
    assert_eq!(
        server.bodies()[1]["messages"][2]["content"],
        json!([thinking("Let me see."), text("So be it.")])
    );
}

#[tokio::test]
async fn words_without_a_reason_end_a_run_only_with_a_server_that_gives_none() {
    let unexplained =
        |delta| Answer::events(&[json!({"choices": [{"delta": delta}]}), json!("data: [DONE]")]);
    let (call, words) =
        (unexplained(chat_call(0, "c", "a", "{}")), unexplained(json!({"content": "I will"})));
    for (first, failures) in [(call, 0), (calling(ChatCompletions, &[("a", "{}")]), 1)] {
        let server = Server::new([first, words.clone(), done(ChatCompletions)]);
        let (_, Outcome { ending, totals, .. }) = Run::of(&settings("local/m", &server)).await;
        assert_eq!((ending, totals.turns, totals.failed_attempts), (Ending::Finished, 2, failures));
    }
}

#[tokio::test]
async fn a_refusal_is_no_way_out_of_a_task_that_must_end_in_a_call() {
    let refusal = chat(&[json!({"refusal": "No."})], "stop");
    let mut run = Run::new();
    (run.task.closing_tool, run.task.budget.max_turns) = (Some("a".into()), Some(2));
    assert_eq!(sitting(&mut run, ChatCompletions, &refusal).await.ending, Ending::OutOfTurns);
}

#[tokio::test]
async fn a_single_question_is_never_reworded_with_a_reminder() {
    let server = Server::new(vec![words(""); 4]);
    let fault = ask(&client(&settings("local/m", &server))).await.0.reply.unwrap_err();
    assert_eq!((fault.kind, &server.bodies()[3]), (FaultKind::Empty, &server.bodies()[0]));
}
