//! What is served and what is written, without a browser.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    common::{Bench, assert_says, server::client, text},
    home::{KEY, tournament},
};

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), fs::read_to_string(path).unwrap())].into(),
    };
    entries.flat_map(read).collect()
}

#[test]
fn an_export_is_whole_and_relative_and_tells_nothing_of_the_machine() {
    let bench = tournament();
    let report = bench.json(&["export", "out"]);
    let (files, server) = (files(&bench.path("out")), bench.serve());
    assert_eq!(report["files"], files.len() - 1);
    let scratch = bench.path("").file_name().unwrap().to_str().unwrap().to_owned();
    for (path, content) in &files {
        let content = content.replace("&#x2f;", "/");
        for secret in [KEY, &scratch, "/tmp/"] {
            assert!(!content.contains(secret), "{secret} is in {}", path.display());
        }
        let is_page = path.extension().is_some_and(|extension| extension == "html");
        let links = content.split(" href=\"").skip(1).chain(content.split(" src=\"").skip(1));
        for link in links.filter(|_| is_page).filter_map(|rest| rest.split(['"', '?', '#']).next())
        {
            let target = path.with_file_name(link);
            assert!(
                link.is_empty() || !link.starts_with('/') && target.is_file(),
                "{link} in {}",
                path.display()
            );
        }
        let name = text(path.strip_prefix(bench.path("out")).unwrap());
        if !name.starts_with('.') {
            assert_eq!(server.get(name).0, 200, "{name}");
        }
    }

    let file = |name: &str| &files[&bench.path("out").join(name)];
    let json = |name| serde_json::from_str::<Value>(file(name)).unwrap();
    assert_eq!(json("data/games.json"), bench.json(&["games"]));
    assert_eq!(file("data/games.csv").lines().count(), 13);
    assert_eq!(*file("data/standings.csv"), bench.ok(&["leaderboard", "--format", "csv"]).stdout);
    assert_eq!(json("data/standings.json"), bench.json(&["leaderboard", "--crosstable"]));
    assert_eq!(*file("game/1.pgn"), bench.ok(&["game", "1", "--pgn"]).stdout);
    assert_says(file("engine/illegal.html"), "Net = …&#x2f;big.nnue");
    assert_says(file("method.html"), &brief::STANDARD.hash(records::Backend::Native).to_string());
}

#[test]
fn an_export_replaces_and_removes_only_what_an_export_wrote() {
    let bench = Bench::without_stockfish();
    bench.write("games.pgn", "[White \"a\"]\n[Black \"b\"]\n\n1-0\n");
    bench.ok(&["import", "games.pgn"]);
    let mine =
        ["out/CNAME", "out/game/notes.txt", "out/index.html"].map(|name| bench.write(name, "mine"));
    assert_says(&bench.fails(1, &["export", "out"]), "index.html is in the way");
    assert_eq!(files(&bench.path("out")).len(), 3);

    fs::remove_file(&mine[2]).unwrap();
    bench.ok(&["export", "out"]);
    assert!(bench.path("out/game/1.html").exists());
    bench.ok(&["export", "out", "--home", "empty"]);
    assert!(!bench.path("out/game/1.html").exists());
    assert!(mine[..2].iter().all(|path| fs::read(path).unwrap() == b"mine"));
}

#[test]
fn an_empty_home_shows_how_to_start_and_stays_uncreated() {
    let bench = Bench::new();
    let server = bench.serve();
    assert_says(&server.get("").1, "chessbench demo");
    for page in ["games.html", "forfeits.html", "runs.html", "method.html", "data/games.json"] {
        assert_eq!(server.get(page).0, 200, "{page}");
    }
    assert!(!bench.home().exists());
}

#[test]
fn the_server_only_reads_and_only_its_own_pages() {
    let bench = Bench::without_stockfish();
    bench.ok(&["engine", "check", "megalodon"]);
    let server = bench.serve();
    for (path, status, words) in [
        ("game/99.html", 404, "There is no game 99"),
        ("chessbench.sqlite3", 404, "no such page"),
        ("run/../../home/chessbench.sqlite3", 404, "no such page"),
        ("games.html?engine=megalodno", 404, "did you mean <code>megalodon</code>"),
        ("games.html?cause=%3Cb%3E", 400, "<code>&lt;b&gt;</code>"),
        ("games.html?page=4000000000", 200, "Page 1 of 1"),
    ] {
        let (found, page) = server.get(path);
        assert_eq!(found, status, "{path}");
        assert_says(&page, words);
    }
    let response = client().get(&server.url).call().unwrap();
    assert_says(
        response.headers()["content-security-policy"].to_str().unwrap(),
        "default-src 'none'",
    );
    assert_eq!(client().post(&server.url).send_empty().unwrap().status(), 405);
    assert_eq!(
        client().get(&server.url).header("host", "other.example").call().unwrap().status(),
        403
    );
    let port = server.url.rsplit(':').next().unwrap().trim_end_matches('/');
    assert_says(&bench.fails(1, &["serve", "--port", port]), "--port chooses another");
}
