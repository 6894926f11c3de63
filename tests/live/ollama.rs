//! Ollama with its default settings, under which its Chat Completions cut a prompt without a word.

use llm::{Conversation, FaultKind, Protocol};

use crate::clients::Route;
use crate::common::assert_says;
use crate::server::{CONTEXT, KEY, Server};

const DEFAULT_CONTEXT: usize = 4096;

fn route<'a>(server: &'a Server, provider: &'a str) -> Route<'a> {
    Route { server, provider, protocol: Protocol::ChatCompletions }
}

#[tokio::test]
#[ignore = "needs Ollama: make test-live"]
async fn calls_are_made_and_answered_under_any_providers_name() {
    let server = Server::ollama();
    assert_eq!(route(&server, "ollama").call_and_answer().await.totals().failed_attempts, 0);
    route(&server, "local").call_and_answer().await;
}

#[tokio::test]
#[ignore = "needs Ollama: make test-live"]
async fn a_long_prompt_is_read_whole_or_refused_and_never_cut() {
    let server = Server::ollama();
    assert_says(&server.log(), &format!("default_num_ctx={DEFAULT_CONTEXT}"));
    // The sentence has seven tokens.
    let question = |tokens: usize| {
        let facts = "A pawn moves one square forward. ".repeat(tokens / 7 + 1);
        Conversation::new(facts, "How does a pawn move?")
    };
    let client = route(&server, "ollama").client(4, KEY);
    let reply = client.complete(&question(DEFAULT_CONTEXT), |_| {}).await.reply.unwrap();
    assert!(reply.usage.unwrap().input > DEFAULT_CONTEXT as u64, "{reply:?}");
    for provider in ["ollama", "local"] {
        let client = route(&server, provider).client(4, KEY);
        client.complete(&question(1), |_| {}).await.reply.unwrap();
        let fault = client.complete(&question(CONTEXT), |_| {}).await.reply.unwrap_err();
        assert_eq!(fault.kind, FaultKind::ContextFull, "{provider}: {fault}");
    }
}

#[test]
#[ignore = "needs Ollama: make test-live"]
fn the_brief_and_puzzles_reach_the_model() {
    let server = Server::ollama();
    assert_eq!(route(&server, "ollama").generate(), 0);
    route(&server, "ollama").solve(2);
}
