//! The totals that ship, and the command that makes them.

use std::fs;

use engines::{Ladder, Link, Rung};
use records::Digest;
use serde_json::Value;

use crate::common::{Bench, assert_says, line, text};

#[test]
fn the_shipped_ladder_links_every_default_rung_of_both_versions() {
    let (ladder, plan) = (Ladder::shipped(), play::LadderOptions::default());
    let games_below = |rung: &Rung| {
        let links = ladder.links().iter().filter(|link| link.upper == *rung);
        links.map(Link::games).sum::<u64>()
    };
    for (engine, nodes, games) in [
        ("reference-1", &plan.reference_nodes[1..], 2000),
        ("stockfish-15.1", &plan.stockfish_nodes[..], 2000),
        ("stockfish-17.1", &plan.stockfish_nodes[..], 500),
    ] {
        for &nodes in nodes {
            let rung = Rung { engine: engine.into(), nodes: Some(nodes) };
            let wanted = play::LadderOptions { games, ..plan.clone() }.games_below(&rung);
            assert!(games_below(&rung) >= wanted.into(), "{rung}");
        }
    }
}

#[test]
fn one_version_cannot_be_linked_to_itself() {
    let path = engines::find_stockfish().unwrap();
    let refused = Bench::new().fails(1, &["ladder", "play", "--against", text(&path)]);
    assert_says(&refused, "two different versions");
}

#[test]
fn games_at_fixed_nodes_come_out_the_same_and_play_continues() {
    let play = |bench: &Bench, games: &str, jobs: &str| {
        let rungs = ["--reference-nodes", "400", "--stockfish-nodes", "20,300"];
        bench.ok(&[&["ladder", "play", "--games", games, "--jobs", jobs], &rungs[..]].concat());
        let mut links: Vec<_> = fs::read_to_string(bench.home().join("ladder.jsonl"))
            .unwrap()
            .lines()
            .map(Digest::of)
            .map(|digest| digest.to_string())
            .collect();
        links.sort();
        links
    };
    let (whole, halves) = (Bench::new(), Bench::new());
    let links = play(&whole, "8", "2");
    assert_ne!(play(&halves, "4", "1"), links);
    assert_eq!(play(&halves, "8", "1"), links);

    let board: Value = whole.json(&["leaderboard", "--rungs"]);
    let rung = line(&board, "reference-1@750");
    assert!(rung["anchored"] == false && rung["low"].as_f64() < rung["elo"].as_f64(), "{rung}");
    whole.write("home/ladder.jsonl", "{");
    assert_says(&whole.fails(1, &["leaderboard"]), "ladder.jsonl");
}
