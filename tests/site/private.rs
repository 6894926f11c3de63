//! Nothing that is made for others names a server of the user's.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::json;

use crate::common::{
    Bench, assert_says,
    model::{Asked, Mock, Response},
};

/// A host behind the server, which only its errors name.
const UPSTREAM: &str = "gpu7.lab.example";

fn failure(asked: &Asked, status: u16, words: &str) -> Response {
    let message = format!("{words} {UPSTREAM} behind {}", asked.header("host").unwrap());
    Response::json(status, json!({"error": {"message": message}}))
}

/// As a model it fails in several ways, and as a search engine it links to itself.
fn answer(asked: &Asked) -> Response {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let page = format!("http://{}/page", asked.header("host").unwrap());
    match (asked.body["model"].as_str(), &asked.texts("tool")[..]) {
        (None, _) if asked.target == "/page" => {
            Response(200, "content-type: text/plain\r\n".into(), format!("PAGE-TEXT at {page}"))
        }
        (None, _) => Response::json(200, json!({"results": [{"url": page, "content": "words"}]})),
        (Some("agent"), []) => Response::call("search", json!({"query": "forks"})),
        (Some("agent"), [_]) => Response::call("read_page", json!({"address": page})),
        (Some("agent"), _) => {
            Response::call("make_move", json!({"resign": true, "explanation": page}))
        }
        (Some("author"), []) => Response::call("write_file", json!({"path": "a", "content": "b"})),
        (Some("author"), _) if HAS_FAILED.swap(true, Ordering::Relaxed) => {
            failure(asked, 400, "The prompt is too long for")
        }
        (Some("moved"), _) => {
            Response(302, format!("location: http://{UPSTREAM}/\r\n"), String::new())
        }
        _ => failure(asked, 404, "Nothing is at"),
    }
}

fn all_text(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| all_text(&entry.unwrap().path())).collect(),
        Err(_) => format!("\n{}: {}", path.display(), fs::read_to_string(path).unwrap()),
    }
}

#[test]
fn no_site_bundle_or_pgn_names_a_server() {
    let (bench, mock) = (Bench::new(), Mock::start(answer));
    let agents = format!(
        "agents play mock/agent --team mega --series team --games 1 --analysis-depth 1 --searxng {}",
        mock.url
    );
    for (code, line) in [
        (1, "generate mock/author --run-id author"),
        (1, "generate --resume author"),
        (1, "generate mock/moved --run-id moved"),
        (0, "puzzles eval mock/solver --limit 2 --continue-on-error"),
        (0, &agents),
    ] {
        bench.exits(code, &format!("{line} --base-url {}/tenant-7/v1", mock.url));
    }
    let secrets = [mock.url.trim_start_matches("http://"), "tenant-7", UPSTREAM];
    let at_home = bench.exits(0, "run show author --transcript").stdout;
    secrets.iter().for_each(|secret| assert_says(&at_home, secret));

    bench.exits(0, "export public");
    let site = all_text(&bench.path("public"));
    bench.exits(0, "run bundle author -o bundle");
    let bundle = zstd::decode_all(&fs::read(bench.path("bundle")).unwrap()[..]).unwrap();
    let bundle = String::from_utf8_lossy(&bundle);
    let pgn = bench.exits(0, "agents show team --pgn").stdout;
    for line in [&site, &*bundle, &pgn].into_iter().flat_map(str::lines) {
        assert!(!secrets.iter().any(|secret| line.contains(secret)), "{line}");
    }
    for kept in ["withheld.invalid", "the request was rejected (HTTP 404)", "PAGE-TEXT"] {
        assert_says(&site, kept);
    }

    bench.exits(0, "--home other import bundle");
    let runs = bench.exits(0, "--home other run list --json").json();
    assert_eq!(
        [&runs[0]["base_url"], &runs[0]["detail"]],
        ["https://withheld.invalid", "the context is full (HTTP 400)"]
    );
}
