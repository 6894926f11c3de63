//! The moves that were calibrated. If these change, so has the meaning of 1300: undo the change,
//! or raise `STRENGTH_VERSION` and calibrate again as `docs/ladder.md` describes.

use chessbench_reference_engine::STRENGTH_VERSION;

use crate::{talk, values};

/// The next `plies` moves of the engine against itself, and the score of the last.
fn self_play(position: &str, go: &str, plies: usize) -> String {
    let (mut moves, mut score) = (String::new(), String::new());
    for _ in 0..plies {
        let output = talk(format!("position {position} moves {moves}\ngo {go}\n"));
        let (_, rest) = output.split_once(" score ").unwrap();
        score = rest.split_once(" nodes").unwrap().0.to_owned();
        moves = moves + values(&output, "bestmove")[0] + " ";
    }
    format!("{moves}({score})")
}

#[test]
fn the_moves_at_each_control_are_the_calibrated_ones() {
    let rows: Vec<Vec<_>> = include_str!("frozen.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(" | ").collect())
        .collect();
    assert_eq!((STRENGTH_VERSION, rows.len()), (1, 16));
    for row in rows {
        let [go, position, expected] = row[..] else { panic!("not three columns: {row:?}") };
        assert_eq!(self_play(position, go, 8), expected, "go {go} in {position}");
    }
}

#[test]
fn each_limit_buys_the_calibrated_number_of_nodes() {
    for (go, nodes) in [
        ("movetime 50", "1750"),
        ("movetime 200", "14000"),
        ("movetime 500", "35000"),
        ("wtime 60000 btime 1 winc 500 binc 0", "70000"),
        ("nodes 777", "777"),
        ("movetime 50 nodes 9000", "1750"),
        ("wtime -20 btime 60000", "1"),
        ("infinite", "70000"),
    ] {
        assert_eq!(values(&talk(format!("go {go}\n")), "nodes"), [nodes], "{go}");
    }
}

#[test]
fn later_clock_readings_matter_only_near_the_flag() {
    let go = |left| format!("go wtime {left} btime {left} winc 500 binc 500\n");
    let input = [go(60_000), go(90_000), go(2000), go(300), "ucinewgame\n".into(), go(6000)];
    let nodes = ["70000", "70000", "70000", "10500", "38500"];
    assert_eq!(values(&talk(input.concat()), "nodes"), nodes);
}
