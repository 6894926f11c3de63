//! Which failures are retried, after how long, and which stop at once.

use std::time::Duration;

use chessbench_llm::FaultKind::{
    self, BadKey, ContextFull, Quota, RateLimit, Rejected, Unreachable,
};
use chessbench_llm::Protocol::ChatCompletions;
use chessbench_llm::RetryPolicy;
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

fn error(status: u16, error: Value) -> Answer {
    Answer::new(status, json!({"error": error}))
}

fn saying(status: u16, message: &str) -> Answer {
    error(status, json!({"message": message}))
}

#[tokio::test]
async fn what_waiting_cannot_mend_stops_at_once() {
    let daily =
        json!([{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "9s"}]);
    let cases = [
        (error(402, json!({"type": "billing_error", "message": "Pay."})), Quota),
        (saying(400, "Your credit balance is too low to access the API."), Quota),
        (saying(400, "You have reached your specified API usage limits."), Quota),
        (error(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})), Quota),
        (error(429, json!({"type": "insufficient_quota"})).header("x-should-retry", true), Quota),
        (error(429, json!({"code": "credit_balance_exhausted"})), Quota),
        (error(429, json!({"code": "project_spend_limit_exceeded"})), Quota),
        (error(429, json!({"code": "organization_usage_limit_exceeded"})), Quota),
        (error(429, json!({"message": "Quota exceeded", "details": daily})), Quota),
        (saying(429, "Quota exceeded for metric: requests, limit: 0\nPlease retry in 3s"), Quota),
        (saying(402, "Insufficient Balance"), Quota),
        (error(429, json!({"type": "exceeded_current_quota_error"})), Quota),
        (error(403, json!("Your team has no credits.")), Quota),
        (error(429, json!("Your team has reached its monthly spending limit.")), Quota),
        (saying(401, "Who?"), BadKey),
        (saying(403, "Not you."), BadKey),
        (saying(400, "API key not valid. Please pass a valid API key."), BadKey),
        (error(400, json!("Incorrect API key provided")), BadKey),
        (error(400, json!({"code": "context_length_exceeded"})), ContextFull),
        (error(400, json!({"type": "exceed_context_size_error"})), ContextFull),
        (
            saying(400, "The input token count exceeds the maximum number of tokens allowed"),
            ContextFull,
        ),
        (error(400, json!("Context size has been exceeded.")), ContextFull),
        (
            error(400, json!("[input_too_large] The prompt is too long (600 tokens > 500 tokens)")),
            ContextFull,
        ),
        (saying(402, "You requested up to 128000 tokens, but can only afford 900."), Quota),
        (
            saying(429, "Request too large for m (TPM): Limit 30000, Requested 200000"),
            FaultKind::TooLarge,
        ),
        (saying(400, "temperature is not supported"), Rejected),
        (Answer::new(404, "Not Found"), Rejected),
        (Answer::new(200, "<html>").header("content-type", "text/html"), Rejected),
        (saying(500, "Never.").header("x-should-retry", false), FaultKind::Server),
        (saying(429, "Tomorrow.").header("retry-after", 86_400), RateLimit),
    ];
    for (answer, kind) in cases {
        let server = Server::new([answer]);
        let (completion, _) = ask(&client(&settings("local/m", &server))).await;
        let fault = completion.reply.unwrap_err();
        assert_eq!((fault.kind, server.bodies().len()), (kind, 1), "{fault}");
    }
}

#[tokio::test]
async fn passing_failures_are_retried() {
    let mut answers =
        [408, 409, 429, 500, 502, 503, 504, 529].map(|it| Answer::new(it, "")).to_vec();
    answers.extend([
        saying(400, "Odd.").header("x-should-retry", true),
        saying(402, "Your credits are reserved for requests in flight.").header("retry-after", 1),
        saying(429, "Quota exceeded for metric: requests per minute, limit: 05"),
        Answer::new(200, "data: {\"choices\": [{\"delta\n\n"),
        Answer::new(200, "data: [DONE]\n\n"),
        Answer::events(&[json!({"error": {"type": "rate_limit_error"}})]),
        Answer::events(&[json!({"error": {}, "choices": [{"delta": {"content": "spend limit"}}]})]),
    ]);
    for answer in answers {
        let server = Server::new([answer, done(ChatCompletions)]);
        let (completion, waits) = ask(&client(&settings("local/m", &server))).await;
        assert_eq!((completion.reply.map(drop), waits.len()), (Ok(()), 1));
    }
}

#[tokio::test]
async fn waits_double_up_to_a_ceiling_and_come_to_an_end() {
    let server = Server::new(vec![saying(503, "Down\n\u{1b}[31mfor now."); 20]);
    let (completion, waits) = ask(&client(&settings("local/m", &server))).await;
    let fault = completion.reply.unwrap_err();
    assert_eq!(fault.to_string(), "the server failed (HTTP 503): Down [31mfor now.");
    assert_eq!((completion.failed.len(), waits.len()), (9, 8));
    for (wait, least) in waits.iter().zip([1, 2, 4, 8, 16, 32, 60, 60]) {
        assert!((least..=2 * least).contains(&wait.as_secs()), "{waits:?}");
    }
}

#[tokio::test]
async fn the_servers_own_delay_is_obeyed() {
    let busy = || Answer::new(429, "");
    let soon = jiff::Timestamp::now() + Duration::from_secs(600);
    let date =
        jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&soon).unwrap();
    let server = Server::new([
        busy().header("retry-after-ms", 250).header("retry-after", 9),
        busy().header("retry-after", "7.5"),
        busy().header("retry-after", date),
        busy().header("retry-after", "-1"),
        busy().header("retry-after", 0),
        done(ChatCompletions),
    ]);
    let (_, waits) = ask(&client(&settings("local/m", &server))).await;
    assert_eq!(waits[..2], [Duration::from_millis(250), Duration::from_millis(7500)]);
    assert!((500..=600).contains(&waits[2].as_secs()), "{waits:?}");
    assert!(waits[3].as_secs() >= 8 && waits[4].as_secs() >= 16, "{waits:?}");
}

#[tokio::test]
async fn a_server_that_was_never_reached_is_soon_given_up_on() {
    // Bound but not listening, so the port is ours and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let mut settings: chessbench_llm::Settings = "local/m".parse().unwrap();
    settings.base_url = Some(format!("http://me:{KEY}@{address}/v1?key={KEY}").parse().unwrap());
    let (completion, waits) = ask(&client(&settings)).await;
    let fault = completion.reply.unwrap_err();
    assert_eq!((fault.kind, waits.len()), (Unreachable, 2));
    assert!(fault.message.starts_with(&format!("http://{address}/v1: ")), "{fault}");
    assert!(!fault.message.contains(KEY), "{fault}");
}

#[tokio::test]
async fn a_reply_is_bounded_in_size_and_in_time() {
    let endless = |chunk: &[u8], pause| Answer {
        chunks: vec![chunk.to_vec(); 5000],
        pause,
        ..Answer::new(200, "")
    };
    let policy = RetryPolicy { largest_reply: 100_000, retries: 0, ..sleepless() };
    let hasty = RetryPolicy { longest_reply: Duration::from_millis(200), ..policy };
    let cases = [
        (endless(&[b'x'; 1000], Duration::ZERO), policy, "it is larger than 100000 bytes"),
        (endless(b":\n", Duration::from_millis(10)), hasty, "it was not finished after 200ms"),
    ];
    for (answer, policy, message) in cases {
        let server = Server::new([answer]);
        let (completion, _) =
            ask(&client(&settings("local/m", &server)).with_retry_policy(policy)).await;
        assert_eq!(completion.reply.unwrap_err().message, message);
    }
}
