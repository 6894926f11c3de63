//! Paused turns, tiers, late prices and an account's own limits.

use chessbench_llm::Protocol::*;
use chessbench_llm::{Ending, FaultKind, Price, Stop, Usage};
use serde_json::json;

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

fn part() -> Answer {
    gemini(&[json!({"text": "So. "})], "CONTINUATION")
}

#[tokio::test]
async fn the_limit_holds_between_the_parts_of_a_turn_and_no_part_is_paid_for_twice() {
    for (protocol, part) in
        [(Gemini, part()), (Messages, messages(&[text_block("So. ")], "pause_turn"))]
    {
        let server = Server::new(vec![part; 3]);
        server.add([done(protocol)]);
        let mut run = Run::new();
        for (limit, ending, requests) in
            [(0.4, Ending::CostLimit, 2), (0.4, Ending::CostLimit, 2), (9.0, Ending::Finished, 4)]
        {
            run.task.budget.max_cost_usd = Some(limit);
            let outcome =
                run.go(&client(&speaking(protocol, &server)).with_price(Some(PRICE))).await;
            assert_eq!((outcome.ending, server.bodies().len()), (ending, requests));
            assert_eq!(run.transcript().totals().cost_usd, Some(0.25 * requests as f64));
        }
        assert_eq!(run.transcript().replies().next().unwrap().text, "So. So. So. Well♞");
    }
}

#[tokio::test]
async fn a_part_is_on_disk_before_the_next_is_asked_for() {
    let server = Server::new([part(), Answer::new(200, "").hanging()]);
    let (client, mut run) =
        (client(&speaking(Gemini, &server)).with_price(Some(PRICE)), Run::new());
    let second_request = async {
        while server.bodies().len() < 2 {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        outcome = run.go(&client) => panic!("{outcome:?}"),
        () = second_request => assert_eq!(run.transcript().totals().cost_usd, Some(0.25)),
    }
}

#[tokio::test]
async fn a_turn_whose_token_has_expired_begins_anew_and_its_parts_still_count() {
    let server =
        Server::new([part(), part(), rejection("invalid continuation token"), done(Gemini)]);
    let mut run = Run::new();
    let outcome = run.go(&client(&speaking(Gemini, &server)).with_price(Some(PRICE))).await;
    assert_eq!((outcome.ending, outcome.totals.cost_usd), (Ending::Finished, Some(0.75)));
    assert_eq!(server.bodies()[3], server.bodies()[0]);
}

#[tokio::test]
async fn the_cap_is_for_all_the_parts_of_a_turn_together() {
    let server = Server::new(vec![part(); 9]);
    let mut settings = speaking(Gemini, &server);
    settings.max_output_tokens = Some(3 * OUTPUT);
    let reply = ask(&client(&settings)).await.0.reply.unwrap();
    assert_eq!((reply.stop, server.bodies().len()), (Stop::Cut, 3));
}

fn tiered() -> Price {
    let tiers = json!([{"above": 1000, "input": 9e6, "output": 0}, {"above": INPUT, "input": 2e6, "output": 3e6}]);
    Price { tiers: serde_json::from_value(tiers).unwrap(), ..PRICE }
}

#[test]
fn a_request_is_charged_whole_at_the_tier_of_its_prompt() {
    let price = tiered().for_model(&"anthropic/m".parse().unwrap());
    for (input, cache_write, cost) in
        [(INPUT, 0, 0.25), (101, 0, 262.0), (101, 1, 264.0), (1001, 0, 9009.0)]
    {
        assert_eq!(
            price.of(&Usage { input, cache_write, output: OUTPUT, ..Usage::default() }),
            cost
        );
    }
}

#[tokio::test]
async fn a_late_price_applies_to_each_earlier_request_and_lets_a_limit_be_kept() {
    let (turn, failure) = (calling(Gemini, &[("a", "{}")]), gemini(&[], "MALFORMED_RESPONSE"));
    let server = Server::new([part(), turn, failure, part(), Answer::new(401, ""), done(Gemini)]);
    let (mut run, outcome) = Run::of(&speaking(Gemini, &server)).await;
    assert_eq!(outcome.totals.cost_usd, None);
    let before = std::fs::read(&run.path).unwrap();
    for (limit, ending, cost) in [(1.0, Ending::CostLimit, 1.0), (2.0, Ending::Finished, 1.25)] {
        run.task.budget.max_cost_usd = Some(limit);
        let outcome = run.go(&client(&speaking(Gemini, &server)).with_price(Some(tiered()))).await;
        assert_eq!((outcome.ending, outcome.totals.cost_usd), (ending, Some(cost)));
    }
    assert!(run.transcript().replies().map(|reply| reply.cost_usd).eq([Some(0.5); 2]));
    assert!(std::fs::read(&run.path).unwrap().starts_with(&before));
}

#[tokio::test]
async fn a_cap_that_the_account_cannot_allow_is_lowered_but_never_cuts_a_reply() {
    let credit = "This request requires more credits, or fewer max_tokens. You requested up to 128000 tokens, but can only afford 30064.";
    let rate = "Request too large for m on tokens per min (TPM): Limit 32064, Requested 130000.";
    for (status, message, kind) in [
        (402, credit, FaultKind::Quota),
        (429, rate, FaultKind::TooLarge),
        (413, rate, FaultKind::TooLarge),
    ] {
        let refusal = Answer::new(status, json!({"error": {"message": message}}));
        let cut = reply(ChatCompletions, &[], "length");
        let server = Server::new([refusal.clone(), done(ChatCompletions), refusal, cut]);
        let client = client(&settings("local/m", &server));
        assert_eq!(ask(&client).await.0.reply.unwrap().max_output_tokens, Some(30_000));
        let (completion, waits) = ask(&client).await;
        assert_eq!((completion.reply.unwrap_err().kind, waits), (kind, vec![]));
        assert_eq!(server.bodies()[2]["max_tokens"], 128_000);
    }
}
