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
