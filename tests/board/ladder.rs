//! The totals that ship, and the command that makes them.

use std::fs;

use records::Digest;
use serde_json::Value;

use crate::common::{Bench, assert_says, line};

#[test]
fn the_shipped_ladder_is_one_chain_through_the_default_rungs() {
    let links = Bench::new().json(&["ladder"]);
    let (mut chain, mut games) = (vec![&links[0]["lower"]], Vec::new());
    for link in links.as_array().unwrap() {
        if chain.last() == Some(&&link["lower"]) {
            chain.push(&link["upper"]);
            games.push(0);
        }
        assert_eq!(chain.last(), Some(&&link["upper"]));
        let pairs: [[u32; 3]; 3] = serde_json::from_value(link["pairs"].clone()).unwrap();
        *games.last_mut().unwrap() += 2 * pairs.as_flattened().iter().sum::<u32>();
    }
    let plan = play::LadderOptions::default();
    assert_eq!(games.len(), plan.reference_nodes.len() + plan.stockfish_nodes.len());
    assert!(games.iter().all(|games| *games == plan.games), "{games:?}");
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
