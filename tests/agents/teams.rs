//! Each team with each memory, and what its agents see of each other.

use std::fs;

use serde_json::{Value, json};

use crate::{
    SHORT, bench,
    common::{
        assert_says,
        model::{Asked, Mock},
    },
    play, scripted, wiki,
};

/// A model that uses every tool that it is given. What each agent keeps to itself is in capitals.
fn busy() -> Mock {
    scripted(vec![
        ("ask_researcher", json!({"research_question": "What is a fork?"})),
        ("ask_programmer", json!({"description": "Count the moves.", "payload": {"depth": 1}})),
        ("search", json!({"query": "fork"})),
        ("read_page", json!({"address": "Fork"})),
        (
            "write_script",
            json!({"name": "count", "code": "import chess # SCRIPT-TEXT\nprint(chess.Board().legal_moves.count())"}),
        ),
        ("run_script", json!({"name": "count.py"})),
        ("report", json!({"result": "Twenty.", "research_synopsis": "A double attack."})),
        ("record_insight", json!({"insight": "LESSON: guard the knight.", "mistakes": null})),
    ])
}

fn of_agent<'a>(asked: &'a [Asked], brief: &str) -> Vec<&'a Asked> {
    asked.iter().filter(|it| it.texts("system")[0].starts_with(brief)).collect()
}

#[test]
fn all_ten_combinations_finish_their_games() {
    let (bench, wiki) = (bench(), wiki());
    for (team, agents, scripts, pages) in [
        ("solo", vec!["chess"], 0, 0),
        ("research", vec!["chess", "research"], 0, 1),
        ("scripting", vec!["chess", "python"], 1, 0),
        ("full", vec!["chess", "python", "research"], 1, 1),
        ("mega", vec!["chess"], 1, 1),
    ] {
        for memory in ["simple", "insightful"] {
            let mock = busy();
            let flags =
                format!("--team {team} --memory {memory} --games 2 --wiki {}/api.php", wiki.url);
            let series =
                play(&bench, &mock, &format!("{flags} {}", SHORT.replace("plies 4", "plies 2")));
            let count = |list: &Value| list.as_array().unwrap().len();
            assert_eq!(
                [&series["games"], &series["scripts"], &series["pages"]].map(count),
                [2, scripts, pages],
                "{series:#}"
            );
            assert_eq!(
                (&series["games"][1]["termination"], &series["games"][1]["result"]),
                (&json!("max_plies"), &json!("1/2-1/2"))
            );
            assert_eq!(
                series["cost_by_agent"].as_object().unwrap().keys().collect::<Vec<_>>(),
                agents
            );
            assert!(
                (series["cost_usd"].as_f64().unwrap() - 0.01 * mock.count() as f64).abs() < 1e-9
            );
            assert_eq!(mock.asked().iter().any(|it| it.texts("tool").contains(&"20")), scripts > 0);
            // Nothing is left over from the series before.
            assert!(
                !mock.asked()[0].body.to_string().contains("LESSON")
                    && !mock.asked()[0].body.to_string().contains("THOUGHT")
            );
            assert_eq!(
                mock.asked().iter().any(|it| it.body.to_string().contains("LESSON")),
                memory == "insightful"
            );
        }
    }
    let opponent = &bench.exits(0, "games --json").json()[0]["black"];
    assert!(opponent.as_str().unwrap().starts_with("stockfish-uci-elo-13"), "{opponent}");
    assert_says(
        &bench.exits(0, "game 1 --uci").stdout,
        "setoption name UCI_LimitStrength value true",
    );
    assert_eq!(bench.exits(0, "leaderboard --json").json()["engines"].as_array().unwrap().len(), 2);
}

#[test]
fn an_insight_lasts_into_the_next_game_and_no_agent_sees_anothers_state() {
    let (bench, wiki, mock) = (bench(), wiki(), busy());
    let flags = format!(
        "--team full --memory insightful --games 2 --helper-model mock/b --wiki {} {SHORT}",
        wiki.url
    );
    let series = play(&bench, &mock, &flags);
    let asked = mock.asked();
    let [chess, research, python] =
        ["You are playing", "You answer research", "You answer a colleague"]
            .map(|brief| of_agent(&asked, brief));
    let second = chess
        .iter()
        .find(|it| it.texts("user")[0].contains("# The request\n\nGame 2."))
        .unwrap()
        .texts("user")[0];
    assert_says(second, "# What you have learnt\n\n- LESSON: guard the knight.");
    assert!(second.lines().last().unwrap().starts_with("FEN: rnbqkbnr/pppppppp"));
    assert!(
        of_agent(&asked, "You are looking back")
            .iter()
            .any(|it| it.texts("user")[0].contains("Game 1 is over. You had White and drew"))
    );
    assert_says(python.last().unwrap().texts("user")[0], "# Your scripts\n\ncount.py");

    let sees = |agent: &[&Asked]| {
        ["CHESS-THOUGHT", "PAGE-TEXT", "SCRIPT-TEXT"]
            .map(|it| agent.iter().any(|asked| asked.body.to_string().contains(it)))
    };
    assert_eq!(
        [sees(&chess), sees(&research), sees(&python)],
        [[true, false, false], [false, true, false], [false, false, true]]
    );
    // The chess agent had an insight before the researcher's second request, and the researcher none before its first.
    assert!(
        !research[0].body.to_string().contains("LESSON")
            && !python[0].body.to_string().contains("LESSON")
    );
    assert!(
        asked.iter().all(|it| (it.body["model"] == "b")
            == (it.has_tool("record_insight") || it.has_tool("search")))
    );

    let name = series["name"].as_str().unwrap();
    let pgn = bench.exits(0, &format!("agents show {name} --pgn")).stdout;
    assert_eq!(pgn.matches(&format!("[White \"{name}\"]")).count(), 2);
    assert_eq!(series["games"][0]["curve"].as_array().unwrap().len(), 5);
    bench.exits(0, "export site");
    let page = |path: &str| fs::read_to_string(bench.path(&format!("site/{path}.html"))).unwrap();
    for text in ["CHESS-THOUGHT &lt;b&gt;", "What is a fork?", "SCRIPT-TEXT", "LESSON", "PAGE-TEXT"]
    {
        assert_says(&page("series-game/2"), text);
    }
    assert_says(&page(&format!("series/{name}")), "count.py, version 1");
    assert!(page("agents").contains("series-game/1.html") && !page("index").contains(name));
}

#[test]
fn two_teams_share_nothing_and_a_rated_opponent_gives_a_rating() {
    let (bench, mock) = (bench(), busy());
    let series = play(
        &bench,
        &mock,
        &format!("--opponent-team solo --opponent-model mock/b --alternate --games 2 {SHORT}"),
    );
    assert_eq!(
        [&series["games"][0]["side"], &series["games"][1]["side"], &series["rating"]],
        [&json!("white"), &json!("black"), &Value::Null]
    );
    assert_eq!(
        series["cost_by_agent"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["chess", "opponent-chess"]
    );
    assert!(
        mock.asked()[1].body["model"] == "b"
            && !mock.asked()[1].body.to_string().contains("CHESS-THOUGHT")
    );

    let name = format!("{}-opponent", series["name"].as_str().unwrap());
    let line = format!("agents play mock/a --base-url {} --series {name} {SHORT}", mock.url);
    assert_says(&bench.exits(1, &line).stderr, "other team");

    let rating = |mock, flags| {
        play(&bench, mock, &format!("--opponent megalodon --games 2 --analysis-depth 2 {flags}"))["rating"].take()
    };
    let resigns = Mock::start(|_| crate::Response::call("make_move", json!({"resign": true})));
    let beaten = rating(&resigns, "");
    assert!(
        beaten["elo"].is_null() && (1300.0..1800.0).contains(&beaten["high"].as_f64().unwrap()),
        "{beaten}"
    );
    assert_eq!(rating(&resigns, "--time-control nodes:200"), Value::Null);
    assert_eq!(rating(&mock, "--max-plies 2"), Value::Null);
    assert_eq!(bench.exits(0, "leaderboard --json").json()["games"], 0);
}
