//! The names under which homes hold each variant. They can be added to, and never changed.

use std::fmt::Debug;

use chessbench_records::{
    Backend, Digest, GameResult, Pool, PoolKind, PositionForm, Program, Role, Score, Side, Stream,
    Termination, TimeControl,
    run::{CountsAs, Model, Status},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use strum::VariantNames;

/// Reads a stored value, which must be written back the same.
fn read<T: Serialize + DeserializeOwned + Debug>(stored: Value) -> T {
    let value: T = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(value), stored, "{value:?}");
    value
}

fn read_each<T: Serialize + DeserializeOwned + Debug>(names: &str) -> Vec<T> {
    names.split_whitespace().map(|name| read(json!(name))).collect()
}

#[test]
fn a_termination_has_one_name_in_a_record_and_in_its_column() {
    let names = "checkmate stalemate insufficient_material repetition fifty_moves max_plies \
        timeout_vs_insufficient_material resignation adjudicated illegal_move malformed_move no_move \
        timeout crash memory_limit disconnected failed_to_start handshake_timeout forfeit \
        both_failed void";
    let columns: Vec<_> = read_each(names).iter().map(Termination::to_string).collect();
    assert_eq!(columns.join(" "), names);
    assert_eq!(columns, Termination::VARIANTS);
}

#[test]
fn every_other_variant_keeps_its_name() {
    read_each::<Backend>("native wasm");
    read_each::<GameResult>("1-0 0-1 1/2-1/2");
    read_each::<PositionForm>("moves bare_fen");
    read_each::<Role>("entry sample anchor added rung imported guest");
    read_each::<Side>("white black");
    read_each::<CountsAs>("entry sample non_standard withdrawn imported");
    read_each::<Status>(
        "running interrupted cost_limit vendor_fault our_fault finished out_of_turns context_full \
         refused",
    );
    read_each::<TimeControl>("movetime:50 clock:60000+500 nodes:1 depth:8 unknown");
    read::<Vec<Score>>(json!([{"cp": -5}, {"mate": 2}]));
    let hash = Digest::of("").to_string();
    read::<Vec<Program>>(json!([{"binary": hash}, {"wasm": hash}, {"reference": 1}, "absent"]));
    let streams = read_each::<Stream>("stdin stdout stderr note");
    assert_eq!(streams.into_iter().map(Stream::mark).collect::<String>(), "><!#");
}

#[test]
fn a_model_keeps_the_text_that_is_hashed_into_an_entrants_name() {
    let model = Model { name: "a/b".into(), ..Model::default() };
    assert_eq!(
        serde_json::to_string(&model).unwrap(),
        r#"{"model":"a/b","base_url":null,"protocol":null,"effort":null,"temperature":null,"max_output_tokens":null}"#
    );
}

#[test]
fn pools_are_read_into_their_parts() {
    let rules = vec!["movetime:50".to_owned(), "max-plies:60".to_owned()];
    let wasm_match = Pool::new(PoolKind::Match, Backend::Wasm, rules);
    assert_eq!(read::<Pool>(json!("standard")), Pool::STANDARD);
    assert_eq!(read::<Pool>(json!("agents")), Pool::AGENTS);
    assert_eq!(read::<Pool>(json!("wasm")), Pool::board(Backend::Wasm));
    assert_eq!(read::<Pool>(json!("match,wasm,movetime:50,max-plies:60")), wasm_match);
    assert_eq!(read::<Pool>(json!("rollouts,depth:20,max-plies:400")).kind, PoolKind::Rollouts);
    for (name, is_standard) in
        [("import:a", true), ("import:a,wasm", false), ("import:a,import:b", false)]
    {
        let pool = read::<Pool>(json!(name));
        assert!(pool.is_imported() && !pool.is_board(), "{name}");
        assert_eq!(pool.is_imported_standard(), is_standard, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_name_of_a_pool_is_kept(name in "(standard|import:|match|agents|wasm|x|,|,){0,8}") {
        read::<Pool>(json!(name));
    }
}
