//! Research on the web, through a mock of SearXNG.

use std::sync::atomic::{AtomicBool, Ordering};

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
