//! Streams that real servers sent.

use std::path::{Path, PathBuf};

use chessbench_llm::Protocol::{self, *};
use chessbench_llm::{FaultKind, Flaw, Reply, Stop, Usage};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::*;

fn calls(reply: &Reply) -> String {
    let call = |call: &chessbench_llm::ToolCall| match &call.flaw {
        Some(Flaw::Cut(text) | Flaw::Unparseable(text)) => format!("{} flawed {text}", call.name),
        _ => format!("{}{}", call.name, call.arguments),
    };
    reply.calls.iter().map(call).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn llama_cpp_calls_are_read_whole_and_cut() {
    let (whole, cut) = (r#"read_file{"path":"main.cpp"}"#, r#"read_file flawed {"path": "main."#);
    let cases = [
        (ChatCompletions, "chat-stream", 100, whole, Stop::Normal, Some((350, 33))),
        (ChatCompletions, "chat-trunc", 23, cut, Stop::Cut, None),
        (Messages, "msg-stream", 100, whole, Stop::Normal, Some((350, 33))),
        (Messages, "msg-trunc", 23, cut, Stop::Cut, Some((350, 23))),
        (Responses, "rsp-stream", 100, whole, Stop::Normal, Some((350, 33))),
        (Responses, "rsp-trunc", 23, cut, Stop::Cut, Some((350, 23))),
    ];
    for (protocol, name, cap, call, stop, tokens) in cases {
        let path = format!("{}/tests/client/llama-cpp/{name}.sse", env!("CARGO_MANIFEST_DIR"));
        let server =
            Server::new([Answer::new(200, std::fs::read_to_string(path).unwrap()).chopped(7)]);
        let mut settings = speaking(protocol, &server);
        settings.max_output_tokens = Some(cap);
        let reply = ask(&client(&settings)).await.0.reply.unwrap();
        assert_eq!((calls(&reply).as_str(), reply.stop), (call, stop), "{name}");
        assert_eq!(reply.usage.map(|usage| (usage.input, usage.output)), tokens, "{name}");
    }
}

/// The folder of the vendors' recordings, which are not ours to ship.
fn wire_folder() -> PathBuf {
    let data = std::env::var_os("CHESSBENCH_EXTRA_DATA").expect("CHESSBENCH_EXTRA_DATA is not set");
    Path::new(&data).join("wire")
}

/// A recording's responses, and the requests that go with them where it has those.
fn exchanges(path: &Path) -> Vec<(Answer, Value)> {
    let text = std::fs::read_to_string(path).unwrap();
    if path.extension().unwrap() == "json" {
        let exchanges: Vec<Value> = serde_json::from_str(&text).unwrap();
        let split =
            |it: &Value| (Answer::new(200, it["body"].as_str().unwrap()), it["request"].clone());
        return exchanges.iter().map(split).collect();
    }
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let responses = events.chunk_by(|_, next| next["type"] != "response.created");
    responses.map(|events| (Answer::events(events), Value::Null)).collect()
}

fn protocol_of(name: &str) -> Protocol {
    name.split('/').next().unwrap().parse().unwrap()
}

type Expected = (&'static str, Result<Stop, FaultKind>, Option<Usage>);

fn expected(name: &str) -> Vec<Expected> {
    const NORMAL: Result<Stop, FaultKind> = Ok(Stop::Normal);
    let lookups = "lookup_harbor_label{} lookup_orchard_label{}";
    let weather = r#"get_weather{"city":"Tokyo, Japan"}"#;
    match name {
        "anthropic/parallel-no-args.json" => vec![(lookups, NORMAL, usage(700, 0, 0, 70))],
        "anthropic/redacted-thinking.json" => vec![("", NORMAL, usage(92, 0, 0, 189))],
        "anthropic/thinking-tool-roundtrip.json" => {
            vec![(weather, NORMAL, usage(671, 0, 41, 113)), ("", NORMAL, usage(825, 0, 0, 264))]
        }
        "chat-completions/deepseek-reasoning-parallel.json" => {
            let calls = r#"get_weather{"city":"Tokyo"} get_air_quality{"city":"Tokyo"}"#;
            vec![(calls, NORMAL, usage(492, 384, 30, 108))]
        }
        "chat-completions/openrouter-error-in-stream.json" => {
            vec![("", Err(FaultKind::Rejected), usage(43, 0, 11, 10))]
        }
        "chat-completions/openrouter-signed-roundtrip.json" => vec![
            (r#"lookup{"value":"cobalt"}"#, NORMAL, usage(635, 0, 59, 113)),
            ("", NORMAL, usage(770, 0, 0, 5)),
        ],
        "gemini/parallel-no-args.json" => vec![(lookups, NORMAL, usage(170, 0, 0, 26))],
        "gemini/signature-roundtrip.json" => {
            vec![
                ("get_country{}", NORMAL, usage(29, 0, 202, 212)),
                ("", NORMAL, usage(257, 0, 0, 8)),
            ]
        }
        "gemini/thought-tool-roundtrip.json" => {
            vec![(weather, NORMAL, usage(144, 0, 90, 105)), ("", NORMAL, usage(423, 0, 88, 128))]
        }
        "openai-responses/cut-mid-tool-call.json" => {
            vec![(r#"add flawed {"x":48151"#, Ok(Stop::Cut), usage(83, 0, 0, 16))]
        }
        "openai-responses/encrypted-reasoning-tools.jsonl" => vec![
            (r#"calculator{"a":12,"b":7,"op":"add"}"#, NORMAL, usage(134, 0, 0, 28)),
            (r#"calculator{"a":19,"b":3,"op":"multiply"}"#, NORMAL, usage(221, 0, 0, 26)),
            (r#"calculator{"a":57,"b":10,"op":"multiply"}"#, NORMAL, usage(260, 0, 0, 26)),
            ("", NORMAL, usage(299, 0, 0, 12)),
        ],
        "openai-responses/quota-error-in-stream.jsonl" => vec![("", Err(FaultKind::Quota), None)],
        _ => panic!("nothing is expected of {name}"),
    }
}

#[tokio::test]
#[ignore = "needs the recordings in CHESSBENCH_EXTRA_DATA/wire"]
async fn extra_data_every_vendor_recording_gives_its_calls_stop_and_usage() {
    let folder = wire_folder();
    let entries = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_recording =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "json" || it == "jsonl");
    let paths: Vec<_> = entries(folder.clone()).flat_map(entries).filter(is_recording).collect();
    assert_eq!(paths.len(), 12);
    for path in paths {
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        let (exchanges, expected) = (exchanges(&path), expected(name));
        assert_eq!(exchanges.len(), expected.len(), "{name}");
        for ((answer, _), expected) in exchanges.into_iter().zip(expected) {
            let server = Server::new([answer.chopped(13)]);
            let (completion, _) = ask(&client(&speaking(protocol_of(name), &server))).await;
            let (calls, end, usage) = match &completion.reply {
                Ok(reply) => (calls(reply), Ok(reply.stop), reply.usage),
                Err(fault) => (String::new(), Err(fault.kind), completion.failed[0].usage),
            };
            assert_eq!((calls.as_str(), end, usage), expected, "{name}");
            assert_eq!(server.bodies().len(), 1, "{name}");
        }
    }
}

#[tokio::test]
#[ignore = "needs the recordings in CHESSBENCH_EXTRA_DATA/wire"]
async fn extra_data_recorded_reasoning_goes_back_as_the_vendor_accepted_it() {
    let folder = wire_folder();
    let round_trip = async |name: &str| {
        let (answers, requests): (Vec<_>, Vec<_>) =
            exchanges(&folder.join(name)).into_iter().unzip();
        let server = Server::new(answers);
        let (_, outcome) = Run::of(&speaking(protocol_of(name), &server)).await;
        (server.bodies().remove(1), requests[1].clone(), outcome.totals)
    };

    let (ours, theirs, _) = round_trip("anthropic/thinking-tool-roundtrip.json").await;
    for block in ["/messages/1/content/0", "/messages/1/content/1", "/messages/1/content/2/input"] {
        assert_eq!(ours.pointer(block).unwrap(), theirs.pointer(block).unwrap());
    }

    let (ours, theirs, totals) =
        round_trip("chat-completions/openrouter-signed-roundtrip.json").await;
    for field in ["0/text", "0/signature", "1"] {
        let pointer = format!("/messages/2/reasoning_details/{field}");
        assert_eq!(ours.pointer(&pointer), theirs.pointer(&pointer));
    }
    assert_eq!(totals.cost_usd, Some(0.0012 + 0.000795));

    let (ours, theirs, _) = round_trip("gemini/signature-roundtrip.json").await;
    let signature = |body: &Value| body["contents"][1]["parts"][0]["thoughtSignature"].to_string();
    assert_eq!(signature(&ours), signature(&theirs).replace('-', "+").replace('_', "/"));

    let name = "openai-responses/encrypted-reasoning-tools.jsonl";
    let (ours, ..) = round_trip(name).await;
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    let finished = text.lines().find(|line| line.contains("response.output_item.done")).unwrap();
    assert_eq!(ours["input"][1], serde_json::from_str::<Value>(finished).unwrap()["item"]);
    assert_eq!(ours["input"][1]["type"], json!("reasoning"));
}
