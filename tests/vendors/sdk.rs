//! Every kind of request that the clients make, for `tests/sdk/check.py` to hold against the vendors'
//! own types. Run with `make test-sdk`.

use std::{collections::VecDeque, env, fs, sync::Mutex};

use llm::{Budget, Client, Conversation, Ending, Journal, Message, RetryPolicy, Settings, Task};
use llm::{ToolCall, ToolFault, ToolResult, ToolSchema, Tools};
use serde_json::{Value, json};

use crate::{
    mock::{Chat, Gemini, KEY, MODEL, Messages, Mock, Request, Responses, Trouble, Vendor},
    script::{self, INPUT, Script, Turn},
};

const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const NO_ADAPTIVE: &str = "adaptive thinking is not supported on this model";
const NO_LEVEL: &str = "Thinking level is not supported for this model.";

/// A model, its protocol if that is not its provider's, the mock that answers it, and a rejection
/// after which it is asked in other words.
type Case = (&'static str, Option<&'static str>, &'static dyn Vendor, Option<&'static str>);

/// The models' names are those that change a request.
const CASES: [Case; 20] = [
    ("anthropic/m", None, &Messages, None),
    ("anthropic/m", None, &Messages, Some(NO_ADAPTIVE)),
    ("local/m", Some("messages"), &Messages, None),
    ("openai/m", None, &Responses::OpenAi, None),
    ("openai/m-pro", None, &Responses::OpenAi, None),
    ("openai/m", None, &Responses::OpenAi, Some("Encrypted content is not supported")),
    ("openai/m", None, &Responses::OpenAi, Some("Unsupported: 'reasoning.summary'")),
    ("xai/m", None, &Responses::Xai, None),
    ("gemini/m", None, &Gemini, None),
    ("gemini/m-lite", None, &Gemini, None),
    ("gemini/m-lite", None, &Gemini, Some(NO_LEVEL)),
    ("openai/m", Some("chat-completions"), &Chat::DeepSeek, None),
    ("local/m", None, &Chat::DeepSeek, None),
    ("local/m", None, &Chat::DeepSeek, Some("Use 'max_completion_tokens' instead.")),
    ("deepseek/m", None, &Chat::DeepSeek, None),
    ("kimi/m", None, &Chat::Kimi, None),
    ("kimi/k2", None, &Chat::Kimi, None),
    ("openrouter/v/m", None, &Chat::OpenRouter, None),
    ("openrouter/anthropic/m", None, &Chat::OpenRouter, None),
    ("ollama/m", None, &Chat::Ollama, None),
];

/// A vendor that gives the answers that it was handed, in order, and keeps each request.
struct Recorder {
    vendor: &'static dyn Vendor,
    model: String,
    /// Each is a reply's events, or the words of a rejection.
    answers: Mutex<VecDeque<Result<Vec<String>, &'static str>>>,
    requests: Mutex<Vec<Request>>,
}

impl Vendor for Recorder {
    fn provider(&self) -> (&'static str, Option<&'static str>) {
        (self.vendor.provider().0, Some("KEY"))
    }

    fn target(&self) -> String {
        self.vendor.target().replace(MODEL, &self.model)
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        self.vendor.key(request)
    }

    fn description(&self) -> Option<(String, Value)> {
        self.vendor.description().map(|(target, it)| (target.replace(MODEL, &self.model), it))
    }

    fn check(&self, request: &Request, _: &Script) -> Result<usize, String> {
        self.requests.lock().unwrap().push(request.clone());
        let rejection = self.answers.lock().unwrap().pop_front_if(|answer| answer.is_err());
        rejection.transpose().map(|_| 0).map_err(str::to_owned)
    }

    fn stream(&self, _: &Turn) -> Vec<String> {
        let events = self.answers.lock().unwrap().pop_front().expect("an answer is left").unwrap();
        // From Ollama, a count that does not grow means that it has cut the prompt.
        let count = |times| format!(r#""prompt_tokens":{}"#, INPUT * times as u64);
        let grown = count(self.requests.lock().unwrap().len());
        events.iter().map(|event| event.replace(&count(1), &grown)).collect()
    }

    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value) {
        self.vendor.error(trouble, message)
    }
}

/// Writes work, and compiles fail.
struct Results;

impl Tools for Results {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        Ok(if call.path().is_some() {
            ToolResult::ok("Wrote it.")
        } else {
            ToolResult::error("No.")
        })
    }
}

/// Parallel calls, a cut call, a reply cut in its reasoning, empty replies, a turn that is paused
/// where the vendor can pause one, and two last replies.
fn replies(vendor: &dyn Vendor) -> Vec<Vec<String>> {
    let script = Script::new([script::build_tiny(), vec![script::write("a.h", "// A")]]).cut(2);
    let [calls, cut, last] = &script.0[..] else { unreachable!() };
    let empty = Turn { thought: String::new(), text: String::new(), ..last.clone() };
    let stopped_as = |turn: &Turn, words: &[(&str, &str)]| {
        let change =
            |event: &String| words.iter().fold(event.clone(), |it, (a, b)| it.replace(a, b));
        vendor.stream(turn).iter().map(change).collect::<Vec<_>>()
    };
    let paused = stopped_as(
        last,
        &[
            (r#""end_turn""#, r#""pause_turn""#),
            (r#""STOP""#, r#""CONTINUATION","continuationToken":"dG9rZW4=""#),
        ],
    );
    let only_thought = Turn { text: String::new(), ..last.clone() };
    let cut_early = stopped_as(
        &only_thought,
        &[
            (r#""end_turn""#, r#""max_tokens""#),
            (r#""STOP""#, r#""MAX_TOKENS""#),
            (r#""stop""#, r#""length""#),
            ("response.completed", "response.incomplete"),
            (r#""completed""#, r#""incomplete""#),
            (
                r#""incomplete_details":null"#,
                r#""incomplete_details":{"reason":"max_output_tokens"}"#,
            ),
        ],
    );
    let mut replies = vec![vendor.stream(calls), vendor.stream(cut), cut_early];
    replies.extend([&empty, &empty, &empty].map(|turn| vendor.stream(turn)));
    replies.push(vendor.stream(calls));
    replies.extend(Some(paused).filter(|paused| *paused != vendor.stream(last)));
    replies.extend([vendor.stream(last), vendor.stream(last)]);
    replies
}

/// A run under the brief, and then a puzzle's question: examples, a temperature and no tools.
async fn ask(settings: &Settings) {
    let policy = RetryPolicy { sleeps: false, ..RetryPolicy::default() };
    let client = Client::new(settings, |_| Some(KEY.into())).unwrap().with_retry_policy(policy);
    let edition = brief::STANDARD;
    let tools = edition.describe_tools(records::Backend::Native).map(|tool| ToolSchema {
        name: tool.name.into(),
        description: tool.description.into(),
        parameters: tool.parameters,
    });
    let budget = Budget { max_turns: Some(edition.turns), max_cost_usd: None };
    let task = Task::new(edition.system_prompt, edition.user_message, tools.collect(), budget);
    let folder = tempfile::tempdir().unwrap();
    let mut journal = Journal::open(folder.path().join("transcript.jsonl")).unwrap();
    let outcome = llm::run(&client, &task, &mut Results, &mut journal, |_| {}).await;
    assert_eq!(outcome.ending, Ending::Finished, "{settings:?}: {outcome:?}");

    let mut puzzle = Conversation::new("Find the move.", "A position.");
    puzzle.messages.extend([Message::Example("e2e4".into()), Message::User("Another.".into())]);
    client.with_temperature(Some(0.0)).complete(&puzzle, |_| {}).await.reply.unwrap();
}

#[tokio::test]
#[ignore = "only feeds the check of make test-sdk"]
async fn every_kind_of_request_is_written_down() {
    let path = env::var("CHESSBENCH_REQUESTS").expect("run this test with `make test-sdk`");
    let mut lines = String::new();
    for (name, protocol, vendor, rejection) in CASES {
        for effort in [None].into_iter().chain(EFFORTS.map(Some)) {
            let mut settings: Settings = name.parse().unwrap();
            let answers = rejection.map(Err).into_iter().chain(replies(vendor).into_iter().map(Ok));
            let (model, answers) = (settings.model.clone(), Mutex::new(answers.collect()));
            let recorder = Recorder { vendor, model, answers, requests: Mutex::default() };
            let recorder: &Recorder = Box::leak(Box::new(recorder));
            let mock = Mock::start(recorder, Script::new([]));
            settings.base_url = Some(mock.url().parse().unwrap());
            settings.api_key_env = Some("KEY".into());
            settings.protocol = protocol.map(|protocol| protocol.parse().unwrap());
            settings.effort = effort.map(|effort| effort.parse().unwrap());
            ask(&settings).await;
            assert_eq!(recorder.answers.lock().unwrap().len(), 0, "{settings:?}");
            for (number, request) in (1..).zip(&*recorder.requests.lock().unwrap()) {
                let case =
                    format!("{name}, effort {}, request {number}", effort.unwrap_or("unset"));
                let Request { target, headers, body } = request;
                let line = json!({
                    "case": case, "provider": settings.provider, "target": target, "headers": headers, "body": body,
                });
                lines += &format!("{line}\n");
            }
        }
    }
    fs::write(path, lines).unwrap();
}
