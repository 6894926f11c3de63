//! LiteLLM's proxy, which turns each protocol into Chat Completions for llama.cpp.

use llm::{Conversation, FaultKind, Protocol};

use crate::clients::Route;
use crate::server::{CONTEXT, KEY, Server};

const PROTOCOLS: [Protocol; 4] =
    [Protocol::ChatCompletions, Protocol::Messages, Protocol::Responses, Protocol::Gemini];

/// One test, because the proxy is slow to start.
#[tokio::test]
#[ignore = "needs LiteLLM: make test-live"]
async fn calls_the_brief_puzzles_and_a_full_context_get_through() {
    let upstream = Server::llama_cpp();
    let server = &Server::litellm(&upstream);
    let routes = PROTOCOLS.map(|protocol| Route { server, provider: "local", protocol });
    for route in routes {
        route.call_and_answer().await;
        let too_long = Conversation::new("", "pawn ".repeat(CONTEXT + 1));
        let fault = route.client(16, KEY).complete(&too_long, |_| {}).await.reply.unwrap_err();
        assert_eq!(fault.kind, FaultKind::ContextFull, "{}: {fault}", route.protocol);
    }
    routes[0].generate();
    routes[0].solve(2);
}
