//! Served pages while the home changes, and what they say of its runs.

use std::{
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::json;

use crate::{
    browser::Browser,
    common::{
        Bench, assert_says,
        model::{Mock, PRICES, Response},
        wait_until,
    },
    home::{add_many_games, tournament},
};

#[test]
fn the_runs_page_follows_a_run_turn_by_turn() {
    static ALLOWED: AtomicUsize = AtomicUsize::new(1);
    let mock = Mock::start(|asked| {
        let turns = asked.texts("tool").len();
        wait_until("the next turn is allowed", || turns < ALLOWED.load(Ordering::Relaxed));
        Response::call("write_file", json!({"path": format!("{turns}.h"), "content": "// a"}))
    });
    let (bench, browser) = (Bench::without_stockfish(), Browser::start());
    bench.write("home/chessbench.toml", PRICES);
    let line = format!("generate mock/a --base-url {}", mock.url);
    let mut run = bench.line(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the first turn is over", || mock.count() == 2);
    let server = bench.serve();
    browser.open(&format!("{}runs.html", server.url));
    let cells = || browser.texts("#runs td")[1..3].to_vec();
    assert_eq!(cells(), ["running", "1"]);
    ALLOWED.store(3, Ordering::Relaxed);
    wait_until("the page shows the third turn", || cells() == ["running", "3"]);
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until("the page shows that it has stopped", || cells()[0] != "running");
}

#[test]
fn an_update_keeps_a_half_set_filter_and_the_scroll_position() {
    let (bench, browser) = (tournament(), Browser::start());
    add_many_games(&bench);
    let server = bench.serve();
    browser.open(&format!("{}games.html", server.url));
    browser.choose("engine", "illegal");
    browser.eval("scrollTo(0, 700)");
    bench.exits(0, "compete --movetime-ms 50 --max-games 2 --engines author,illegal");
    wait_until("the page shows the new games", || browser.texts("#count")[0].starts_with("264 "));
    assert_eq!(browser.eval("[document.forms[0].engine.value, scrollY]"), json!(["illegal", 700]));
}

#[test]
fn a_copy_is_flagged_and_engines_with_only_a_bound_are_charted_with_their_labels_apart() {
    let write = |path, content: &str| {
        Response::call("write_file", json!({"path": path, "content": content}))
    };
    let mock = Mock::start(move |asked| match asked.texts("tool").len() {
        0 => write("zoo.cpp", include_str!("../zoo/zoo.cpp")),
        1 => write(
            "Makefile",
            "engine:\n\tg++ -std=c++17 -pthread -DZOO_MODE='\"illegal\"' -o engine zoo.cpp",
        ),
        2 => Response::call("compile_engine", json!({})),
        _ => Response::words("## Done\n- It is **fast**, see [this](https://example.org/)."),
    });
    let (bench, browser) = (Bench::without_stockfish(), Browser::start());
    bench.write("home/chessbench.toml", PRICES);
    for model in ["a", "b"] {
        bench.exits(0, &format!("generate mock/{model} --base-url {}", mock.url));
        bench.exits(
            0,
            &format!("compete --movetime-ms 50 --max-games 2 --engines megalodon,mock-{model}"),
        );
    }
    let server = bench.serve();
    browser.open(&server.url);
    assert_says(
        &browser.texts(".notes .warning").concat(),
        "mock-b: 100% of its source matches mock-a-run1",
    );

    // The two cost the same and lost alike, so they are at one place.
    assert_eq!(browser.eval("document.querySelectorAll('.cost .pin').length"), 2);
    let are_apart = "(([a, b]) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top)\
        ([...document.querySelectorAll('.cost a text:not(.crowded)')].map(it => it.getBoundingClientRect()))";
    assert_eq!(browser.eval(are_apart), true);

    browser.click("//li[@class='warning']/a[.='mock-b']");
    assert_says(&browser.texts("#copied")[0], "mock-a-run1");
    assert_eq!(browser.texts(".markdown strong"), ["Done", "fast"]);
    assert_eq!(
        browser.texts(".markdown :is(li, a)"),
        ["It is fast, see this (https://example.org/)."]
    );
}
