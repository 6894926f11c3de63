//! What servers get wrong. None of it may decide a model's result.

use serde_json::{Value, json};

use crate::{
    User,
    common::assert_says,
    mock::{Chat, Mishap, Ollama},
    script::{self, Script},
};

/// The text of a file in `replies/`.
macro_rules! reply {
    ($name:literal) => {
        include_str!(concat!("replies/", $name))
    };
}

/// A user whose model builds an engine, and is then asked `times` for its second turn in vain.
fn troubled(status: u16, body: &'static str, times: usize) -> User {
    let user = User::new(&Chat::OpenRouter, Script::new([script::build_tiny()]));
    user.mock.state().mishaps = vec![(2, Mishap::Verbatim(status, body)); times].into();
    user
}

#[test]
fn a_call_runs_once_however_oddly_it_is_sent() {
    let (one, two) = (script::write("a.txt", "one"), script::write("b.txt", "two"));
    let cases = [
        (reply!("finish-eos-token.sse"), vec![one.clone()]),
        (reply!("finish-tool-call.sse"), vec![one.clone()]),
        (reply!("no-finish-reason.sse"), vec![one.clone()]),
        (reply!("arguments-sent-twice.sse"), vec![one.clone()]),
        (reply!("index-slips.sse"), vec![one, two]),
    ];
    for (stream, calls) in cases {
        let mut script = Script::new([calls, script::build_tiny()]);
        script.0[0].thought.clear();
        (1..).zip(&mut script.0[0].calls).for_each(|(nth, call)| call.id = format!("call_{nth}"));
        let user = User::new(&Chat::OpenRouter, script);
        user.mock.state().mishaps = [(1, Mishap::Verbatim(200, stream))].into();
        user.expect(0, user.asking("generate", &[]));
        assert_eq!(user.mock.turns_asked(), [1, 2, 3]);
        user.finished_run();
    }
}

#[test]
fn content_in_parts_is_kept_with_its_thinking() {
    let user = troubled(200, reply!("content-parts.sse"), 1);
    user.expect(0, user.asking("generate", &[]));
    let run = user.finished_run();
    let last =
        run["transcript"].as_array().unwrap().iter().rfind(|it| it["event"] == "turn").unwrap();
    assert_eq!(last["reply"]["text"], r#"{"move": "a1a8"}"#);
    assert_eq!(last["reply"]["reasoning"], "The back rank is open.");
}

/// The run stops with these words and no turn lost, and is finished once the server is well again.
fn stops_and_resumes(status: u16, body: &'static str, times: usize, words: [&str; 2]) {
    let user = troubled(status, body, times);
    let stderr = user.expect(1, user.asking("generate", &[])).stderr;
    words.iter().chain(&["--resume"]).for_each(|words| assert_says(&stderr, words));
    let run = user.run();
    assert_eq!((&run["status"], &run["turns"]), (&json!("vendor_fault"), &json!(1)));
    user.expect(0, user.asking("generate", &[]));
    assert_eq!(user.mock.turns_asked().len(), times + 2);
    user.finished_run();
}

#[test]
fn a_call_that_is_left_in_the_text_names_the_tool_parser() {
    let words =
        ["a call is left in the reply's text", "Check that the server runs the tool parser"];
    stops_and_resumes(200, reply!("call-left-in-text.sse"), 4, words);
}

#[test]
fn a_parsers_own_error_names_it() {
    let error = r#"{"error": "error parsing tool call: invalid character ']'"}"#;
    stops_and_resumes(500, error, 4, ["invalid character", "tool parser"]);
}

#[test]
fn empty_replies_do_not_finish_a_run() {
    let empty =
        "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"stop\"}]}\n\ndata: [DONE]\n\n";
    stops_and_resumes(200, empty, 4, ["the reply is empty", "go on later"]);
}

#[test]
fn a_filter_does_not_finish_a_run() {
    let blocked =
        "data: {\"choices\": [{\"finish_reason\": \"content_filter\"}]}\n\ndata: [DONE]\n\n";
    stops_and_resumes(200, blocked, 4, ["filter blocked", "never counts against a model"]);
}

#[test]
fn what_asking_again_cannot_mend_stops_at_once_with_its_remedy() {
    let paused = "data: {\"choices\": [{\"delta\": {\"content\": \"So\"}, \"finish_reason\": \"stop\", \
                  \"native_finish_reason\": \"CONTINUATION\"}]}\n\ndata: [DONE]\n\n";
    stops_and_resumes(200, paused, 1, ["Gemini paused it", "the provider `gemini`"]);
    let large =
        r#"{"error": {"message": "Request too large for m (TPM): Limit 30000, Requested 140000"}}"#;
    stops_and_resumes(429, large, 1, ["too large for the account", "raise the limit"]);
    let poor =
        r#"{"error": {"message": "You requested up to 100000 tokens, but can only afford 12"}}"#;
    stops_and_resumes(402, poor, 1, ["can only afford 12", "Add credit"]);
}

#[test]
fn a_request_is_made_again_where_that_helps() {
    let sglang = r#"{"object": "error", "message": "Requested token count exceeds the model's maximum context length of 32768 tokens. You requested a total of 102000 tokens: 2000 tokens from the input messages and 100000 tokens for the completion."}"#;
    let poor =
        r#"{"error": {"message": "You requested up to 100000 tokens, but can only afford 50064"}}"#;
    let cases = [
        (400, sglang, 30_704),
        (402, poor, 50_000),
        (400, reply!("tool-use-failed.400.json"), 100_000),
    ];
    for (status, body, cap) in cases {
        let user = troubled(status, body, 1);
        user.expect(0, user.asking("generate", &[]));
        assert_eq!(user.mock.turns_asked(), [1, 2, 2]);
        assert_eq!(user.finished_run()["per_turn"][1]["terms"]["parameters"]["max_tokens"], cap);
    }
}

#[test]
fn a_call_that_the_model_keeps_breaking_uses_its_turn() {
    let user = troubled(400, reply!("tool-use-failed.400.json"), 4);
    user.expect(0, user.asking("generate", &["--max-turns", "2", "--max-cost", "5"]));
    let run = user.run();
    assert_eq!((&run["status"], &run["cost_usd"]), (&json!("out_of_turns"), &json!(0.125)));
}

#[test]
fn a_full_context_ends_the_run_with_its_last_build() {
    let xai = r#"{"code": "invalid-argument", "error": "Failed to start sampling: [input_too_large] The prompt is too long for this model's context window (500333 tokens > 500000 tokens)"}"#;
    for body in [reply!("context-full.400.json"), xai] {
        let user = troubled(400, body, 1);
        user.expect(0, user.asking("generate", &[]));
        let run = user.run();
        assert!(run["status"] == "context_full" && run["engine"].is_string(), "{run:#}");
    }
}

#[test]
fn ollama_is_asked_for_a_context_that_holds_the_whole_run() {
    let long = script::write("table.h", &"// 123456789\n".repeat(9000));
    let user = User::new(&Ollama, Script::new([vec![long], script::build_tiny()]));
    user.expect(0, user.asking("generate", &[]));
    assert_eq!(user.mock.turns_asked(), [1, 2, 3]);
    let run = user.finished_run();
    let terms = |turn: usize| -> &Value { &run["per_turn"][turn]["terms"] };
    assert_eq!(
        [0, 1].map(|turn| &terms(turn)["parameters"]["options"]["num_ctx"]),
        [32_768, 65_536]
    );
    assert_eq!(
        (&terms(2)["quantization"], &terms(2)["parameters"]["think"]),
        (&json!("Q4_K_M"), &json!(true))
    );
}

#[test]
fn an_ollama_that_cannot_be_asked_for_a_context_stops_the_run_when_it_cuts_a_prompt() {
    // The mock counts the same tokens for every prompt, as a server does whose context is full.
    let user = User::new(&Chat::Ollama, Script::new([script::build_tiny()]));
    assert_says(&user.expect(1, user.asking("generate", &[])).stderr, "OLLAMA_CONTEXT_LENGTH");
    assert_eq!(
        (&user.run()["status"], user.mock.turns_asked()),
        (&json!("vendor_fault"), vec![1, 2])
    );
}
