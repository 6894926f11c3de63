//! llama.cpp, over each protocol that it speaks.

use llm::{Conversation, FaultKind, Flaw, Protocol, Stop};

use crate::clients::{REQUEST, Route};
use crate::server::{CONTEXT, KEY, MODEL, Server};

fn routes(server: &Server) -> [Route<'_>; 3] {
    let protocols = [Protocol::ChatCompletions, Protocol::Messages, Protocol::Responses];
    protocols.map(|protocol| Route { server, provider: "local", protocol })
}

#[tokio::test]
#[ignore = "needs llama.cpp: make test-live"]
async fn calls_are_made_answered_and_cut() {
    for route in routes(&Server::llama_cpp()) {
        let transcript = route.call_and_answer().await;
        let (totals, usage) =
            (transcript.totals(), transcript.replies().map(|it| it.usage.unwrap()));
        let usage: Vec<_> = usage.collect();
        assert!(usage[1].cached > 0, "{usage:?}");
        assert_eq!(totals.model.as_deref(), Some(MODEL));
        assert_eq!((totals.cost_usd, totals.failed_attempts), (None, 0));

        // Ten tokens fewer end the call inside its arguments.
        let (transcript, calls) = route.two_turns(usage[0].output - 10).await;
        let first = transcript.replies().next().unwrap();
        assert_eq!((first.stop, transcript.totals().failed_attempts), (Stop::Cut, 0), "{first:?}");
        assert!(matches!(first.calls[0].flaw, Some(Flaw::Cut(_))), "{first:?}");
        assert!(calls.iter().all(|call| call.name != "read_file"), "{calls:?}");
    }
}

#[tokio::test]
#[ignore = "needs llama.cpp: make test-live"]
async fn a_wrong_key_and_a_full_context_are_recognised() {
    let cases = [
        ("wrong-key", REQUEST.to_owned(), FaultKind::BadKey),
        (KEY, "pawn ".repeat(CONTEXT + 1), FaultKind::ContextFull),
    ];
    for route in routes(&Server::llama_cpp()) {
        for (key, words, kind) in &cases {
            let client = route.client(16, key);
            let completion = client.complete(&Conversation::new("", words), |_| {}).await;
            let fault = completion.reply.unwrap_err();
            assert_eq!(
                (fault.kind, completion.failed.len()),
                (*kind, 1),
                "{}: {fault}",
                route.protocol
            );
        }
    }
}

#[test]
#[ignore = "needs llama.cpp: make test-live"]
fn generate_gives_the_brief_to_a_real_model() {
    for route in routes(&Server::llama_cpp()) {
        assert_eq!(route.generate(), 0);
    }
}
