//! What someone new to the site reaches from its front page in three clicks.

use serde_json::json;

use crate::{
    browser::Browser,
    common::{assert_says, text},
    home::{ATTACK, add_tracks, tournament},
};

#[test]
fn a_forfeit_a_wrong_answer_and_a_blunders_reason_are_each_three_clicks_away() {
    let (mut bench, browser) = (tournament(), Browser::start());
    bench.finds_stockfish = true;
    add_tracks(&bench);
    bench.ok(&["export", "site"]);
    let server = bench.serve();
    for root in [server.url.clone(), format!("file://{}/", text(&bench.path("site")))] {
        for width in [1400, 390] {
            browser.resize(width);
            let follow = |clicks: &[&str]| {
                assert!(clicks.len() <= 3);
                browser.open(&format!("{root}index.html"));
                for xpath in clicks {
                    browser.click(xpath);
                    assert_eq!(
                        browser.eval("document.documentElement.scrollWidth <= innerWidth"),
                        true,
                        "{xpath}"
                    );
                    assert_eq!(
                        browser.eval("document.querySelectorAll('main :is(script, img)').length"),
                        0
                    );
                }
            };

            follow(&[
                "//nav/a[.='Forfeits']",
                "//dt[a='illegal move']/following::dd/a",
                "//a[@href='#offence']",
            ]);
            assert_says(&browser.texts("#offence")[0], "< bestmove a1h7");
            assert!(browser.shows("#offence"), "{root} at {width}");

            follow(&[
                "//nav/a[.='Puzzles']",
                "//td//a[.='42']",
                "//details[@class='answer']/summary",
            ]);
            assert_says(&browser.texts(".answer summary")[0], "a7a5 for d8h4");
            assert_eq!(browser.texts(".diagram text"), ["hgfedcba", "12345678"]);
            assert_says(&browser.texts(".question")[0], "FEN: rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/");
            assert_says(&browser.texts(".reply")[0], ATTACK);

            follow(&["//nav/a[.='Agents']", "//p[@class='blunders']/a"]);
            assert_says(&browser.texts(".reasons h2")[0], "a blunder");
            assert_eq!(browser.texts(".reasons .form dd")[0], ATTACK);
            assert_eq!(browser.console(), json!([]));
        }
    }
}
