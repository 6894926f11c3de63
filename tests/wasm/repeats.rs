//! The same games on any machine and under any load, and `verify`.

use std::process::{Child, Command};

use records::{GameRecord, Side};
use serde_json::json;

use crate::{
    THREADED, arena,
    arena::{Arena, endings},
    common::assert_says,
    enrol,
};

struct Burner(Child);

impl Drop for Burner {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn twins() -> Arena {
    let arena = arena();
    ["a", "b"].iter().for_each(|name| enrol(&arena, name, &THREADED, "engine"));
    arena
}

const RULES: &str = "--backend wasm --max-plies 14 --time-control movetime:3,clock:200+2";

#[test]
fn a_hundred_games_are_the_same_alone_and_beside_burning_processes() {
    let play = |flags: &str| {
        let arena = twins();
        arena.ok(&format!("compete {RULES} {flags}"));
        let mut games = arena.games();
        games.sort_by_key(|game| (game.spec.round, game.spec.engines.white.name.to_string()));
        games
    };
    let alone = play("--max-games 100 --jobs 1");
    let burn = |_| Burner(Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap());
    let burners: Vec<_> = (0..2).map(burn).collect();
    let crowded = play("--max-games 100 --jobs 4");
    drop(burners);
    assert_eq!((alone.len(), crowded.len()), (100, 100));
    assert!(alone.iter().all(|game| game.faults.is_empty()), "{:?}", endings(&alone));
    for (one, other) in alone.iter().zip(&crowded) {
        assert_eq!((&one.spec, &one.moves, &one.log), (&other.spec, &other.moves, &other.log));
    }
    let reseeded = play("--max-games 1 --seed 1 --no-openings");
    assert_ne!(reseeded[0].moves, play("--max-games 1 --seed 2 --no-openings")[0].moves);
}

#[test]
fn verify_names_the_first_difference() {
    let arena = twins();
    let game = arena.play(&format!("a b --games 1 {RULES}")).remove(0);
    let rules = game.spec.wasm.clone().unwrap();
    assert_eq!((rules.wasmtime.as_str(), rules.fuel_per_ms), ("48.0.12", 10_000_000));
    assert_says(&arena.ok("verify 1"), "1 of 1 game replayed exactly");

    let mut round = 1;
    let mut altered = |alter: &dyn Fn(&mut GameRecord)| {
        let mut copy = game.clone();
        round += 1;
        copy.spec.round = round;
        alter(&mut copy);
        let id = arena.store().add_game(copy).unwrap().id;
        arena.exits(1, &format!("verify {id} --json")).json()["games"][0].clone()
    };
    let place = |verdict: serde_json::Value| {
        json!([verdict["difference"]["what"], verdict["difference"]["ply"]])
    };
    assert_eq!(place(altered(&|game| game.moves[3].uci = "a1a1".into())), json!(["move", 11]));
    assert_eq!(place(altered(&|game| game.moves[2].charged_us += 1)), json!(["clock", 10]));
    assert_eq!(place(altered(&|game| game.log[1].text.push(b' '))), json!(["line", 8]));
    assert_eq!(place(altered(&|game| _ = game.log.pop())), json!(["line", 14]));
    let won = |game: &mut GameRecord| game.result = Some(records::GameResult::win_for(Side::White));
    assert_eq!(place(altered(&won)), json!(["ending", 14]));
    let newer = altered(&|game| game.spec.wasm.as_mut().unwrap().wasmtime = "51.0.0".into());
    assert_says(newer["error"].as_str().unwrap(), "needs wasmtime 51.0.0");
    assert_says(altered(&|game| game.spec.wasm = None)["error"].as_str().unwrap(), "real time");

    let all = arena.exits(1, "verify --all").stdout;
    assert_says(&all, "game 2 differs: the move after ply 11 is stored as `a1a1 by Black`");
    assert_says(&all, "1 of 8 games replayed exactly");
    assert_says(&arena.exits(1, "verify 99").stderr, "there is no game 99");
}
