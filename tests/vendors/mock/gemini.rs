//! Google.

use serde_json::{Value, json};

use super::{MAXIMUM, MODEL, REPORTED_MODEL, Request, Trouble, Vendor};
use super::{check_cap, check_tools, fragments, list, only_fields, require};
use crate::script::{CACHED, INPUT, OUTPUT, REASONING, Script, Turn};

pub struct Gemini;

impl Vendor for Gemini {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        ("gemini", Some("GEMINI_API_KEY"))
    }

    fn target(&self) -> String {
        format!("POST /v1beta/models/{MODEL}:streamGenerateContent?alt=sse")
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        request.header("x-goog-api-key")
    }

    fn description(&self) -> Option<(String, Value)> {
        Some((format!("GET /v1beta/models/{MODEL}"), json!({"outputTokenLimit": MAXIMUM})))
    }

    fn check(&self, request: &Request, script: &Script) -> Result<usize, String> {
        let (body, config) = (&request.body, &request.body["generationConfig"]);
        only_fields(body, "contents systemInstruction tools generationConfig continuationToken")?;
        only_fields(config, "maxOutputTokens temperature thinkingConfig")?;
        check_cap(self, &config["maxOutputTokens"])?;
        // `parameters` takes only a part of OpenAPI, without `additionalProperties`.
        check_tools(list(&body["tools"][0]["functionDeclarations"]), "parametersJsonSchema")?;
        let contents = list(&body["contents"]);
        require(contents.last().is_some_and(|last| last["role"] == "user"), "a user must end it")?;
        let (mut turns, mut unanswered) = (0, Vec::new());
        for content in contents {
            let sent = list(&content["parts"]);
            let names = |kind| sent.iter().filter_map(move |part| part.get(kind)?.get("name"));
            require(!sent.is_empty(), "parts must not be empty")?;
            require(
                names("functionResponse").eq(unanswered.drain(..)),
                "the function responses must match the function calls of the turn before",
            )?;
            if content["role"] == "model" {
                check_parts(sent, script.after(turns)?)?;
                unanswered.extend(names("functionCall"));
                turns += 1;
            } else {
                require(content["role"] == "user", "unknown role")?;
            }
        }
        Ok(turns)
    }

    fn stream(&self, turn: &Turn) -> Vec<String> {
        let chunk = |part| {
            json!({
                "candidates": [{"content": {"parts": [part], "role": "model"}, "index": 0}],
                "usageMetadata": {"promptTokenCount": INPUT - 1},
                "modelVersion": REPORTED_MODEL,
            })
        };
        let mut chunks: Vec<_> = parts(turn).into_iter().map(chunk).collect();
        let last = chunks.last_mut().unwrap();
        last["candidates"][0]["finishReason"] = turn.stop(["MAX_TOKENS", "STOP", "STOP"]).into();
        last["usageMetadata"] = json!({
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - REASONING,
            "thoughtsTokenCount": REASONING,
            "totalTokenCount": INPUT + OUTPUT,
        });
        chunks.iter().map(|chunk| format!("data: {chunk}\r\n\r\n")).collect()
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        let daily =
            json!({"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]});
        let (code, status, details) = match trouble {
            Trouble::Invalid => (400, "INVALID_ARGUMENT", json!([])),
            Trouble::BadKey => (400, "INVALID_ARGUMENT", json!([{"reason": "API_KEY_INVALID"}])),
            Trouble::Quota => (429, "RESOURCE_EXHAUSTED", json!([daily, {"retryDelay": "1s"}])),
            Trouble::Overloaded => (503, "UNAVAILABLE", json!([])),
        };
        let error = json!({"code": code, "message": message, "status": status, "details": details});
        (code, json!({"error": error}))
    }

    fn error_event(&self, body: &Value) -> String {
        format!("{body:#}\n")
    }
}

/// A turn's parts. Calls have no ids, only the first is signed, and one that was cut never appears.
fn parts(turn: &Turn) -> Vec<Value> {
    let mut parts = vec![json!({"text": turn.thought, "thought": true})];
    parts.extend(fragments(&turn.text).iter().map(|text| json!({"text": text})));
    let signed = parts.len();
    let calls = turn.whole_calls().iter();
    parts.extend(calls.map(|it| json!({"functionCall": {"name": it.name, "args": it.parsed()}})));
    parts.push(json!({"text": ""}));
    parts[signed]["thoughtSignature"] = turn.seal().into();
    parts
}

fn check_parts(sent: &[Value], turn: &Turn) -> Result<(), String> {
    let issued = parts(turn);
    let signed = |part: &&Value| part.get("thoughtSignature").is_some();
    let signature = sent.iter().find(signed).ok_or("a part is missing its thought signature")?;
    require(Some(signature) == issued.iter().find(signed), "corrupted thought signature")?;
    let call = |part: &&Value| part.get("functionCall").is_some();
    let same_calls = sent.iter().filter(call).eq(issued.iter().filter(call));
    require(same_calls, "parallel function calls must stay in one content")
}
