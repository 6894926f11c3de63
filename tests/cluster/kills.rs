//! Every part is killed in turn, and every game is stored once.

use std::collections::BTreeMap;

use futures_util::StreamExt;
use rustix::process::Signal;

use crate::{
    SHORT, Worker, actors,
    common::{assert_says, wait_until},
    nats::{Nats, block_on},
    stored,
};

#[test]
fn two_hundred_games_survive_kills_and_a_duplicate() {
    let mut nats = Nats::start("");
    let arena = actors(&["a", "b", "c", "d", "e"], "sleep 10");
    let line = format!("compete --nats {} --until-games 200 {SHORT}", nats.url());
    let reaches = |games| wait_until(&format!("{games} are stored"), || stored(&arena) >= games);

    // Workers may come before the server.
    nats.kill();
    let (mut first, _second) =
        (Worker::start(&nats.url(), "one"), Worker::start(&nats.url(), "two"));
    first.running.wait_for("waiting for it");
    nats.resume();
    let coordinator = arena.start(&line);
    reaches(20);
    first.running.signal(Signal::KILL);
    let _third = Worker::start(&nats.url(), "three");

    reaches(40);
    block_on(async {
        let client = async_nats::connect(nats.url()).await.unwrap();
        let report = client.subscribe("chessbench.reports.>").await.unwrap().next().await.unwrap();
        let jetstream = async_nats::jetstream::new(client);
        let again =
            jetstream.publish_with_headers(report.subject, report.headers.unwrap(), report.payload);
        again.await.unwrap().await.unwrap();
    });

    reaches(70);
    coordinator.signal(Signal::KILL);
    drop(coordinator);
    let mut coordinator = arena.start(&line);
    reaches(100);
    nats.kill();
    coordinator.wait_for("lost touch");
    nats.resume();
    reaches(140);
    nats.kill();
    nats.lose_its_files();
    nats.resume();

    let printed = coordinator.finish();
    assert_eq!(printed.code, Some(0), "{printed:#?}");
    let (mut pairings, mut rounds) = (BTreeMap::new(), BTreeMap::new());
    for game in arena.games() {
        let mut names = records::Side::BOTH.map(|side| game.spec.engines[side].name.to_string());
        *pairings.entry(names.clone()).or_insert(0) += 1;
        names.sort();
        let place = (game.machine.worker.unwrap(), game.spec.time_percent);
        assert_eq!(*rounds.entry((names, game.spec.round)).or_insert(place.clone()), place);
    }
    assert_eq!(pairings.into_values().collect::<Vec<_>>(), [10; 20]);
    assert_eq!(rounds.len(), 100);
}

#[test]
fn a_long_game_keeps_its_lease_shows_on_the_site_and_outlives_its_coordinator() {
    let nats = Nats::start("");
    let arena = actors(&["a"], "");
    arena.gated("x");
    let line = format!(
        "compete --nats {} --until-games 2 --no-openings --time-control clock:600000+0",
        nats.url()
    );
    let mut coordinator = arena.start(&line);
    coordinator.wait_for("There is no worker");
    let mut first = Worker::start(&nats.url(), "one");
    let site = arena.bench.serve();
    let page = || site.get("index.html").1;
    wait_until("the site shows the round", || page().contains("a - x"));
    coordinator.wait_for("worker one: 1 core at");

    let second = Worker::start(&nats.url(), "two");
    std::thread::sleep(std::time::Duration::from_secs(13));
    assert_eq!(page().matches("a - x").count(), 1, "the lease ran out");
    drop((second, coordinator));
    arena.open_gate();
    first.running.interrupt();
    first.running.wait_for("x - a");
    wait_until("the worker leaves", || first.running.has_ended());

    assert_says(&arena.exits(0, &line).stderr, "finished meanwhile: 2 in all");
    assert_says(&arena.ok("game 2"), "Played by one on");
    assert!(!page().contains("Workers"));
}

#[test]
fn two_tournaments_share_a_server_and_its_worker() {
    let nats = Nats::start("");
    let _worker = Worker::start(&nats.url(), "one");
    let homes = [actors(&["a", "b"], ""), actors(&["a", "b"], "")];
    let line = |games| format!("compete --nats {} --max-games {games} {SHORT}", nats.url());
    for coordinator in [homes[0].start(&line(20)), homes[1].start(&line(15))] {
        assert_eq!(coordinator.finish().code, Some(0));
    }
    assert_eq!(homes.each_ref().map(stored), [20, 15]);

    let mut endless = homes[0].start(&format!("compete --nats {} --forever {SHORT}", nats.url()));
    homes[0].actor("late", "");
    endless.wait_for("late - ");
    endless.interrupt();
    assert_eq!(endless.finish().code, Some(0));
}
