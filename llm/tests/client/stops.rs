//! The ways in which a reply can end.

use chessbench_llm::Protocol::*;
use chessbench_llm::{Ending, FaultKind, RetryPolicy, Stop};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

#[tokio::test]
async fn a_cut_spends_its_turn_and_loses_only_the_last_call() {
    for protocol in PROTOCOLS {
        let cut = reply(protocol, &[("a", r#"{"n":1}"#), ("b", r#"{"n":"#)], reasons(protocol)[1]);
        let server = Server::new([cut, done(protocol)]);
        let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Finished, 2), "{protocol}");
        assert_eq!(run.tools.calls, [r#"a{"n":1}"#], "{protocol}");
        let sent = server.bodies()[1].to_string();
        assert!(sent.contains("cut off at the output limit of 128000 tokens"), "{sent}");
        assert!(!sent.contains(r#"{\"n\":""#), "broken JSON was sent back: {sent}");
    }
}

#[tokio::test]
async fn a_cut_during_reasoning_leaves_a_history_that_vendors_accept() {
    let thinking = |signature| messages(&[thinking_block("Hm", signature)], "max_tokens");
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "E"});
    let filler = json!({"type": "text", "text": "(cut off)"});
    let signed = json!({"type": "thinking", "thinking": "Hm", "signature": "sig"});
    let cases = [
        (
            Messages,
            thinking(""),
            "messages",
            vec![json!({"role": "assistant", "content": [filler]})],
        ),
        (
            Messages,
            thinking("sig"),
            "messages",
            vec![json!({"role": "assistant", "content": [signed, filler]})],
        ),
        (Responses, responses(&[reasoning], "max_output_tokens"), "input", vec![]),
        (Gemini, gemini(&[json!({"text": ""})], "MAX_TOKENS"), "contents", vec![]),
        (
            ChatCompletions,
            chat(&[json!({"reasoning": "Hm"})], "length"),
            "messages",
            vec![json!({"role": "assistant", "content": "(cut off)", "reasoning": "Hm"})],
        ),
    ];
    for (protocol, cut, key, echoed) in cases {
        let server = Server::new([cut, done(protocol)]);
        let (_, outcome) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Finished, 2));
        let history = |request: usize| server.bodies()[request][key].as_array().unwrap().clone();
        let mut added = history(1).split_off(history(0).len());
        assert!(added.pop().unwrap().to_string().contains("Your reply was cut off"));
        assert_eq!(added, echoed, "{protocol}");
    }
}

#[tokio::test]
async fn a_models_own_refusal_ends_the_run_and_runs_nothing() {
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    let call = chat_call(0, "c", "a", "{}");
    let cases = [
        (ChatCompletions, chat(&[json!({"refusal": "No."}), call], "stop")),
        (Responses, responses(&[refusal, call_item("c", "a", "{}")], "completed")),
    ];
    for (protocol, answer) in cases {
        let server = Server::new([answer]);
        let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Refused, 1), "{protocol}");
        assert!(run.tools.calls.is_empty());
    }
}

#[tokio::test]
async fn an_unknown_stop_is_the_vendors_fault_and_no_turn() {
    for protocol in PROTOCOLS {
        let server = Server::new([reply(protocol, &[("a", "{}")], "novel_reason")]);
        let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (Ending::VendorFault, 0));
        assert!(
            outcome
                .detail
                .unwrap()
                .starts_with("the reply ended for an unknown reason: novel_reason. Go on")
        );
        assert_eq!(outcome.totals.failed_usage, usage(INPUT, 0, 0, OUTPUT));
        assert!(run.tools.calls.is_empty());
    }
}

#[tokio::test]
async fn stops_that_are_the_servers_failure_are_retried() {
    let failed =
        json!({"type": "response.failed", "response": {"error": {"code": "server_error"}}});
    let cases = [
        (ChatCompletions, chat(&[], "insufficient_system_resource")),
        (ChatCompletions, chat(&[], "error")),
        (Messages, reply(Messages, &[("a", "{}")], "schema_enforcement_failed")),
        (Responses, Answer::events(&[failed])),
        (Gemini, gemini(&[], "MALFORMED_RESPONSE")),
        (Gemini, gemini(&[], "OTHER")),
    ];
    for (protocol, answer) in cases {
        let server = Server::new([answer, done(protocol)]);
        let (completion, _) = ask(&client(&speaking(protocol, &server))).await;
        assert_eq!(completion.reply.unwrap().text, "Well♞");
        assert_eq!(completion.failed[0].fault.kind, FaultKind::Server, "{protocol}");
    }
}

#[tokio::test]
async fn a_stream_closed_at_any_byte_is_whole_or_is_no_turn() {
    for protocol in PROTOCOLS {
        let bytes = calling(protocol, &[("a", r#"{"n":1}"#), ("b", "{}")]).chunks.concat();
        let server = Server::new([]);
        let policy = RetryPolicy { retries: 0, ..sleepless() };
        let client = client(&speaking(protocol, &server)).with_retry_policy(policy);
        let mut whole = 0;
        for length in 0..=bytes.len() {
            server.add([Answer { chunks: vec![bytes[..length].to_vec()], ..Answer::new(200, "") }]);
            match ask(&client).await.0.reply {
                Ok(reply) => {
                    assert_eq!(
                        (&*reply.text, reply.calls.len()),
                        ("Well♞", 2),
                        "{protocol} {length}"
                    );
                    whole += 1;
                }
                Err(fault) => assert_eq!((fault.kind, whole), (FaultKind::Stream, 0), "{length}"),
            }
        }
        assert!((1..bytes.len() / 2).contains(&whole), "{protocol}: {whole}");
    }
}

#[tokio::test]
async fn reading_stops_at_the_last_event_and_skips_unknown_ones() {
    for protocol in PROTOCOLS {
        let mut answer = done(protocol).hanging();
        answer.chunks.insert(1, b"event: novelty\ndata: {\"type\": \"novelty\"}\n\n".to_vec());
        let reply = read(protocol, answer.chopped(1)).await;
        assert_eq!((&*reply.text, reply.model.as_deref()), ("Well♞", Some("m-1")));
        assert_eq!(reply.usage, usage(INPUT, 0, 0, OUTPUT));
    }
}

#[tokio::test]
async fn a_server_that_cannot_stream_is_understood() {
    let call = json!({"id": "c", "function": {"name": "a", "arguments": {"n": 1}}});
    let message = json!({"content": null, "tool_calls": [call]});
    let body = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let reply = read(ChatCompletions, Answer::new(200, format!("{body:#}"))).await;
    assert_eq!((&reply.calls[0].arguments, reply.usage), (&json!({"n": 1}), None));
}

#[tokio::test]
async fn a_paused_turn_is_continued_and_billed_as_one() {
    let first = messages(&[text_block("So. ")], "pause_turn");
    let server = Server::new([first, Answer::new(529, ""), calling(Messages, &[("a", "{}")])]);
    let reply = ask(&client(&speaking(Messages, &server))).await.0.reply.unwrap();
    assert_eq!((&*reply.text, reply.calls.len(), reply.stop), ("So. Well♞", 1, Stop::Normal));
    assert_eq!(reply.usage, usage(2 * INPUT, 0, 0, 2 * OUTPUT));
    assert_eq!(reply.raw.as_array().unwrap().len(), 3);
    let so_far = json!({"role": "assistant", "content": [{"type": "text", "text": "So. "}]});
    assert_eq!(server.bodies()[2]["messages"][1], so_far);
}

#[tokio::test]
async fn gemini_is_sent_the_same_request_with_its_continuation_token() {
    let first = gemini(&[json!({"text": "So. "})], "CONTINUATION");
    let server = Server::new([first, done(Gemini)]);
    let client = client(&speaking(Gemini, &server));
    let reply = ask(&client).await.0.reply.unwrap();
    assert_eq!((&*reply.text, reply.usage), ("So. Well♞", usage(2 * INPUT, 0, 0, 2 * OUTPUT)));
    let mut expected = server.bodies()[0].clone();
    expected["continuationToken"] = "dG9rZW4=".into();
    assert_eq!(server.bodies()[1], expected);
}

#[tokio::test]
async fn a_full_context_is_an_ending_of_its_own_once_the_model_has_had_a_turn() {
    let error = json!({"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}});
    let overflow = Answer::new(400, error);
    let filled = reply(Messages, &[("a", "{}"), ("b", "{")], "model_context_window_exceeded");
    let cases = [
        (vec![calling(Messages, &[("a", "{}")]), overflow.clone()], Ending::ContextFull, 1),
        (vec![filled], Ending::ContextFull, 1),
        (vec![overflow], Ending::VendorFault, 0),
    ];
    for (answers, ending, turns) in cases {
        let server = Server::new(answers.clone());
        let (run, outcome) = Run::of(&speaking(Messages, &server)).await;
        assert_eq!((outcome.ending, outcome.totals.turns), (ending, turns));
        assert_eq!((run.tools.calls.len(), server.bodies().len()), (turns as usize, answers.len()));
    }
}
