//! Equal terms: reasoning, the cap and a router's host, and that a run keeps them.

use chessbench_llm::Protocol::*;
use chessbench_llm::{Effort, Ending, FaultKind, Settings};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

#[tokio::test]
async fn without_an_effort_each_vendor_is_asked_for_its_recommended_reasoning() {
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    let config = "/generationConfig/thinkingConfig";
    let cases = [
        ("anthropic/m", "/thinking", adaptive),
        ("anthropic/m", "/output_config", Value::Null),
        ("openai/m", "/reasoning/effort", json!("medium")),
        ("openai/m-pro", "/reasoning", Value::Null),
        ("xai/m", "/reasoning", Value::Null),
        ("gemini/m", config, json!({"includeThoughts": true})),
        ("gemini/m-lite", config, json!({"thinkingLevel": "MEDIUM", "includeThoughts": true})),
        ("deepseek/m", "/thinking", json!({"type": "enabled"})),
        ("kimi/kimi-k2.5", "/thinking", json!({"type": "enabled"})),
        ("openrouter/v/m", "/reasoning", json!({"enabled": true})),
        ("local/m", "/reasoning_effort", json!("medium")),
    ];
    for (name, pointer, expected) in cases {
        let server = Server::new([]);
        let client = client(&settings(name, &server));
        server.add([done(client.settings().protocol.unwrap())]);
        let reply = ask(&client).await.0.reply.unwrap();
        assert!(reply.terms.recommended_reasoning && reply.max_output_tokens == Some(128_000));
        for fields in [server.bodies().remove(0), reply.terms.parameters.into()] {
            assert_eq!(fields.pointer(pointer).unwrap_or(&Value::Null), &expected, "{name}");
        }
    }
}

#[tokio::test]
async fn the_default_reasoning_gives_way_only_to_a_model_that_lacks_it() {
    let no_adaptive = "adaptive thinking is not supported on this model";
    let budget = json!({"type": "enabled", "budget_tokens": 24_576});
    let cases: [(_, &[_], _, _); 7] = [
        ("anthropic/m", &[no_adaptive], "/thinking", budget),
        ("anthropic/m", &[no_adaptive, "'m' does not support thinking."], "/thinking", Value::Null),
        ("openai/m", &["Unsupported parameter: 'reasoning.effort'"], "/reasoning", Value::Null),
        (
            "gemini/m-lite",
            &["Thinking level is not supported for this model."],
            "/generationConfig/thinkingConfig/thinkingBudget",
            json!(-1),
        ),
        (
            "local/m",
            &["reasoning_effort 'medium' is not one of: none, high"],
            "/reasoning_effort",
            json!("high"),
        ),
        ("local/m", &["Extra inputs are not permitted"], "/reasoning_effort", Value::Null),
        (
            "local/m",
            &["max_tokens for m-thinking may be at most 8192"],
            "/reasoning_effort",
            json!("medium"),
        ),
    ];
    for (name, messages, pointer, expected) in cases {
        let sent = bodies(name, messages.iter().map(|it| rejection(it)).collect(), |_| {}).await;
        assert_eq!(
            sent.last().unwrap().pointer(pointer).unwrap_or(&Value::Null),
            &expected,
            "{messages:?}"
        );
    }
}

#[tokio::test]
async fn a_level_beyond_a_vendors_scale_is_sent_as_its_last() {
    let claude = bodies("anthropic/m", vec![], |it| it.effort = Some(Effort::Minimal)).await;
    assert_eq!(claude[0]["output_config"]["effort"], "low");
    let gemini = bodies("gemini/m", vec![], |it| it.effort = Some(Effort::Max)).await;
    assert_eq!(gemini[0]["generationConfig"]["thinkingConfig"]["thinkingLevel"], "XHIGH");
}

#[tokio::test]
async fn claudes_thinking_goes_back_through_a_proxy_under_its_signature() {
    let block =
        |text, signature| json!({"type": "thinking", "thinking": text, "signature": signature});
    let blocks = [
        block("One ", ""),
        block("two.", ""),
        block("One two.", "s1"),
        block("Three.", ""),
        block("", "s2"),
    ];
    let mut deltas = blocks.map(|block| json!({"thinking_blocks": [block]})).to_vec();
    deltas.push(chat_call(0, "c", "a", "{}"));
    let server = Server::new([chat(&deltas, "tool_calls"), done(ChatCompletions)]);
    Run::of(&settings("litellm/m", &server)).await;
    let sent = &server.bodies()[1]["messages"][2]["thinking_blocks"];
    assert_eq!(sent, &json!([block("One two.", "s1"), block("Three.", "s2")]));
}

#[tokio::test]
async fn anthropics_description_saves_a_rejection() {
    let older = json!({"supported": true, "types": {"adaptive": {"supported": false}}});
    for (thinking, sent) in [(older, json!("enabled")), (json!({"supported": false}), Value::Null)]
    {
        let server = Server::new([done(Messages)]);
        server.describe(Answer::new(200, json!({"capabilities": {"thinking": thinking}})));
        ask(&client(&settings("anthropic/m", &server))).await.0.reply.unwrap();
        assert_eq!(server.bodies()[0]["thinking"]["type"], sent);
    }
}

#[tokio::test]
async fn of_a_temperature_and_reasoning_the_one_that_the_user_did_not_choose_gives_way() {
    for is_default in [true, false] {
        let conflict = rejection("`temperature` may only be set to 1 when thinking is enabled");
        let set = |it: &mut Settings| {
            (it.temperature, it.temperature_is_default) = (Some(0.0), is_default)
        };
        let body = bodies("anthropic/m", vec![conflict], set).await.remove(1);
        assert_eq!(body.get("thinking").is_some(), is_default, "{body}");
        assert_eq!(body.get("temperature").is_some(), !is_default, "{body}");
    }
}

#[tokio::test]
async fn reasoning_is_never_switched_off_in_the_middle_of_a_run() {
    let server = Server::new([calling(ChatCompletions, &[("a", "{}")])]);
    server.add(vec![rejection("reasoning is not available just now"); 2]);
    let mut run = Run::new();
    for _ in 0..2 {
        assert_eq!(
            run.go(&client(&settings("local/m", &server))).await.ending,
            Ending::VendorFault
        );
    }
    assert!(server.bodies().iter().map(|it| &it["reasoning_effort"]).eq([&json!("medium"); 3]));
}

#[tokio::test]
async fn a_run_that_began_without_terms_keeps_the_defaults_that_it_had() {
    let cases = [
        ("anthropic/m", Messages, json!({"max_tokens": 200_000}), "max_tokens", 200_000),
        ("openai/m", Responses, Value::Null, "max_output_tokens", 64_000),
        ("openrouter/v/m", ChatCompletions, endpoints(), "max_tokens", 100_000),
    ];
    for (name, protocol, description, field, cap) in cases {
        let turn = calling(protocol, &[("a", "{}")]);
        let server = Server::new([turn.clone(), Answer::new(401, ""), turn, done(protocol)]);
        server.describe(Answer::new(200, description));
        let (mut run, _) = Run::of(&settings(name, &server)).await;
        run.edit(|line| {
            _ = line.get_mut("reply").map(|it| it.as_object_mut().unwrap().remove("terms"))
        });
        assert_eq!(run.go(&client(&settings(name, &server))).await.ending, Ending::Finished);
        for body in &server.bodies()[2..] {
            assert!(
                ["thinking", "reasoning", "provider"].iter().all(|it| body.get(it).is_none()),
                "{body}"
            );
            assert_eq!(body[field], cap, "{name}");
        }
        // The new turns pass those defaults on to whoever keeps their terms.
        let (other, terms) = (
            client(&settings(name, &server)),
            run.transcript().replies().last().unwrap().terms.clone(),
        );
        other.keep_terms(&terms);
        server.add([done(protocol)]);
        assert_eq!(ask(&other).await.0.reply.unwrap().max_output_tokens, Some(cap));
    }
}

/// OpenRouter's list for a model. The best host is `Exact`, and the next is `Fair`.
fn endpoints() -> Value {
    let host = |name: &str, quantization: &str, context: u64, status: i8| {
        json!({
            "provider_name": name, "tag": format!("{}/{quantization}", name.to_lowercase()),
            "quantization": quantization, "context_length": context, "status": status,
            "max_completion_tokens": 100_000, "supported_parameters": ["tools"],
        })
    };
    let mut toolless = host("Toolless", "bf16", 300_000, 0);
    toolless["supported_parameters"] = json!([]);
    json!({"data": {"endpoints": [
        host("Cheap", "fp4", 200_000, 0),
        host("Short", "bf16", 32_000, 0),
        host("Down", "bf16", 200_000, -5),
        host("Fair", "fp8", 200_000, 0),
        toolless,
        host("Exact", "bf16", 200_000, 0),
    ]}})
}

fn served_by(host: &str, mut answer: Answer) -> Answer {
    answer.chunks.insert(0, format!("data: {}\n\n", json!({"provider": host})).into_bytes());
    answer
}

fn hosts_asked(server: &Server) -> Vec<Value> {
    server.bodies().iter().map(|body| body["provider"]["order"][0].clone()).collect()
}

#[tokio::test]
async fn a_run_is_kept_on_the_best_host_that_its_account_may_use() {
    let turn = served_by("Fair", calling(ChatCompletions, &[("a", "{}")]));
    let gone = Answer::new(404, json!({"error": {"message": "No endpoints found"}}));
    let server = Server::new([gone.clone(), turn, gone, served_by("Fair", done(ChatCompletions))]);
    server.describe(Answer::new(200, endpoints()));
    let (mut run, outcome) = Run::of(&settings("openrouter/v/m", &server)).await;
    assert!(outcome.detail.unwrap().contains("kept on the host fair/fp8"));
    assert_eq!(
        run.go(&client(&settings("openrouter/v/m", &server))).await.ending,
        Ending::Finished
    );
    assert_eq!(hosts_asked(&server), ["exact/bf16", "fair/fp8", "fair/fp8", "fair/fp8"]);
    let only = json!({"order": ["fair/fp8"], "allow_fallbacks": false, "quantizations": ["fp8"]});
    assert_eq!(server.bodies()[3]["provider"], only);
    for reply in run.transcript().replies() {
        assert_eq!(
            (reply.served_by.as_deref(), reply.terms.quantization.as_deref()),
            (Some("Fair"), Some("fp8"))
        );
    }
}

#[tokio::test]
async fn a_host_that_keeps_failing_before_the_first_turn_is_passed_over() {
    for (failure, times) in [(Answer::new(503, ""), 3), (chat(&[], "tool_calls"), 4)] {
        let server = Server::new(vec![failure; times]);
        server.add([done(ChatCompletions)]);
        server.describe(Answer::new(200, endpoints()));
        Run::of(&settings("openrouter/v/m", &server)).await;
        assert_eq!(hosts_asked(&server), [vec!["exact/bf16"; times], vec!["fair/fp8"]].concat());
    }
}

#[tokio::test]
async fn where_openrouter_chooses_the_host_calls_that_begin_together_all_get_its_first_choice() {
    for (name, list, kept) in
        [("v/m:nitro", Some(endpoints()), "cheap/fp4"), ("v/m", None, "Cheap")]
    {
        let server = Server::new(vec![served_by("Cheap", done(ChatCompletions)); 3]);
        list.into_iter().for_each(|list| server.describe(Answer::new(200, list)));
        let client = client(&settings(&format!("openrouter/{name}"), &server));
        tokio::join!(ask(&client), ask(&client), ask(&client));
        assert_eq!(hosts_asked(&server), [Value::Null, json!(kept), json!(kept)]);
    }
}

#[tokio::test]
async fn nothing_is_asked_of_openrouter_while_its_list_of_hosts_fails() {
    let server = Server::new([done(ChatCompletions)]);
    server.describe(Answer::new(503, ""));
    let fault = ask(&client(&settings("openrouter/v/m", &server))).await.0.reply.unwrap_err();
    assert_eq!((fault.kind, server.bodies().len()), (FaultKind::Server, 0));
}
