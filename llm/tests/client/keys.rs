//! Finding keys, and keeping them secret.

use chessbench_llm::Protocol::*;
use chessbench_llm::{Client, Conversation, Ending, FaultKind, Progress, Settings, SetupError};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

fn refusal(settings: &Settings, value: Option<&str>) -> SetupError {
    Client::new(settings, |_| value.map(str::to_owned)).unwrap_err()
}

#[test]
fn a_missing_key_is_named() {
    let variables = [
        ("Anthropic/m", "ANTHROPIC_API_KEY"),
        ("openai/m", "OPENAI_API_KEY"),
        ("gemini/m", "GOOGLE_API_KEY or GEMINI_API_KEY"),
        ("xai/m", "XAI_API_KEY"),
        ("deepseek/m", "DEEPSEEK_API_KEY"),
        ("moonshot/m", "MOONSHOT_API_KEY or KIMI_API_KEY"),
        ("openrouter/vendor/m", "OPENROUTER_API_KEY"),
    ];
    for (name, expected) in variables {
        for value in [None, Some(" ")] {
            let error = refusal(&name.parse().unwrap(), value);
            assert!(
                matches!(&error, SetupError::MissingKey { variable, .. } if variable == expected)
            );
        }
    }
}

#[test]
fn a_key_in_the_wrong_place_or_shape_is_not_repeated() {
    let mut settings: Settings = "openai/m".parse().unwrap();
    let error = refusal(&settings, Some("sk-one\ntwo"));
    assert_eq!(
        error.to_string(),
        "OPENAI_API_KEY holds characters that no key has; copy the key again"
    );
    for key in [KEY, "gsk_7Hq2vXw9LmN4pRt67Hq2vXw9"] {
        settings.api_key_env = Some(key.into());
        assert!(matches!(refusal(&settings, None), SetupError::KeyVariable));
    }
}

#[tokio::test]
async fn a_server_of_ones_own_is_sent_no_vendors_key() {
    for name in ["local/m", "ollama/m"] {
        let server = Server::new([done(ChatCompletions)]);
        let client = Client::new(&settings(name, &server), |name| panic!("{name} was looked up"));
        ask(&client.unwrap()).await.0.reply.unwrap();
        assert!(!server.requests()[0].headers.contains_key("authorization"));
    }
}

#[tokio::test]
async fn a_key_that_the_server_repeats_is_masked_everywhere() {
    let error = json!({"error": {"message": format!("{} {KEY} is busy", "long ".repeat(397))}});
    let server = Server::new([
        Answer::new(500, &error),
        Answer::events(&[json!({"choices": [{"delta": {"content": KEY}}]}), error]),
        chat(
            &[json!({"content": KEY}), chat_call(0, "c", "a", &json!({"k": KEY}).to_string())],
            "stop",
        ),
        Answer::new(401, format!("Incorrect API key: {KEY}")),
    ]);
    let client = client(&settings("deepseek/m", &server));
    let mut run = Run::new();
    let outcome = run.go(&client).await;
    assert_eq!(
        outcome.detail.as_deref().unwrap(),
        "the key was refused (HTTP 401): Incorrect API key: [redacted]; check DEEPSEEK_API_KEY"
    );
    let all = format!("{client:?} {outcome:?} {}", std::fs::read_to_string(&run.path).unwrap());
    assert!(!all.contains(&KEY[..9]), "{all}");
    assert_eq!(server.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[tokio::test]
async fn a_key_is_masked_in_progress_in_a_fields_name_and_across_parts() {
    let (start, end) = KEY.split_at(9);
    let parts = [
        json!({"text": format!("é {start}")}),
        json!({"text": format!("{end} ♞")}),
        json!({"functionCall": {"name": KEY, "args": {"path": KEY, KEY: 1}}}),
    ];
    let server = Server::new([gemini(&parts, "STOP")]);
    let (client, mut shown) = (client(&settings("gemini/m", &server)), String::new());
    let show = |progress: Progress<'_>| shown += &format!("{progress:?}");
    let reply = client.complete(&Conversation::new("", "user"), show).await.reply.unwrap();
    assert!(shown.contains(r#"name: "[redacted]", path: Some("[redacted]")"#), "{shown}");
    assert_eq!((&*reply.text, &reply.raw[0]["text"]), ("é [redacted] ♞", &json!("é *********")));
    let all = format!("{shown} {reply:?}");
    assert!(!all.contains(start) && !all.contains(end), "{all}");
}

#[tokio::test]
async fn credentials_in_the_base_url_are_sent_and_never_shown() {
    let basic = "bWU6cEBzc3dvcmQ=";
    let server = Server::new([Answer::new(401, format!("no p@ssword, {basic} or t0ken here"))]);
    let mut settings = settings("deepseek/m", &server);
    let url = format!("http://me:p%40ssword@{}/v1/?api-version=2&api_key=t0ken", server.address);
    settings.base_url = Some(url.parse().unwrap());
    let (run, outcome) = Run::of(&settings).await;
    assert_eq!(outcome.ending, Ending::VendorFault);
    let request = &server.requests()[0];
    assert_eq!(request.target, "POST /v1/chat/completions?api-version=2&api_key=t0ken");
    assert_eq!(request.headers["authorization"], format!("Basic {basic}"));
    let all = format!("{settings:?} {outcome:?} {}", std::fs::read_to_string(&run.path).unwrap());
    assert!(all.contains(&format!("\"http://{}/v1?api-version=2\"", server.address)), "{all}");
    assert!(!["ssword", basic, "t0ken"].iter().any(|secret| all.contains(secret)), "{all}");
}

#[tokio::test]
async fn a_redirect_is_followed_only_on_the_same_server() {
    for protocol in PROTOCOLS {
        let other = Server::new([done(protocol)]);
        let redirect = |to: String| Answer::new(307, "").header("location", to);
        let elsewhere = redirect(format!("http://{}/v1", other.address));
        let server = Server::new([redirect("/moved".into()), done(protocol), elsewhere]);
        let mut settings = speaking(protocol, &server);
        settings.api_key_env = Some("KEY".into());
        let client = client(&settings);
        ask(&client).await.0.reply.unwrap();
        assert_eq!(server.requests()[1].target, "POST /moved");
        let fault = ask(&client).await.0.reply.unwrap_err();
        assert_eq!(fault.kind, FaultKind::Rejected);
        assert!(fault.message.contains(&format!("redirects to http://{}/v1", other.address)));
        assert!(other.requests().is_empty());
    }
}

#[tokio::test]
async fn a_models_name_cannot_lead_out_of_the_base_url() {
    for climb in ["../../other", "%2e%2e/%2E./other", "..\\..\\other", ".\t./.\n./other"] {
        let server = Server::new([done(Gemini)]);
        ask(&client(&settings(&format!("gemini/{climb}/m"), &server))).await.0.reply.unwrap();
        for request in server.requests() {
            assert!(request.target.contains(" /v1/models/"), "{}", request.target);
            assert!(!request.target.contains("/../"), "{}", request.target);
        }
    }
}
