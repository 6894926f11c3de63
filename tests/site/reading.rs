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
    let on_screen = "(box => document.elementFromPoint(box.left + 30, box.top + 5).id)\
        (document.getElementById('offence').getBoundingClientRect())";
    assert_eq!(browser.eval(on_screen), "offence");
}

/// Goes on from the game that is open, in which Black forfeits on its third move after the book.
fn step_through_it(browser: &Browser, _: &str) {
    let pieces = || browser.eval("document.querySelectorAll('#position use').length");
    let place = |square| {
        browser.eval(&format!("document.querySelector('[data-square={square}]').y.baseVal.value"))
    };
    let last = browser.texts("#fen");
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

    browser.open("about:blank");
    browser.open(link.as_str().unwrap());
    assert_eq!(browser.texts("#fen"), fen);
}

fn filter_games(browser: &Browser, root: &str) {
    let ids = || browser.texts("#games td:first-child");
    browser.open(&format!("{root}games.html"));
    assert_eq!((ids().len(), &*ids()[0]), (100, "262"));
    for (field, value) in [("engine", "b:many"), ("result", "won")] {
        browser.click(&format!("//select[@name='{field}']/option[@value='{value}']"));
    }
    browser.click("//form/button");
    wait_until("the filter is applied", || {
        browser.texts("#count") == ["125 games, the latest first."]
    });
    browser.click("//a[@id='older']");
    assert_says(browser.eval("location.search").as_str().unwrap(), "engine=b%3Amany");
    assert_eq!((ids().len(), browser.texts("#page")), (25, vec!["Page 2 of 2".to_owned()]));
    assert_eq!(browser.eval("document.forms[0].result.value"), "won");

    for (query, games) in [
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
        (browser.texts(".prose"), browser.texts(".source pre")),
        (vec![ATTACK.into()], vec![ATTACK.into()])
    );
    assert_eq!(
        browser.texts(".diff :is(.added, .removed)"),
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
    }
    browser.resize(1400);
}
