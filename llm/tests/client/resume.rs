//! Taking a run up again.

use std::time::Duration;

use chessbench_llm::Protocol::{self, *};
use chessbench_llm::{Ending, Journal, JournalError, Transcript};

use crate::server::{Answer, Server};
use crate::streams::*;
use crate::support::*;

fn script(protocol: Protocol) -> [Answer; 4] {
    [
        calling(protocol, &[("a", "{}"), ("b", r#"{"x":0.1,"é":"♞"}"#)]),
        reply(protocol, &[], reasons(protocol)[1]),
        calling(protocol, &[("c", "{}")]),
        done(protocol),
    ]
}

#[tokio::test]
async fn a_journal_torn_anywhere_resumes_with_the_same_requests() {
    for protocol in PROTOCOLS {
        let server = Server::new(script(protocol));
        let (whole, _) = Run::of(&speaking(protocol, &server)).await;
        let (bytes, requests) = (std::fs::read(&whole.path).unwrap(), server.bodies());
        let line_ends = (0..bytes.len()).filter(|&at| bytes[at] == b'\n');
        for length in line_ends.flat_map(|end| [end - 9, end, end + 1]).skip(1) {
            let mut run = Run::new();
            std::fs::write(&run.path, &bytes[..length]).unwrap();
            let (turns, results) = (run.transcript().replies().count(), run.results().len());
            let server = Server::new(script(protocol).into_iter().skip(turns));
            let outcome = run.go(&client(&speaking(protocol, &server))).await;
            assert_eq!((outcome.ending, outcome.totals.turns), (Ending::Finished, 4));
            assert_eq!(server.bodies(), requests[turns..], "{protocol} at {length}");
            assert_eq!(run.tools.calls, whole.tools.calls[results..]);
            assert_eq!(run.results(), whole.results());
        }
    }
}

#[tokio::test]
async fn a_call_that_was_interrupted_or_failed_is_made_again() {
    let server = Server::new(script(Messages));
    let (client, mut run) = (client(&speaking(Messages, &server)), Run::new());
    run.tools.broken = Some("b");
    let outcome = run.go(&client).await;
    assert_eq!(
        (outcome.ending, outcome.detail.unwrap()),
        (Ending::OurFault, "the disk is full".into())
    );

    (run.tools.broken, run.tools.stuck) = (None, Some("b"));
    assert!(tokio::time::timeout(Duration::from_millis(50), run.go(&client)).await.is_err());
    assert_eq!(run.transcript().ending(), None);

    run.tools.stuck = None;
    assert_eq!(run.go(&client).await.ending, Ending::Finished);
    assert_eq!(run.tools.calls.iter().map(|call| &call[..1]).collect::<String>(), "abbbc");
    assert_eq!(server.bodies().len(), 4);
    assert!(!server.bodies()[3].to_string().contains("disk"));
}

#[tokio::test]
async fn only_the_same_model_and_task_may_resume_and_a_finished_run_stays_so() {
    let [first, rest @ ..] = script(Gemini);
    let server = Server::new([Answer::new(404, ""), first, Answer::new(402, "Pay up.")]);
    // A wrong protocol can be put right as long as there is no turn.
    let (mut run, _) = Run::of(&speaking(Messages, &server)).await;
    let same = client(&speaking(Gemini, &server));
    let outcome = run.go(&same).await;
    assert!(
        outcome
            .detail
            .unwrap()
            .starts_with("the quota is exhausted (HTTP 402): Pay up. Add credit")
    );
    let before = std::fs::read(&run.path).unwrap();

    for other in [speaking(Messages, &server), settings("gemini/other", &server)] {
        assert_eq!(run.go(&client(&other)).await.ending, Ending::OurFault);
    }
    run.task.user.push('!');
    assert!(run.go(&same).await.detail.unwrap().contains("another prompt"));
    run.task.user.pop();
    assert_eq!(std::fs::read(&run.path).unwrap(), before);

    server.add(rest);
    for _ in 0..2 {
        assert_eq!((run.go(&same).await.ending, server.bodies().len()), (Ending::Finished, 6));
    }
}

#[tokio::test]
async fn a_damaged_newer_or_busy_journal_is_refused_and_left_alone() {
    let server = Server::new(script(ChatCompletions));
    let (run, _) = Run::of(&speaking(ChatCompletions, &server)).await;
    let held = Journal::open(&run.path).unwrap();
    assert!(matches!(Journal::open(&run.path), Err(JournalError::Busy { .. })));
    assert_eq!(Transcript::read(&run.path).unwrap().entries(), held.transcript().entries());
    drop(held);

    let text = std::fs::read_to_string(&run.path).unwrap();
    let third = text.split_inclusive('\n').nth(2).unwrap();
    for (damaged, complaint) in [
        (text.replace(third, "{\"at\n"), "line 3: "),
        (text.replace(third, ""), "line 3: this event is out of order"),
        (text.replace("\"version\":1", "\"version\":2"), "needs a newer version"),
    ] {
        std::fs::write(&run.path, &damaged).unwrap();
        let error = Journal::open(&run.path).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
        assert_eq!(std::fs::read_to_string(&run.path).unwrap(), damaged);
    }
}

#[tokio::test]
async fn arguments_of_any_depth_leave_a_journal_that_can_be_read() {
    for protocol in [ChatCompletions, Messages, Responses] {
        for (depth, runs) in [(100, true), (101, false), (127, false), (1000, false)] {
            let lists = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
            let turn = calling(protocol, &[("a", &format!(r#"{{"x":{lists}}}"#))]);
            let server = Server::new([turn, done(protocol)]);
            let (run, outcome) = Run::of(&speaking(protocol, &server)).await;
            // Arguments that cannot be read are a failed attempt, which the journal holds too.
            let totals = run.transcript().totals();
            assert_eq!(
                (outcome.ending, totals.turns, totals.failed_attempts, run.tools.calls.len()),
                if runs { (Ending::Finished, 2, 0, 1) } else { (Ending::Finished, 1, 1, 0) },
                "{protocol} at {depth}"
            );
        }
    }
}
