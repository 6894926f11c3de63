//! What each vendor is sent, and what is learned from its answers.

use std::sync::{Arc, Barrier};

use chessbench_llm::Protocol::{self, *};
use chessbench_llm::{Client, Effort, FaultKind, RetryPolicy, Settings, SetupError};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

#[test]
fn names_are_parsed_and_settings_stored() {
    let mut settings: Settings = " OpenRouter/anthropic/Claude:nitro".parse().unwrap();
    assert_eq!((&*settings.provider, &*settings.model), ("openrouter", "anthropic/Claude:nitro"));
    settings.effort = Some("X-High".parse().unwrap());
    let stored = serde_json::to_value(client(&settings).settings()).unwrap();
    assert_eq!(stored["base_url"], "https://openrouter.ai/api/v1");
    assert_eq!(
        (&stored["protocol"], &stored["effort"]),
        (&json!("chat-completions"), &json!("xhigh"))
    );
    assert_eq!(&serde_json::from_value::<Settings>(stored).unwrap(), client(&settings).settings());

    for protocol in PROTOCOLS {
        assert_eq!(protocol.to_string().to_uppercase().parse::<Protocol>().unwrap(), protocol);
    }
    assert!(["gpt", "/gpt", "openai/"].iter().all(|name| name.parse::<Settings>().is_err()));
    let unknown = Client::new(&"antropic/m".parse().unwrap(), |_| None).unwrap_err();
    assert!(matches!(unknown, SetupError::UnknownProvider { .. }));
    settings.temperature = Some(f64::NAN);
    assert!(matches!(Client::new(&settings, |_| None), Err(SetupError::Parameter(_))));
}

#[tokio::test]
async fn a_base_url_may_be_written_in_any_usual_way() {
    let gemini = "/v1beta/models/m:streamGenerateContent?alt=sse";
    let cases = [
        (ChatCompletions, "/v1/", "/v1/chat/completions"),
        (ChatCompletions, "/v1/chat/completions", "/v1/chat/completions"),
        (Responses, "/openai/v1", "/openai/v1/responses"),
        (Messages, "", "/v1/messages"),
        (Messages, "/v1", "/v1/messages"),
        (Messages, "/anthropic", "/anthropic/v1/messages"),
        (Gemini, "/", gemini),
        (Gemini, "/v1beta", gemini),
    ];
    for (protocol, base, path) in cases {
        let server = Server::new([done(protocol)]);
        let mut settings = speaking(protocol, &server);
        settings.base_url = Some(format!("http://{}{base}", server.address).parse().unwrap());
        ask(&client(&settings)).await;
        assert_eq!(server.requests()[0].target, format!("POST {path}"));
    }
}

#[tokio::test]
async fn parameters_and_caching_are_in_each_vendors_words() {
    let hour = json!({"type": "ephemeral", "ttl": "1h"});
    let cases = [
        (
            "anthropic/m",
            json!({"/max_tokens": 999, "/thinking/type": "adaptive", "/output_config/effort": "high", "/cache_control": hour, "/tools/0/eager_input_streaming": true}),
        ),
        (
            "openai/m",
            json!({"/max_output_tokens": 999, "/reasoning/effort": "high", "/store": false}),
        ),
        ("xai/m", json!({"/max_output_tokens": 999, "/include/0": "reasoning.encrypted_content"})),
        (
            "gemini/m",
            json!({"/generationConfig/maxOutputTokens": 999, "/generationConfig/thinkingConfig/thinkingLevel": "HIGH"}),
        ),
        (
            "deepseek/m",
            json!({"/max_tokens": 999, "/thinking/type": "enabled", "/reasoning_effort": "high"}),
        ),
        ("kimi/kimi-k3", json!({"/max_completion_tokens": 999, "/reasoning_effort": "high"})),
        ("kimi/kimi-k2.5", json!({"/thinking/type": "enabled", "/reasoning_effort": null})),
        ("openrouter/anthropic/m", json!({"/reasoning/effort": "high", "/cache_control": hour})),
        (
            "ollama/m",
            json!({"/max_tokens": 999, "/reasoning_effort": "high", "/stream_options/include_usage": true}),
        ),
    ];
    for (name, fields) in cases {
        let plain = bodies(name, vec![], |_| {}).await[0].to_string();
        assert!(!plain.contains("temperature"), "{plain}");
        let set = |it: &mut Settings| {
            (it.effort, it.max_output_tokens, it.temperature) =
                (Some(Effort::High), Some(999), Some(0.5));
        };
        let body = &bodies(name, vec![], set).await[0];
        assert!(body.to_string().contains("\"temperature\":0.5"), "{body}");
        for (pointer, value) in fields.as_object().unwrap() {
            assert_eq!(body.pointer(pointer).unwrap_or(&Value::Null), value, "{name} {pointer}");
        }
    }
}

#[tokio::test]
async fn anthropic_gets_the_older_version_only_for_a_temperature() {
    for (temperature, version) in [(None, "2026-10-21"), (Some(1.0), "2023-06-01")] {
        let server = Server::new([done(Messages)]);
        let mut settings = settings("anthropic/m", &server);
        settings.temperature = temperature;
        ask(&client(&settings)).await;
        let request = server.requests().pop().unwrap();
        assert_eq!(request.headers["anthropic-version"], version);
        assert!(request.body.get("cache_control").is_none(), "a single question was cached");
    }
}

#[tokio::test]
async fn the_default_cap_is_one_figure_for_all_or_a_smaller_published_maximum() {
    for (maximum, expected) in [(65_536, 65_536), (384_000, 128_000)] {
        let cases = [
            ("anthropic/m", Messages, json!({"max_tokens": maximum})),
            ("gemini/models/m", Gemini, json!({"outputTokenLimit": maximum})),
        ];
        for (name, protocol, description) in cases {
            let server = Server::new(vec![done(protocol); 3]);
            let client = client(&settings(name, &server));
            let cap = async || ask(&client).await.0.reply.unwrap().max_output_tokens.unwrap();
            server.describe(Answer::new(503, ""));
            assert_eq!(cap().await, 128_000);
            server.describe(Answer::new(200, description));
            assert_eq!([cap().await, cap().await], [expected; 2]);
            assert!(server.bodies()[2].to_string().contains(&format!(":{expected}")));
            let lookups =
                server.requests().into_iter().filter(|it| it.target == "GET /v1/models/m");
            assert_eq!(lookups.count(), 2);
        }
    }
}

#[tokio::test]
async fn a_cap_that_is_rejected_without_a_figure_is_halved() {
    for message in
        ["Invalid max_tokens", "[input_too_large] Current message (9 tokens) exceeds budget"]
    {
        let sent = bodies("local/m", vec![rejection(message); 2], |_| {}).await;
        assert!(
            sent.iter()
                .map(|body| &body["max_tokens"])
                .eq(&[128_000, 64_000, 32_000].map(Value::from))
        );
    }
}

#[tokio::test]
async fn a_maximum_is_learned_from_a_rejection_unless_the_user_chose_the_cap() {
    let messages = [
        "max_tokens is too large: 64000. This model supports at most 8192 completion tokens",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens",
        "`max_tokens` must be less than or equal to `8192`",
        "it has a maxOutputTokens value of 64000 but the range is from 1 (inclusive) to 8193 (exclusive)",
    ];
    for message in messages {
        let answers = [rejection(message), done(ChatCompletions), done(ChatCompletions)];
        let server = Server::new(answers);
        let mut settings = settings("local/m", &server);
        let learner = client(&settings);
        for failures in [1, 0] {
            let (completion, _) = ask(&learner).await;
            assert_eq!(completion.reply.unwrap().max_output_tokens, Some(8192), "{message}");
            assert_eq!(completion.failed.len(), failures);
        }
        server.add([rejection(message), done(ChatCompletions)]);
        settings.max_output_tokens = Some(64_000);
        assert_eq!(ask(&client(&settings)).await.0.reply.unwrap_err().kind, FaultKind::Rejected);
    }
}

#[tokio::test]
async fn our_own_cap_never_fills_the_context() {
    let context = "This model's maximum context length is 70000 tokens";
    let cases = [
        (format!("{context}. However, you requested 74000 tokens (10000 in the messages)"), 59_936),
        (format!("{context}. However, you requested about 74,000 tokens"), 59_936),
        (
            format!("{context} and your request has 10000 input tokens (64000 > 70000 - 10000)"),
            59_936,
        ),
        (format!("{context}, and your prompt contains at least 6001 input tokens"), 48_000),
        (
            "input length and `max_tokens` exceed context limit: 10000 + 64000 > 70000".into(),
            59_936,
        ),
        (
            "Requested token count exceeds the model's maximum context length of 70000 tokens. \
             You requested a total of 74000 tokens: 10000 tokens from the input messages"
                .into(),
            59_936,
        ),
        (
            "`inputs` tokens + `max_new_tokens` must be <= 70000. Given: 10000 `inputs` tokens"
                .into(),
            59_936,
        ),
        ("Your request exceeded model token limit: 70000 (requested: 74000)".into(), 59_936),
    ];
    for (message, cap) in cases {
        assert_eq!(
            bodies("local/m", vec![rejection(&message)], |it| it.max_output_tokens = Some(64_000))
                .await[1]["max_tokens"],
            cap
        );
    }
    let server =
        Server::new([rejection(&format!("{context}. However, you requested 197500 tokens"))]);
    let fault = ask(&client(&settings("local/m", &server))).await.0.reply.unwrap_err();
    assert_eq!((fault.kind, server.bodies().len()), (FaultKind::ContextFull, 1));
}

#[tokio::test]
async fn a_request_is_reworded_for_a_model_that_lacks_a_feature() {
    let cases = [
        (
            "anthropic/m",
            "adaptive thinking is not supported on this model",
            "/thinking",
            json!({"type": "enabled", "budget_tokens": 24_576}),
        ),
        (
            "gemini/m",
            "Thinking level is not supported for this model.",
            "/generationConfig/thinkingConfig/thinkingBudget",
            json!(24_576),
        ),
        (
            "openai/m",
            "Your organization must be verified to generate reasoning summaries.",
            "/reasoning",
            json!({"effort": "high"}),
        ),
        (
            "openai/m",
            "Encrypted content is not supported with this model.",
            "/include",
            Value::Null,
        ),
        (
            "azure/m",
            "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            "/max_completion_tokens",
            json!(128_000),
        ),
    ];
    for (name, message, pointer, value) in cases {
        let bodies =
            bodies(name, vec![rejection(message)], |it| it.effort = Some(Effort::High)).await;
        assert_eq!(bodies[1].pointer(pointer).unwrap_or(&Value::Null), &value, "{message}");
    }
}

#[tokio::test]
async fn sixty_four_requests_can_be_in_flight_at_once() {
    // No request is answered until all have arrived.
    let answer = Answer { barrier: Some(Arc::new(Barrier::new(64))), ..done(ChatCompletions) };
    let server = Server::new(vec![answer; 64]);
    let policy = RetryPolicy { idle: std::time::Duration::from_secs(60), ..sleepless() };
    let client = client(&settings("local/m", &server)).with_retry_policy(policy);
    let tasks = std::iter::repeat_n(client, 64).map(|client| async move { ask(&client).await.0 });
    for completion in tasks.collect::<tokio::task::JoinSet<_>>().join_all().await {
        assert_eq!((completion.reply.unwrap().text, completion.failed), ("Well♞".into(), vec![]));
    }
}
