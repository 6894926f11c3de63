//! The brief is what makes runs comparable, so nothing in it may change unnoticed.

use std::collections::HashSet;

use chessbench_brief::{LIMITS, SPARRING, STANDARD, TIME_CONTROLS, book};
use records::{Digest, TimeControl};
use shakmaty::{Chess, Position, uci::UciMove};

#[test]
fn the_system_prompt_is_the_published_one() {
    let published = "9047214e91b4def754de75edf81251b6a5f82cef35c0f04fa4b4cfb97a7ad04e";
    assert_eq!(Digest::of(STANDARD.system_prompt).to_string(), published);
    assert!(STANDARD.system_prompt.contains(&format!("({} turns)", STANDARD.turns)));
}

#[test]
fn a_change_to_what_a_model_sees_needs_a_new_version() {
    assert_eq!(
        (STANDARD.version, format!("{:.16}", STANDARD.hash(Default::default())).as_str()),
        (1, "fd010003120bb137")
    );
    assert_eq!(
        (SPARRING.version, format!("{:.16}", SPARRING.hash(Default::default())).as_str()),
        (1, "7b8143df882c6650")
    );
}

#[test]
fn the_sparring_prompt_states_the_limits_that_hold() {
    let turns = format!("({} turns)", SPARRING.turns);
    assert_eq!(SPARRING.system_prompt, STANDARD.system_prompt.replace("(20 turns)", &turns));
    let controls = TIME_CONTROLS.map(|control| match control {
        TimeControl::Clock { initial_ms, increment_ms } => {
            format!("{} s plus {} s", initial_ms / 1000, f64::from(increment_ms) / 1e3)
        }
        other => format!("`go {}`", other.to_string().replace(':', " ")),
    });
    let limits = [
        format!("{} turns", SPARRING.turns),
        format!("{} minutes of one core", SPARRING.core_time.as_secs() / 60),
        format!("{} MiB", LIMITS.memory_mib),
        format!("within {} s", LIMITS.handshake_ms / 1000),
        format!("more than {} ms", LIMITS.grace_ms),
    ];
    for limit in controls.iter().chain(&limits) {
        assert!(SPARRING.user_message.contains(limit), "{limit}");
    }
}

#[test]
fn the_book_has_a_thousand_legal_lines_of_eight_plies_to_distinct_positions() {
    let (book, mut positions) = (book(), HashSet::new());
    for opening in &book {
        assert_eq!((&opening.fen, opening.moves.len()), (&None, 8));
        let mut position = Chess::default();
        for text in &opening.moves {
            let legal = text.parse::<UciMove>().unwrap().to_move(&position);
            position.play_unchecked(legal.unwrap_or_else(|_| panic!("{text} in {opening:?}")));
        }
        assert!(!position.is_game_over(), "{opening:?}");
        assert!(positions.insert(position), "{opening:?} transposes to an earlier line");
    }
    assert!(book.len() >= 1000);
}
