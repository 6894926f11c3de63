//! The pages of the puzzle and the agent track.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU8, Ordering},
};

use puzzles::Set;
use records::Digest;
use serde_json::json;

use crate::{
    browser::{Browser, HOME, RIGHT},
    common::{
        Bench, assert_says,
        model::{Mock, PRICES, Response, last_fen},
    },
    home::add_tracks,
};

#[test]
fn a_home_of_only_the_tracks_shows_whole_answers_and_reasons_in_step_with_the_board() {
    let (bench, browser) = (Bench::new(), Browser::start());
    add_tracks(&bench);
    let server = bench.serve();
    browser.open(&server.url);
    assert_eq!(browser.texts("#tracks a"), ["Puzzles", "Agents"]);
    assert!(!browser.texts("main")[0].contains("No games"));

    browser.click("//dl[@id='tracks']//a[.='Puzzles']");
    assert_eq!(browser.texts(".cost a text"), ["mock-a"]);
    browser.click("//td//a[.='42']");
    browser.click("//details[@class='answer']/summary");
    assert_says(&browser.texts(".reply")[0], "Let me think. THE END");
    assert_says(&browser.texts(".answer summary")[0], "misses or allows a mate");
    assert_says(&browser.texts(".facts")[0], "Of 1 answer, 1 miss or allow a mate");

    browser.click("//nav/a[.='Agents']");
    browser.click("//th/a[.='mine']");
    browser.click("//th/a[.='Game 1']");
    browser.press(&[HOME]);
    for (keys, played, row) in
        [(&[RIGHT][..], "e2e3", "/4P3/"), (&[RIGHT, RIGHT], "d1h5", "Q/8/4P3/")]
    {
        browser.press(keys);
        assert_eq!(browser.texts(".thinking .markdown"), [format!("Is {played} safe?")]);
        assert_eq!(browser.texts(".said"), [format!("I play {played}.")]);
        assert_says(&browser.texts("#fen")[0], row);
    }
    browser.click("//a[.='raw log']");
    browser.click("//h1/a[.='mine']");
    assert!(browser.texts(".tiles").is_empty(), "a team has no rating among the engines");
    assert_eq!(browser.console(), json!([]));
}

#[test]
fn the_pareto_front_holds_a_run_that_is_neither_a_baseline_nor_the_best() {
    // The model solves so many positions in ten, and is the dearer the more it solves.
    static SKILL: AtomicU8 = AtomicU8::new(0);
    let positions = [Set::mined_train(), Set::mined_test()].map(|set| set.positions()).concat();
    let known: HashMap<_, _> = positions.into_iter().map(|it| (it.fen, it.reference)).collect();
    let mock = Mock::start(move |asked| {
        let skill = SKILL.load(Ordering::Relaxed);
        let text = match asked.texts("system").is_empty() {
            true => "<instruction>Look at checks.</instruction>".to_owned(),
            false => {
                let fen = last_fen(asked.texts("user").last().unwrap());
                json!({"move": (Digest::of(fen).bytes()[0] % 10 < skill).then(|| &known[fen])})
                    .to_string()
            }
        };
        let Response(status, head, body) = Response::words(&text);
        Response(status, head, body.replace(":1000", &format!(":{skill}000")))
    });
    let (bench, browser) = (Bench::new(), Browser::start());
    bench.write("home/chessbench.toml", PRICES);
    for (skill, flags) in [
        (3, ""),
        (6, "--optimizer bootstrap_few_shot"),
        (9, "--optimizer copro --set breadth=2 --set depth=1"),
    ] {
        SKILL.store(skill, Ordering::Relaxed);
        bench.exits(0, &format!("puzzles eval mock/a {flags} --base-url {}", mock.url));
    }
    let server = bench.serve();
    browser.open(&format!("{}puzzles.html", server.url));
    assert_eq!(
        browser.texts(".cost .on text"),
        ["mock-a", "mock-a, bootstrap few shot", "mock-a, copro"]
    );
}
