//! `compare`, on runs that the games cannot tell apart.

use super::*;

#[test]
fn engines_that_lost_every_game_are_tied_whatever_their_names() {
    let bench = Bench::without_stockfish();
    record(&bench, "good", &[good_turn()]);
    for model in ["a", "b"] {
        json_of(&bench, 0, &format!("generate replay/{model} --recording good"));
        json_of(&bench, 0, &format!("compete --engines {model},megalodon --max-games 2"));
    }
    let compared = json_of(&bench, 0, "compare a b");
    assert_has(&compared, json!({"unrated": 0, "superiority": 0.5, "p_value": 1.0}));
}

#[test]
fn three_runs_a_side_are_said_to_be_too_few() {
    let bench = Bench::without_stockfish();
    record(&bench, "mute", &[Vec::new()]);
    for model in ["a", "b"] {
        json_of(&bench, 1, &format!("generate replay/{model} --recording mute --samples 3"));
    }
    let expected = json!({"too_few_runs": true, "least_p_value": 0.1, "runs_needed": 4});
    assert_has(&json_of(&bench, 0, "compare a b"), expected);
    let words = "their p cannot be below 0.100. A p below 0.05 takes at least 4 runs of each.";
    assert!(run(&bench, "compare a b").stdout.contains(words));
}

#[test]
fn imported_runs_are_compared_by_their_entrants_in_their_own_pool() {
    let bench = Bench::without_stockfish();
    record(&bench, "good", &[good_turn()]);
    json_of(&bench, 0, "generate replay/a --recording good --samples 2");
    json_of(&bench, 0, "generate replay/b --recording good");
    for engine in ["a", "a-run2", "b"] {
        json_of(&bench, 0, &format!("compete --engines {engine},megalodon --max-games 2"));
        json_of(&bench, 0, &format!("run bundle {engine} -o {engine}.zst"));
    }
    json_of(&bench, 0, "--home other import a.zst a-run2.zst b.zst");
    let compared = json_of(&bench, 0, "--home other compare a:bundles replay/b");
    assert_has(&compared, json!({"unrated": 0, "superiority": 0.5}));
    assert_eq!(compared["a"]["runs"].as_array().unwrap().len(), 2);
    let card = json_of(&bench, 0, "--home other card a:bundles");
    assert_has(&card, json!({"runs": 2, "no_engine": 2, "mean": 0.0, "replay": true}));
}
