use std::fs;

use serde_json::json;

use crate::common::{Bench, assert_says, line, text};

const BENCH: [&str; 9] = [
    "bench",
    "replay/zoo",
    "--recording",
    "zoo.jsonl",
    "--movetime-ms",
    "50",
    "--max-games",
    "12",
    "--json",
];

#[test]
fn a_bundle_is_rebuilt_elsewhere_with_its_transcript_games_and_rating() {
    let (here, there) = (Bench::without_stockfish(), Bench::without_stockfish());
    here.record_zoo("zoo.jsonl", "instant");
    let board = here.ok(&BENCH).json();
    let file = there.path("their run.tar.zst");
    assert_eq!(here.json(&["run", "bundle", "zoo", "-o", text(&file)])["games"], 12);
    assert_says(&here.fails(1, &["run", "bundle", "zoo", "-o", text(&file)]), "--overwrite");

    let whole = fs::read(&file).unwrap();
    for length in [10, whole.len() / 2, whole.len() - 2] {
        there.write("cut", &whole[..length]);
        assert_says(&there.fails(1, &["import", "cut"]), "it is not a whole bundle");
    }
    let padded = [zstd::decode_all(&whole[..]).unwrap(), vec![0; 2 << 20]].concat();
    for (content, reason) in [(&padded[..], "over 1 MiB"), (b"Hello", "it holds no game")] {
        there.write("other.zst", zstd::encode_all(content, 1).unwrap());
        assert_says(&there.fails(1, &["import", "other.zst"]), reason);
    }
    let report = there.json(&["import", text(&file)]);
    assert_eq!(
        json!([report["games"], report["engines"], report["runs"]]),
        json!([12, ["zoo:bundles"], ["zoo:bundles"]])
    );
    assert_eq!(there.json(&["import", text(&file)])["known_games"], 12);

    let imported = there.json(&["leaderboard", "--pool", "import:bundles"]);
    for field in ["elo", "low", "high", "score"] {
        let [a, b] = [line(&imported, "zoo:bundles"), line(&board, "zoo")]
            .map(|l| l[field].as_f64().map(f64::round));
        assert_eq!(a, b, "{field}");
    }
    let show = |bench: &Bench, run| bench.json(&["run", "show", run, "--transcript", "--sources"]);
    let (ours, theirs) = (show(&here, "zoo"), show(&there, "zoo:bundles"));
    for field in ["transcript", "sources", "sittings", "brief_hash"] {
        assert_eq!(ours[field], theirs[field], "{field}");
    }
    assert_eq!(
        here.json(&["game", "1", "--uci"])["log"],
        there.json(&["game", "1", "--uci"])["log"]
    );
    assert_eq!(there.json(&["match", "zoo:bundles", "megalodon", "--games", "2"])["losses"], 2);

    // The home's own first run of that model is still its entry.
    there.record_zoo("zoo.jsonl", "instant");
    let own = there.json(&["generate", "replay/zoo", "--recording", "zoo.jsonl"]);
    assert_eq!(
        [&own["standing"], &own["engine"], &theirs["standing"]],
        ["entry", "zoo", "imported"]
    );
}
