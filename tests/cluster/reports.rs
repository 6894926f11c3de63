//! What the coordinator takes from a worker, and what it refuses.

use async_nats::jetstream::AckKind;
use records::{GameRecord, GameResult, Termination};

use crate::{
    SHORT, Worker, actors,
    arena::Arena,
    common::assert_says,
    nats::{Impostor, Nats, answers, block_on},
    stored,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn a_record_that_does_not_hold_up_is_refused_and_its_round_is_ordered_again() {
    let nats = Nats::start("");
    let arena = actors(&["a", "b"], "");
    let honest = arena.play(&format!("a b --games 1 {SHORT}")).remove(0);
    let coordinator = arena.start(&format!("compete --nats {} --max-games 2 {SHORT}", nats.url()));
    block_on(async {
        let impostor = Impostor::join(&nats).await;
        let send = async |version, alter: &dyn Fn(&mut GameRecord)| {
            let (message, order) = impostor.take().await;
            let mut games = answers(&order, &honest);
            alter(&mut games[1]);
            message.double_ack().await.unwrap();
            impostor.report(&message, version, store::pack(games)).await;
        };
        send("0.0.1", &|_| {}).await;
        send(VERSION, &|game| game.result = Some(GameResult::WhiteWins)).await;
        send(VERSION, &|_| {}).await;
    });
    let stderr = coordinator.finish().stderr;
    assert_says(
        &stderr,
        &format!("the worker has chessbench 0.0.1 and the coordinator has {VERSION}"),
    );
    assert_says(
        &stderr,
        "refused a report from impostor: its result does not follow from its moves",
    );
    assert!(arena.games().iter().all(|game| game.result == Some(GameResult::Draw)));
    assert_eq!(stored(&arena), 3);
}

#[test]
fn the_audit_passes_every_real_ending_and_no_altered_one() {
    let arena = Arena::with_zoo(&["instant", "illegal", "crash", "exit-at-start", "slow"]);
    arena.enrol("dead", &crate::zoo::program("zoo-exit-at-start"), &[]);
    arena.ok("compete --max-games 60 --max-plies 30 --time-control movetime:60,clock:1000+10");
    for game in arena.games() {
        assert_eq!(referee::audit(&game), Ok(()), "{:?}", game.faults);
        let alterations: [&dyn Fn(&mut GameRecord); 5] = [
            &|game| game.termination = Termination::Adjudicated,
            &|game| game.moves.iter_mut().for_each(|played| played.uci = "e1e8".into()),
            &|game| game.moves.iter_mut().for_each(|played| played.charged_us = 9_000_000),
            &|game| game.result = game.result.and_then(GameResult::loser).map(GameResult::win_for),
            &|game| game.faults.clear(),
        ];
        for alter in alterations {
            let mut altered = game.clone();
            alter(&mut altered);
            assert_eq!(referee::audit(&altered).is_ok(), altered == game, "{:?}", altered.faults);
        }
    }
}

#[test]
fn a_round_that_keeps_killing_workers_is_set_aside() {
    let nats = Nats::start("");
    let arena = actors(&["a", "b"], "");
    let coordinator = arena.start(&format!("compete --nats {} --max-games 2 {SHORT}", nats.url()));
    block_on(async {
        let impostor = Impostor::join(&nats).await;
        // The server counts a refusal as it counts a lease that ran out.
        for _ in 0..3 {
            impostor.take().await.0.double_ack_with(AckKind::Nak(None)).await.unwrap();
        }
    });
    let _worker = Worker::start(&nats.url(), "one");
    let printed = coordinator.finish();
    assert_says(&printed.stderr, "round 1 of a - b is set aside: workers keep dying");
    assert_eq!((printed.code, stored(&arena)), (Some(1), 0));
}

#[test]
fn records_larger_than_a_message_arrive_whole() {
    let nats = Nats::start("max_payload: 8192");
    let _worker = Worker::start(&nats.url(), "one");
    let [near, far] = [(); 2].map(|()| Arena::with_zoo(&["instant", "stderr"]));
    let line = "compete --max-games 2 --jobs 1 --time-control depth:1";
    near.ok(line);
    far.ok(&format!("{line} --nats {}", nats.url()));
    assert!(store::pack(far.games()).len() > 8192);
    let said = |arena: &Arena| {
        let games = arena.games().into_iter();
        let mut lines: Vec<_> =
            games.flat_map(|game| game.log).map(|line| (line.ply, line.text)).collect();
        lines.sort();
        lines
    };
    assert!(said(&near) == said(&far));
}
