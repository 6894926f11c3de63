//! A home that has lost its database.

use super::*;
use crate::common::assert_says;

#[test]
fn runs_outlive_the_database_and_none_is_made_again() {
    let bench = Bench::without_stockfish();
    record(&bench, "good", &[good_turn()]);
    for model in ["z", "a", "z"] {
        json_of(&bench, 0, &format!("generate replay/{model} --recording good"));
    }
    let (runs, built) = (json_of(&bench, 0, "run list"), engines(&bench));
    let database = bench.home().join("chessbench.sqlite3");
    for lose in [|path| fs::remove_file(path), |path| fs::write(path, "")] {
        lose(&database).unwrap();
        refused(&bench, 1, "generate replay/z --recording good", "chessbench run recover");
        refused(&bench, 0, "run list", "a-run1, z-run1, z-run2");
        assert_eq!(json_of(&bench, 1, "doctor")["ready"], false);
        assert_eq!(json_of(&bench, 0, "run recover"), runs);
        assert_eq!(
            (json_of(&bench, 0, "run list"), engines(&bench)),
            (runs.clone(), built.clone())
        );
    }
    assert_eq!(json_of(&bench, 0, "run recover"), json!([]));

    bench.write("home/backup/manifest.json", file(&bench, "z-run1/manifest.json"));
    refused(&bench, 1, "run recover", "it is a copy of the run `z-run1`");
    bench.write(
        "home/backup/manifest.json",
        file(&bench, "z-run1/manifest.json").replace("z-run1", "backup"),
    );
    refused(&bench, 1, "run recover", "`z-run1` is the entry of the same model");
}

#[test]
fn doctor_finds_damage_deep_in_the_database_and_a_bad_setting() {
    let bench = Bench::without_stockfish();
    let game = |number| format!("[White \"a\"]\n[Black \"b\"]\n[Event \"{number}\"]\n\n1-0\n\n");
    bench.write("games.pgn", (0..200).map(game).collect::<String>());
    bench.ok(&["import", "games.pgn"]);
    let database = bench.home().join("chessbench.sqlite3");
    let mut bytes = fs::read(&database).unwrap();
    let length = bytes.len();
    bytes[length - 4096..].fill(0xff);
    fs::write(database, bytes).unwrap();
    bench.write("home/chessbench.toml", "efort = 1");
    let report = json_of(&bench, 1, "doctor").to_string();
    assert_says(&report, "the database is damaged");
    assert_says(&report, "unknown field `efort`");
}
