//! What a reader does, on the served site and on an export that is opened from disk.

use serde_json::json;

use crate::{
    browser::{Browser, END, HOME, LEFT, RIGHT},
    common::{Bench, assert_says, text, wait_until},
    home::{ATTACK, add_many_games, tournament},
};

#[test]
fn the_served_site_can_be_read_and_follows_play() {
    let (bench, browser) = (home(), Browser::start());
    let server = bench.serve();
    read_everything(&browser, &server.url);

    browser.open(&server.url);
    browser.click("//table[@id='unranked']//button[.='Engine']");
    bench.ok(&[
        "compete",
        "--movetime-ms",
        "50",
        "--max-games",
        "2",
        "--engines",
        "author,illegal",
    ]);
    wait_until("the page shows the new games", || browser.texts(".lead a") == ["14 games"]);
    assert_eq!(browser.texts("#unranked .name"), ["author", "html-name", "illegal"]);
    assert_eq!(browser.texts("#engines .name"), ["megalodon"]);
    assert_eq!(browser.console(), json!([]));
}

#[test]
fn an_export_can_be_read_from_disk() {
    let (bench, browser) = (home(), Browser::start());
    bench.ok(&["export", "my site/deep"]);
    read_everything(&browser, &format!("file://{}/", text(&bench.path("my site/deep"))));
}

fn home() -> Bench {
    let bench = tournament();
    add_many_games(&bench);
    bench
}

fn read_everything(browser: &Browser, root: &str) {
    for step in [
        reach_a_forfeit,
        step_through_it,
        filter_games,
        sort_the_standings,
        meet_hostile_text,
        use_a_phone,
    ] {
        step(browser, root);
        assert_eq!(browser.console(), json!([]));
    }
}

fn reach_a_forfeit(browser: &Browser, root: &str) {
    browser.open(&format!("{root}index.html"));
    browser.click("//tr[th/a='illegal']//a[@class='forfeits']");
    browser.click("//tr[not(@hidden) and td[3]='illegal']/td/a");
    assert_says(&browser.texts("#offence")[0], "B < bestmove a1h7");
    assert_says(&browser.texts(".fault")[0], "illegal: illegal move");
    for part in ["It was sent go movetime 50 at ", "It answered bestmove a1h7 ", " ms later."] {
        assert_says(&browser.texts(".fault")[0], part);
    }
    assert!(browser.shows("#offence"));
}

/// Goes on from the game that is open, in which Black forfeits on its third move after the book.
fn step_through_it(browser: &Browser, _: &str) {
    let pieces = || browser.eval("document.querySelectorAll('#position use').length");
    let place = |square| {
        browser.eval(&format!("document.querySelector('[data-square={square}]').y.baseVal.value"))
    };
    let (last, visited) = (browser.texts("#fen"), browser.eval("history.length"));
    browser.press(&[HOME]);
    assert_says(&browser.texts("#fen")[0], "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w");
    assert_eq!((pieces(), place("e1")), (json!(32), json!(700)));
    browser.press(&["f"]);
    assert_eq!(place("e1"), 0);

    browser.press(&[&[RIGHT; 11][..], &[LEFT]].concat());
    assert_eq!(browser.eval("location.hash"), "#ply-10");
    let played = browser.eval("document.querySelector('#moves [aria-current]').dataset.uci");
    let in_step = format!("B < bestmove {}", played.as_str().unwrap());
    assert_says(&browser.texts("#log .current").concat(), &in_step);
    let (link, fen) = (browser.eval("location.href"), browser.texts("#fen"));
    browser.press(&[END, RIGHT]);
    assert_eq!((browser.texts("#fen"), browser.eval("location.hash")), (last, json!("#ply-13")));

    browser.click("//div[@id='moves']//a[@href='#ply-3']");
    browser.click("//a[@href='#offence']");
    assert!(browser.shows("#offence") && browser.eval("history.length") == visited);

    browser.open("about:blank");
    browser.open(link.as_str().unwrap());
    assert_eq!(browser.texts("#fen"), fen);
}

fn filter_games(browser: &Browser, root: &str) {
    let ids = || browser.texts("#games td:first-child");
    browser.open(&format!("{root}games.html"));
    assert_eq!((ids().len(), &*ids()[0]), (100, "262"));
    for (field, value) in [("engine", "b:many"), ("result", "won")] {
        browser.choose(field, value);
    }
    browser.click("//form/button");
    wait_until("the filter is applied", || {
        browser.texts("#count") == ["125 games, the latest first."]
    });
    browser.click("//a[@id='older']");
    assert_says(browser.eval("location.search").as_str().unwrap(), "engine=b%3Amany");
    assert_eq!((ids().len(), browser.texts("#page")), (25, vec!["Page 2 of 2".to_owned()]));
    assert_eq!(browser.eval("document.forms[0].result.value"), "won");

    browser.choose("result", "lost");
    browser.choose("engine", "illegal");
    browser.click("//form/button");
    wait_until("the other filter is applied", || ids().len() < 25);
    browser.back();
    wait_until("the lists show the filter of the games", || {
        browser.eval("document.forms[0].engine.value + document.forms[0].result.value")
            == "b:manywon"
    });

    for (query, games) in [
        ("pool=standard&result=won", 12),
        ("opponent=author&result=lost", 0),
        ("opponent=author&result=won", 6),
        ("engine=illegal&opponent=author", 2),
        ("engine=illegal&cause=forfeits", 6),
        ("engine=illegal&cause=forfeits&result=lost", 4),
        ("cause=failed_to_start&result=1-0", 3),
        ("control=movetime:50", 12),
        ("pool=standard&control=unknown", 0),
    ] {
        browser.open(&format!("{root}games.html?{query}"));
        assert_eq!(ids().len(), games, "{query}");
    }
    browser.open(&format!("{root}index.html"));
    let counted = browser.texts(".lead a").remove(0);
    browser.click("//p[@class='lead']/a");
    assert_says(&browser.texts("#count")[0], &counted);
    browser.back();
    browser.click("//a[@title='megalodon against illegal']");
    assert_eq!(ids().len(), 2);
}

fn sort_the_standings(browser: &Browser, root: &str) {
    browser.open(&format!("{root}index.html"));
    browser.click("//table[@id='unranked']//button[.='Forfeits']");
    assert_eq!(browser.texts("#unranked .name")[..2], ["author", "illegal"]);
    browser.click("//table[@id='unranked']//button[.='Forfeits']");
    assert_eq!(browser.texts("#unranked .name")[1..], ["illegal", "author"]);
    browser.click("//nav/a[.='movetime:50']");
    assert_eq!(browser.texts(".tabs [aria-current]"), ["standard", "movetime:50"]);
}

fn meet_hostile_text(browser: &Browser, root: &str) {
    let is_inert =
        || browser.eval("document.querySelectorAll('main :is(script, img, b)').length") == 0;
    browser.open(&format!("{root}engine/html-name.html"));
    assert_says(&browser.texts("#calls-itself")[0], "<script>alert(\"zoo\")</script>");
    assert!(is_inert());
    browser.click("//tr[th/a='illegal']/td/a");
    browser.click("//tr[not(@hidden)]/td/a");
    assert_says(&browser.texts("#log")[0], "< id name <script>");
    assert!(is_inert());

    browser.open(&format!("{root}run/author-run1.html"));
    assert_eq!(
        (browser.texts(".markdown"), browser.texts(".source pre")),
        (vec![ATTACK.into()], vec![ATTACK.into()])
    );
    assert_eq!(
        browser.texts(".transcript .diff :is(.added, .removed)"),
        ["-     return oops;", "+     return 7;"]
    );
    assert_says(&browser.texts(".transcript pre").concat(), "oops");
    assert!(is_inert());
}

fn use_a_phone(browser: &Browser, root: &str) {
    browser.resize(390);
    for page in [
        "index",
        "games",
        "game/1",
        "forfeits",
        "runs",
        "run/author-run1",
        "engine/html-name",
        "method",
    ] {
        browser.open(&format!("{root}{page}.html"));
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= 390"), true, "{page}");
        let tables = "[...document.querySelectorAll('.scroll:has(> table:not(.cross))')]";
        assert_eq!(
            browser.eval(&format!("{tables}.every(it => it.scrollWidth <= it.clientWidth)")),
            true,
            "{page}"
        );
    }
    browser.resize(1400);
}
