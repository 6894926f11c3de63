//! A worker that is unlike the coordinator.

use std::process::Command;

use records::{Engine, EngineRecord, Program, Role, Side, TimeControl};
use serde_json::{Value, json};

use crate::{
    SHORT, Worker, actors,
    arena::{Arena, endings, lines, side_of},
    common::assert_says,
    nats::{Impostor, Nats, block_on},
    stored,
};

/// Changes the first order on the queue, as if its coordinator were on another machine.
fn alter_order(nats: &Nats, alter: impl Fn(&mut Value)) {
    block_on(async {
        let impostor = Impostor::join(nats).await;
        let (message, mut order) = impostor.take().await;
        alter(&mut order);
        message.double_ack().await.unwrap();
        let (subject, headers) = (message.subject.clone(), message.headers.clone().unwrap());
        let sent =
            impostor.jetstream.publish_with_headers(subject, headers, order.to_string().into());
        sent.await.unwrap().await.unwrap();
    });
}

fn compile(arena: &Arena, source: &str, flags: &str) {
    arena.bench.write("it.cpp", source);
    let mut command = Command::new("g++");
    command.arg("it.cpp").args(flags.split(' ')).current_dir(arena.bench.path(""));
    assert!(command.status().unwrap().success());
}

#[test]
fn a_slow_worker_gives_more_time_but_the_reference_engine_no_more_nodes() {
    let nats = Nats::start("");
    let arena = Arena::with_zoo(&["instant"]);
    let program = Program::Reference(reference_engine::STRENGTH_VERSION);
    let mut engine = Engine::new("reference", program, "it");
    engine.args = vec!["reference-engine".into()];
    arena.store().add_engine(&EngineRecord::new(engine, Role::Added)).unwrap();
    let rules = "--max-games 2 --max-plies 10 --time-control movetime:100";
    let coordinator = arena.start(&format!("compete --nats {} {rules}", nats.url()));
    alter_order(&nats, |order| {
        order["speed"] = json!(order["speed"].as_u64().unwrap() * 4);
        order["platform"]["boot"] = json!("another machine");
    });
    let _worker = Worker::start(&nats.url(), "slow");
    assert_eq!(coordinator.finish().code, Some(0));
    assert_eq!(stored(&arena), 2);
    for game in arena.games() {
        let (percent, side) = (game.spec.time_percent.unwrap(), side_of(&game, "instant"));
        assert!(percent > 150 && game.machine.speed > 0);
        assert_eq!(game.spec.control, TimeControl::MoveTime(100));
        assert!(lines(&game, side).contains(&format!("> go movetime {percent}")));
        assert!(lines(&game, !side).contains(&"> go movetime 100".to_owned()));
        assert_eq!(game.spec.limits_here().grace_ms, percent);
    }
}

#[test]
fn an_instruction_that_only_the_worker_lacks_is_no_forfeit() {
    let nats = Nats::start("");
    let arena = actors(&["a"], "");
    compile(&arena, "#include <csignal>\nint main() { raise(SIGILL); }", "-o wide");
    arena.enrol("wide", &arena.bench.path("wide"), &[]);
    let coordinator = arena.start(&format!("compete --nats {} --max-games 2 {SHORT}", nats.url()));
    alter_order(&nats, |order| {
        order["platform"]["features"].as_array_mut().unwrap().push(json!("avx1024"))
    });
    let worker = Worker::start(&nats.url(), "old");
    let printed = coordinator.finish();
    assert_says(
        &printed.stderr,
        "old declines games: `wide` uses an instruction that this processor lacks (avx1024)",
    );
    assert_says(&printed.stderr, "is set aside: every worker declines it");
    assert_eq!((printed.code, stored(&arena)), (Some(1), 0));
    drop(worker);

    // On a processor like the coordinator's, the fault is the engine's.
    let _worker = Worker::start(&nats.url(), "alike");
    arena.ok(&format!("compete --nats {} --max-games 2 {SHORT}", nats.url()));
    assert_eq!(endings(&arena.games()), ["failed_to_start by wide"; 2]);
    assert_eq!(side_of(&arena.games()[0], "a"), Side::White);
}

#[test]
fn a_library_or_a_file_that_the_worker_lacks_is_no_forfeit() {
    let nats = Nats::start("");
    let arena = actors(&["a"], "");
    compile(&arena, "int rare() { return 0; }", "-shared -fPIC -o librare.so");
    compile(&arena, "int rare();\nint main() { return rare(); }", "-L. -lrare -o linked");
    arena.enrol("linked", &arena.bench.path("linked"), &[]);
    arena.add("reader", "actor", "--read /etc/passwd");
    let _worker = Worker::start(&nats.url(), "bare");
    let printed = arena
        .exits(1, &format!("compete --nats {} --max-games 4 --gauntlet a {SHORT}", nats.url()));
    assert_says(&printed.stderr, "`linked` cannot be loaded here");
    assert_says(&printed.stderr, "`reader` reads /etc/passwd; copy that here, and allow it");
    assert_eq!(stored(&arena), 0);
}

#[test]
fn an_engine_that_was_altered_on_the_server_is_sent_again() {
    let nats = Nats::start("");
    let arena = actors(&["a", "b"], "");
    let digest = arena.store().engine("a").unwrap().engine.program.digest().unwrap().to_string();
    let coordinator = arena.start(&format!("compete --nats {} --max-games 2 {SHORT}", nats.url()));
    alter_order(&nats, |_| {});
    block_on(async {
        let objects = Impostor::join(&nats).await.jetstream.get_object_store("chessbench").await;
        objects.unwrap().put(digest.as_str(), &mut &b"something else"[..]).await.unwrap();
    });
    let _worker = Worker::start(&nats.url(), "one");
    assert_says(&coordinator.finish().stderr, "has another hash");
    assert_eq!(endings(&arena.games()), ["repetition"; 2]);
}
