//! The puzzle and the agent track against the real model and a real wiki.

use serde_json::json;

use crate::{
    clients::Route,
    common::{
        Bench, assert_says,
        model::{Mock, Response},
    },
    server::Server,
    wiki::Wiki,
};

fn route(server: &Server) -> Route<'_> {
    Route { server, provider: "local", protocol: llm::Protocol::ChatCompletions }
}

#[test]
#[ignore = "needs llama.cpp: make test-live"]
fn a_real_model_is_asked_twenty_positions() {
    route(&Server::llama_cpp()).solve(20);
}

#[test]
#[ignore = "needs llama.cpp: make test-live"]
fn a_real_model_plays_a_game_however_short() {
    let bench = Bench::new();
    let series = route(&Server::llama_cpp()).run(
        &bench,
        "agents play",
        "--games 1 --temperature 0 --max-output-tokens 96 --max-calls 5 --illegal-retries 1",
    );
    let shown =
        bench.exits(0, &format!("agents show {} --json", series["name"].as_str().unwrap())).json();
    assert!(
        series["games"][0]["result"].is_string()
            && shown["requests"][0]["calls"].as_u64() > Some(0),
        "{shown:#}"
    );
    eprintln!("{} after {} plies", series["games"][0]["termination"], series["games"][0]["plies"]);
}

#[test]
#[ignore = "needs MediaWiki: make test-live"]
fn a_scripted_researcher_searches_and_reads_a_real_wiki() {
    let wiki = Wiki::start("Zugzwang", "In '''zugzwang''' the duty to move is a [[burden]].");
    let mock = Mock::start(|asked| match (asked.has_tool("search"), &asked.texts("tool")[..]) {
        (true, []) => Response::call("search", json!({"query": "burden"})),
        (true, [found]) => Response::call(
            "read_page",
            json!({"address": found.lines().next().unwrap().trim_start_matches("Address: ")}),
        ),
        (true, [.., page]) => Response::call("report", json!({"research_synopsis": page})),
        (false, []) => {
            Response::call("ask_researcher", json!({"research_question": "Must I move?"}))
        }
        (false, _) => Response::call("make_move", json!({"resign": true})),
    });
    Bench::new().exits(
        0,
        &format!(
            "agents play mock/a --team research --games 1 --base-url {} --wiki {}",
            mock.url, wiki.api
        ),
    );
    assert_says(
        mock.asked().last().unwrap().texts("tool")[0],
        "In zugzwang the duty to move is a burden.",
    );
}
