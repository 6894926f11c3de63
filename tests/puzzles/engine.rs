//! What needs Stockfish: regret, rollouts and mining.

use puzzles::Set;
use records::Termination;
use serde_json::json;
use store::Store;

use crate::{
    bench,
    common::{
        assert_says,
        model::{Mock, Response, last_fen, legal_moves},
    },
    eval,
};

#[test]
fn regret_is_nothing_for_the_best_move_and_much_for_a_hung_queen() {
    let bench = bench();
    // Black leaves its queen to be taken; White's own can be put where a pawn takes it.
    bench.write(
        "one.csv",
        "FEN,Moves\nrnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2,d8h4 f3h4\n",
    );
    bench.write(
        "two.csv",
        "FEN,Moves\nrnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1,g7g6 d2d4\n",
    );
    let regret = |file: &str, played: &'static str| {
        let mock = Mock::start(move |_| Response::words(&json!({"move": played}).to_string()));
        let run = eval(&bench, &mock, &format!("mock/a --test {file}"))["runs"][0]["run"].clone();
        let regret = bench
            .exits(0, &format!("puzzles regret {} --depth 10 --json", run.as_str().unwrap()))
            .json();
        assert_eq!(
            eval(&bench, &mock, &format!("mock/a --test {file}"))["runs"][0]["regret"],
            regret
        );
        let rows = bench.exits(0, &format!("puzzles show {} --csv", run.as_str().unwrap())).stdout;
        assert_says(&rows, &format!(",{},", regret["mean_cp"].as_f64().unwrap()));
        regret["mean_cp"].as_f64().unwrap()
    };
    assert_eq!(regret("one.csv", "f3h4"), 0.0);
    assert!((500.0..2000.0).contains(&regret("two.csv", "d1h5")));
    assert_eq!(regret("two.csv", "a1a8"), 200_000.0);
}

#[test]
fn a_rollout_is_stored_replays_legally_and_stays_off_the_board() {
    let bench = bench();
    let mock = Mock::start(|asked| {
        let fen = last_fen(asked.texts("user")[0]);
        let played = if fen.contains(" b ") && fen.ends_with(" 7") {
            "a1a1".into()
        } else {
            legal_moves(fen).remove(0)
        };
        Response::words(&json!({"move": played}).to_string())
    });
    let line =
        |flags: &str| format!("puzzles rollout mock/a --depth 4 --base-url {} {flags}", mock.url);
    assert_says(&bench.exits(1, &line("--max-cost 0.025")).stderr, "is spent");
    let games = bench.exits(0, &line("--json")).json()["games"].clone();
    let store = Store::open(&bench.home()).unwrap();
    let records = [1, 2].map(|id| store.game(id.to_string().parse().unwrap()).unwrap());
    assert_eq!(
        records.each_ref().map(|game| (referee::audit(game), game.termination)),
        [(Ok(()), Termination::Checkmate), (Ok(()), Termination::IllegalMove)]
    );
    let own = records.iter().flat_map(|game| {
        game.moves.iter().filter(|it| game.spec.engines[it.side].name != "stockfish")
    });
    assert_eq!(own.count() + 1, mock.count(), "a move was paid for twice");
    assert_eq!(bench.exits(0, &line("--json")).json()["games"], games);
    let (calls, cost) = (mock.count(), format!("${:.4}", 0.01 * mock.count() as f64));
    let total = format!("won 0, drew 0 and lost 2, in {calls} calls. Cost: {cost}.");
    assert_says(&bench.exits(0, &line("")).stdout, &total);
    let more = bench.exits(1, &line("--games 3 --max-cost 0.025")).stderr;
    assert_says(&more, &format!("{cost} is spent"));
    assert!(!bench.exits(0, "leaderboard --json").stdout.contains("mock-a"));
    bench.exits(0, "export site");
}

#[test]
fn mined_puzzles_hold_up_under_a_deeper_search() {
    let bench = bench();
    assert_says(&bench.exits(1, "puzzles mine").stderr, "has no games");
    for name in ["a", "b"] {
        bench.exits(
            0,
            &format!("engine add {name} {}", engines::find_stockfish().unwrap().display()),
        );
    }
    bench.exits(0, "compete --engines a,b --time-control nodes:1000 --max-games 24 --max-plies 80");
    let mined = bench.exits(0, "puzzles mine --count 6 --depth 9 --json").json();
    let files = ["puzzle_test.csv", "puzzle_train.csv"]
        .map(|name| Set::open(&bench.path(name)).unwrap().puzzles);
    let ratings: Vec<_> = files.concat().iter().map(|puzzle| puzzle.rating.unwrap()).collect();
    assert!(ratings.len() == 6 && ratings.iter().min() < ratings.iter().max(), "{ratings:?}");
    assert!(mined["longer"].as_u64() >= Some(2), "{mined}");
    assert_eq!(
        bench.exits(0, "puzzles confirm puzzle_test.csv puzzle_train.csv --depth 9 --json").json()
            ["confirmed"],
        6
    );

    let mut puzzles = Set::mined_test().puzzles[..4].to_vec();
    let position = Set::mined_test().positions().remove(0);
    puzzles[0].moves = vec![
        puzzles[0].moves[0].clone(),
        legal_moves(&position.fen).into_iter().find(|it| *it != position.reference).unwrap(),
    ];
    bench.write("spoilt.csv", Set::csv(&puzzles));
    let checked = bench.exits(0, "puzzles confirm spoilt.csv --depth 15 --json").json();
    assert_eq!(checked["doubts"], json!([{"puzzle": position.puzzle, "turn": 1}]));
}
