//! Research on the web, through a mock of SearXNG.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    SHORT, answers, bench,
    common::{
        assert_says,
        model::{Mock, Response},
    },
    play, scripted,
};

#[test]
fn only_offered_public_pages_are_read_and_only_so_much_of_them() {
    let private = Mock::start(|_| Response::json(200, json!("PRIVATE")));
    let (by_address, by_name) =
        (private.url.clone(), private.url.replace("127.0.0.1", "localhost"));
    let (own, offered) = (
        std::sync::Arc::new(std::sync::OnceLock::<String>::new()),
        [by_address.clone(), by_name.clone()],
    );
    let server = Mock::start({
        let own = own.clone();
        move |asked| match asked.target.split('?').next().unwrap() {
            "/search" => {
                let own = ["page", "hop"].map(|path| format!("{}/{path}", own.get().unwrap()));
                let hits: Vec<_> = own
                    .iter()
                    .chain(&offered)
                    .map(|url| json!({"url": url, "content": "words"}))
                    .collect();
                Response::json(200, json!({"results": hits}))
            }
            "/hop" => Response(302, format!("location: {}/\r\n", offered[0]), String::new()),
            _ => Response(
                200,
                "content-type: text/html\r\n".into(),
                format!("<p>A &amp; B</p>{}", "x ".repeat(4 << 20)),
            ),
        }
    });
    own.set(server.url.clone()).unwrap();
    let addresses = [
        format!("{}/page", server.url),
        format!("{}/hop", server.url),
        by_address,
        by_name,
        format!("{}/page?fen=8", server.url),
    ];
    let reads = addresses.map(|address| ("read_page", json!({"address": address})));
    let (bench, mock) =
        (bench(), scripted([&[("search", json!({"query": "a&b=c"}))][..], &reads].concat()));
    let series =
        play(&bench, &mock, &format!("--team mega --games 1 --searxng {} {SHORT}", server.url));

    let answers = answers(&mock);
    assert!(answers[1].starts_with("A & B") && answers[1].len() <= 12_000);
    answers[2..5]
        .iter()
        .for_each(|answer| assert_says(answer, "a private address, which is refused"));
    assert_says(&answers[5], "No search has offered");
    assert_eq!((private.count(), &series["pages"][0]["text"]), (0, &json!(answers[1])));
    assert_eq!(server.asked()[1].target, "/search?q=a%26b%3Dc&format=json");
    assert_eq!(server.asked().iter().filter(|it| it.target == "/page").count(), 1);

    let before = mock.count();
    let line = format!(
        "agents play mock/a --team research --base-url {} --wiki {}",
        mock.url, private.url
    );
    assert_says(&bench.exits(1, &line).stderr, "cannot search");
    assert_eq!(mock.count(), before);
}

#[test]
fn a_wikis_key_is_sent_but_not_stored_and_its_failure_pauses_the_game() {
    static IS_DOWN: AtomicBool = AtomicBool::new(false);
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let wiki = Mock::start(|asked| {
        if asked.target.contains("prop=extracts") && !HAS_FAILED.swap(true, Ordering::Relaxed) {
            IS_DOWN.store(true, Ordering::Relaxed);
        }
        let query = json!({"search": [], "pages": [{"extract": "PAGE-TEXT"}]});
        let works = asked.target.contains("key=SECRET") && !IS_DOWN.load(Ordering::Relaxed);
        Response::json(if works { 200 } else { 503 }, json!({"query": query}))
    });
    let (bench, mock) = (bench(), scripted(vec![("read_page", json!({"address": "Fork"}))]));
    let flags = format!("--team mega --games 1 --wiki {}/api.php?key=SECRET {SHORT}", wiki.url);
    let line = format!("agents play mock/a --base-url {} {flags}", mock.url);
    assert_says(&bench.exits(1, &line).stderr, "the research server fails");
    IS_DOWN.store(false, Ordering::Relaxed);
    assert!(!play(&bench, &mock, &flags).to_string().contains("SECRET"));
    assert_eq!(answers(&mock), ["PAGE-TEXT"]);
}

/// The command for one short game, in which a model that can search plays `mock`'s script.
fn researching(mock: &Mock, flags: &str) -> String {
    format!("agents play mock/a --base-url {} --team mega --games 1 {SHORT} {flags}", mock.url)
}

#[test]
fn blocked_search_engines_are_never_taken_for_an_empty_result() {
    /// How many more searches the engines answer.
    static ANSWERS: AtomicUsize = AtomicUsize::new(0);
    let server = Mock::start(|asked| {
        let less = |left: usize| left.checked_sub(1);
        let is_open = ANSWERS.try_update(Ordering::Relaxed, Ordering::Relaxed, less).is_ok();
        let blocked = json!([["brave", "Suspended: too many requests"], ["startpage", "CAPTCHA"]]);
        let (results, silent) = match asked.target.split(['=', '&']).nth(1).unwrap() {
            "nothing" if is_open => (json!([]), json!([])),
            "chess" | "fork" if is_open => (json!([{"url": "u", "content": "HIT"}]), blocked),
            _ => (json!([]), blocked),
        };
        Response::json(200, json!({"results": results, "unresponsive_engines": silent}))
    });
    let searches = ["fork", "nothing", "rare"].map(|query| ("search", json!({"query": query})));
    let (bench, mock) = (bench(), scripted(searches.into()));
    let line = researching(&mock, &format!("--searxng {}", server.url));
    assert_says(&bench.exits(1, &line).stderr, "did not answer: brave (Suspended: too many");
    assert_eq!(mock.count(), 0);

    ANSWERS.store(1, Ordering::Relaxed);
    assert_says(&bench.exits(1, &line).stderr, "startpage (CAPTCHA). The game is paused");
    ANSWERS.store(usize::MAX, Ordering::Relaxed);
    bench.exits(0, &line);
    let answers = answers(&mock);
    assert_eq!(answers[..2], ["Address: u\nHIT", "Nothing was found."]);
    assert_says(&answers[2], "The search failed: these search engines did not answer");

    let empty = Mock::start(|_| Response::json(200, json!({"results": []})));
    let line = researching(&mock, &format!("--searxng {}", empty.url));
    assert_says(&bench.exits(1, &line).stderr, "it finds nothing");
}

#[test]
fn a_wiki_is_told_whom_to_contact_and_left_alone_as_long_as_it_asks() {
    static PAGE_REQUESTS: Mutex<Vec<Instant>> = Mutex::new(Vec::new());
    let wiki = Mock::start(|asked| {
        let query = json!({"query": {"search": [], "pages": [{"extract": "PAGE-TEXT"}]}});
        let mut requests = PAGE_REQUESTS.lock().unwrap();
        if !asked.target.contains("prop=extracts") {
            return Response::json(200, query);
        }
        requests.push(Instant::now());
        let lag = json!({"error": {"code": "maxlag", "info": "Waiting for a database server"}});
        let (status, wait, body) = match requests.len() {
            1 => (429, "3600", String::new()),
            2 => (429, "1", String::new()),
            3 => (200, "0", lag.to_string()),
            4..=6 => (503, "Sun, 06 Nov 1994 08:49:37 GMT", String::new()),
            _ => return Response::json(200, query),
        };
        Response(status, format!("retry-after: {wait}\r\n"), body)
    });
    let (bench, mock) = (bench(), scripted(vec![("read_page", json!({"address": "Fork"}))]));
    let line = researching(&mock, &format!("--wiki {}/api.php --contact me@example.org", wiki.url));
    assert_says(&bench.exits(1, &line).stderr, "a wait of 3600 s. The game is paused");
    assert_eq!(wiki.count(), 2, "it was asked again too soon");
    assert_says(&bench.exits(1, &line).stderr, "it is busy");
    bench.exits(0, &line);

    assert_eq!(answers(&mock), ["PAGE-TEXT"]);
    let requests = PAGE_REQUESTS.lock().unwrap();
    assert!(requests.len() == 7 && requests[2] - requests[1] >= Duration::from_secs(1));
    let agent = concat!("chessbench-bot/", env!("CARGO_PKG_VERSION"), " (me@example.org)");
    for asked in wiki.asked() {
        assert!(asked.header("user-agent") == Some(agent) && asked.target.contains("maxlag=5"));
    }
    assert!(!format!("{:?}", mock.asked()).contains("me@example.org"));
}
