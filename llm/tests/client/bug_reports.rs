//! Mistakes that other clients have made in public, each named by its report on GitHub.

use std::time::Duration;

use chessbench_llm::Protocol::*;
use chessbench_llm::{Ending, FaultKind, Flaw, RetryPolicy, Stop};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

/// anthropics/claude-code, issue 63835.
#[tokio::test]
async fn interleaved_thinking_goes_back_in_its_order() {
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let blocks = [
        thinking_block("First a.\n", "sig1"),
        tool_block("t1", "a", r#"{"z": 1, "a": 2}"#),
        (redacted.clone(), vec![]),
        thinking_block("", "sig2"),
        text_block("\n\n"),
        tool_block("t2", "bad", ""),
    ];
    let server = Server::new([messages(&blocks, "tool_use"), done(Messages)]);
    Run::of(&settings("anthropic/m", &server)).await;
    let sent = &server.bodies()[1]["messages"];
    let expected = json!([
        {"type": "thinking", "thinking": "First a.\n", "signature": "sig1"},
        {"type": "tool_use", "id": "t1", "name": "a", "input": {"z": 1, "a": 2}},
        redacted,
        {"type": "thinking", "thinking": "", "signature": "sig2"},
        {"type": "text", "text": "\n\n"},
        {"type": "tool_use", "id": "t2", "name": "bad", "input": {}},
    ]);
    assert_eq!(sent[1]["content"].to_string(), expected.to_string());
    let results = json!([
        {"type": "tool_result", "tool_use_id": "t1", "content": "did a", "is_error": false},
        {"type": "tool_result", "tool_use_id": "t2", "content": "no", "is_error": true},
    ]);
    assert_eq!(sent[2], json!({"role": "user", "content": results}));
}

/// vercel/ai, issue 7543.
#[tokio::test]
async fn a_reasoning_id_never_goes_back_without_its_encrypted_content() {
    let whole = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "E"});
    let bare = json!({"type": "reasoning", "id": "rs_2", "summary": []});
    let server = Server::new([
        responses(&[whole.clone(), call_item("c1", "a", "{}")], "completed"),
        responses(&[bare, call_item("c2", "a", "{}")], "completed"),
        done(Responses),
    ]);
    Run::of(&settings("openai/m", &server)).await;
    let body = &server.bodies()[2];
    assert_eq!(body["store"], false);
    let expected = json!([
        {"role": "user", "content": "user"},
        whole,
        call_item("c1", "a", "{}"),
        {"type": "function_call_output", "call_id": "c1", "output": "did a"},
        {"type": "function_call", "call_id": "c2", "name": "a", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c2", "output": "did a"},
    ]);
    assert_eq!(body["input"], expected);
}

/// pipecat-ai/pipecat, pull request 3420.
#[tokio::test]
async fn parallel_gemini_calls_stay_in_one_content() {
    let parts = [
        json!({"functionCall": {"name": "a", "args": {}}, "thoughtSignature": "a+b/c=="}),
        json!({"functionCall": {"name": "bad", "id": "given"}}),
    ];
    let server = Server::new([gemini(&parts, "STOP"), done(Gemini)]);
    Run::of(&settings("gemini/m", &server)).await;
    let expected = json!([
        {"role": "user", "parts": [{"text": "user"}]},
        {"role": "model", "parts": parts},
        {"role": "user", "parts": [
            {"functionResponse": {"name": "a", "response": {"output": "did a"}}},
            {"functionResponse": {"name": "bad", "id": "given", "response": {"error": "no"}}},
        ]},
    ]);
    assert_eq!(server.bodies()[1]["contents"], expected);
}

/// bytedance/deer-flow, issue 3043.
#[tokio::test]
async fn kimi_gets_reasoning_content_on_every_message_with_calls() {
    let thought = |text| json!({"reasoning_content": text});
    let server = Server::new([
        chat(&[thought("Let me "), thought("see."), chat_call(0, "c1", "a", "{}")], "tool_calls"),
        chat(&[chat_call(0, "c2", "a", "{}")], "tool_calls"),
        done(ChatCompletions),
    ]);
    Run::of(&settings("moonshot/m", &server)).await;
    let sent = &server.bodies()[2]["messages"];
    assert_eq!(sent[2]["reasoning_content"], "Let me see.");
    assert_eq!(sent[4]["reasoning_content"], " ");
}

/// agno-agi/agno, issue 8794.
#[tokio::test]
async fn openrouter_reasoning_fragments_are_merged_under_their_signature() {
    let encrypted = json!({"type": "reasoning.encrypted", "index": 0, "data": "E"});
    let deltas = [
        json!({"type": "reasoning.text", "index": 0, "text": "One ", "signature": ""}),
        json!({"type": "reasoning.text", "index": 0, "text": "two."}),
        json!({"type": "reasoning.text", "index": 0, "signature": "sig1"}),
        json!({"type": "reasoning.text", "index": 0, "text": "Three.", "signature": "sig2"}),
        encrypted.clone(),
        encrypted.clone(),
    ];
    let mut deltas = deltas.map(|detail| json!({"reasoning_details": [detail]})).to_vec();
    deltas.push(chat_call(0, "c1", "a", "{}"));
    let server = Server::new([chat(&deltas, "tool_calls"), done(ChatCompletions)]);
    Run::of(&settings("openrouter/anthropic/m", &server)).await;
    let expected = json!([
        {"type": "reasoning.text", "index": 0, "text": "One two.", "signature": "sig1"},
        {"type": "reasoning.text", "index": 0, "text": "Three.", "signature": "sig2"},
        encrypted,
        encrypted,
    ]);
    assert_eq!(server.bodies()[1]["messages"][2]["reasoning_details"], expected);
}

/// NousResearch/hermes-agent, issue 35151.
#[tokio::test]
async fn cut_arguments_are_an_error_and_not_an_empty_success() {
    for arguments in [r#"{"path": "a", "content": "int"#, ""] {
        let cut = chat(&[chat_call(0, "c1", "write_file", arguments)], "length");
        let server = Server::new([cut, done(ChatCompletions)]);
        let (run, outcome) = Run::of(&settings("deepseek/m", &server)).await;
        assert_eq!((run.tools.calls.len(), outcome.totals.turns), (0, 2));
        let [result] = &run.results()[..] else { panic!("one result") };
        assert!(result.is_error && result.text.contains("128000 tokens"), "{result:?}");
        let sent = &server.bodies()[1]["messages"];
        assert_eq!(sent[2]["tool_calls"][0]["function"]["arguments"], "{}");
        assert_eq!(sent[3]["content"], result.text);
    }
}

/// vllm-project/vllm, issue 58228.
#[tokio::test]
async fn a_reply_at_the_cap_is_cut_whatever_the_server_calls_it() {
    let repaired = r#"{"path": "a", "content": "int"}"#;
    for (cap, stop) in [(OUTPUT, Stop::Cut), (OUTPUT + 1, Stop::Normal)] {
        let server = Server::new([chat(&[chat_call(0, "c1", "a", repaired)], "tool_calls")]);
        let mut settings = settings("vllm/m", &server);
        settings.max_output_tokens = Some(cap);
        let reply = ask(&client(&settings)).await.0.reply.unwrap();
        assert_eq!(reply.stop, stop);
        assert_eq!(reply.calls[0].flaw, (stop == Stop::Cut).then(|| Flaw::Cut(repaired.into())));
    }
}

/// ollama/ollama, issue 15457.
#[tokio::test]
async fn calls_that_share_an_index_are_not_fused() {
    for ids in [["c1", "c2"], ["", ""]] {
        let calls =
            [chat_call(0, ids[0], "a", r#"{"n":1}"#), chat_call(0, ids[1], "a", r#"{"n":2}"#)];
        let server = Server::new([chat(&calls, "tool_calls"), done(ChatCompletions)]);
        let (run, _) = Run::of(&settings("ollama/m", &server)).await;
        assert_eq!(run.tools.calls, [r#"a{"n":1}"#, r#"a{"n":2}"#]);
        let sent = &server.bodies()[1]["messages"];
        assert_ne!(sent[3]["tool_call_id"], sent[4]["tool_call_id"]);
        assert_eq!(sent[4]["tool_call_id"], sent[2]["tool_calls"][1]["id"]);
    }
}

/// NousResearch/hermes-agent, pull request 83882.
#[tokio::test]
async fn a_malformed_function_call_does_not_end_the_run() {
    let malformed = gemini(&[], "MALFORMED_FUNCTION_CALL");
    let server = Server::new(vec![malformed; 6]);
    server.add([calling(Gemini, &[("a", "{}")]), done(Gemini)]);
    let (mut run, outcome) = Run::of(&settings("gemini/m", &server)).await;
    assert_eq!(outcome.ending, Ending::VendorFault);
    assert_eq!(run.go(&client(&settings("gemini/m", &server))).await.ending, Ending::Finished);
    let stops: Vec<_> = run.transcript().replies().map(|reply| reply.stop).collect();
    assert_eq!(stops, [Stop::Normal, Stop::Normal]);
    let told = server.bodies()[6]["contents"].as_array().unwrap().last().unwrap().clone();
    assert_eq!(told["role"], "user");
    assert!(told.to_string().contains("could not be read"), "{told}");
}

/// brightwave-inc/tidebreak, pull request 1122.
#[tokio::test]
async fn an_error_in_the_stream_discards_the_partial_turn() {
    let errors = [
        "data: {\"error\": {\"code\": 502, \"message\": \"Overloaded\"}}\n\ndata: [DONE]\n\n",
        "event: error\ndata: {\"type\": \"error\", \"error\": {\"type\": \"overloaded_error\", \"message\": \"Overloaded\"}}\n\n",
        "data: {\"type\": \"error\", \"code\": \"server_error\", \"message\": \"Overloaded\"}\n\n",
        "{\n  \"error\": {\n    \"code\": 503,\n    \"message\": \"Overloaded\"\n  }\n}\n",
    ];
    for (protocol, error) in PROTOCOLS.into_iter().zip(errors) {
        let mut broken = calling(protocol, &[("partial", "{}")]);
        *broken.chunks.last_mut().unwrap() = error.into();
        let server = Server::new([broken, calling(protocol, &[("a", "{}")]), done(protocol)]);
        let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
        assert_eq!(run.tools.calls, ["a{}"], "{protocol}");
        assert_eq!((outcome.totals.turns, outcome.totals.failed_attempts), (2, 1));
        assert_eq!(server.bodies()[0], server.bodies()[1]);
        assert!(std::fs::read_to_string(&run.path).unwrap().contains("Overloaded"));
    }
}

/// AntigmaLabs/ante, issue 187.
#[tokio::test]
async fn keep_alives_and_argument_deltas_hold_off_the_idle_timer() {
    let policy = RetryPolicy { idle: Duration::from_secs(1), ..sleepless() };
    let mut deltas = vec![chat_call(0, "c1", "a", "{\"text\": \"")];
    deltas.extend(vec![chat_call(0, "", "", "x"); 30]);
    deltas.push(chat_call(0, "", "", "\"}"));
    let mut slow = Answer { pause: policy.idle / 25, ..chat(&deltas, "tool_calls") };
    slow.chunks.splice(..0, vec![b": keep-alive\n\n".to_vec(); 30]);
    let server = Server::new([Answer::new(200, "").hanging(), slow]);
    let client = client(&settings("local/m", &server)).with_retry_policy(policy);
    let (completion, _) = ask(&client).await;
    assert_eq!(completion.reply.unwrap().calls[0].arguments["text"], "x".repeat(30));
    let [silent] = &completion.failed[..] else { panic!("{:?}", completion.failed) };
    assert_eq!(silent.fault.kind, FaultKind::Stream);
    assert_eq!(silent.fault.message, "nothing arrived for 1s");
}

/// letterstory/lettertrace, pull request 34.
#[tokio::test]
async fn geminis_delay_is_read_from_the_body() {
    let error = json!({"error": {
        "code": 429,
        "status": "RESOURCE_EXHAUSTED",
        "message": "You exceeded your current quota, please check your plan and billing details.",
        "details": [
            {"violations": [{"quotaId": "GenerateRequestsPerMinutePerProjectPerModel"}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "38s"},
        ],
    }});
    let server = Server::new([Answer::new(429, error), done(Gemini)]);
    let (completion, waits) = ask(&client(&settings("gemini/m", &server))).await;
    assert!(completion.reply.is_ok());
    assert_eq!(waits, [Duration::from_secs(38)]);
}
