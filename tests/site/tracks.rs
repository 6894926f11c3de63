//! The pages of the puzzle and the agent track, as a reader reaches them.

use serde_json::json;

use crate::{
    browser::Browser,
    common::{
        Bench, assert_says,
        model::{Mock, PRICES, Response, last_fen, legal_moves},
    },
    home::ATTACK,
};

/// A puzzle run and a series of a model that always plays its first legal move, among hostile words.
fn home() -> Bench {
    let mock = Mock::start(|asked| {
        let played = legal_moves(last_fen(asked.texts("user")[0])).remove(0);
        let form = json!({"explanation": ATTACK, "move": played});
        match asked.has_tool("make_move") {
            true => Response::call("make_move", form),
            false => Response::words(&form.to_string()),
        }
    });
    let bench = Bench::new();
    bench.write("home/chessbench.toml", PRICES);
    // Black is to move, and so is at the bottom.
    bench.write(
        "mate.csv",
        "FEN,Moves\nrnbqkbnr/pppp1ppp/8/4p3/8/5P2/PPPPP1PP/RNBQKBNR w KQkq - 0 2,g2g4 d8h4",
    );
    for line in [
        "puzzles eval mock/a --test mate.csv",
        "agents play mock/a --series mine --games 1 --max-plies 4 --analysis-depth 2 --time-control nodes:200",
    ] {
        bench.exits(0, &format!("{line} --base-url {}", mock.url));
    }
    bench
}

#[test]
fn a_wrong_answer_and_a_moves_reasoning_are_a_few_clicks_away_on_a_phone() {
    let (bench, browser) = (home(), Browser::start());
    let server = bench.serve();
    browser.resize(390);
    browser.open(&server.url);
    let click = |xpath| {
        browser.click(xpath);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= 390"), true, "{xpath}");
        assert_eq!(browser.eval("document.querySelectorAll('main :is(script, img)').length"), 0);
    };

    click("//nav/a[.='Puzzles']");
    assert_eq!(browser.texts(".cost a text"), ["mock-a"]);
    click("//td//a[.='42']");
    click("//details[@class='answer']/summary");
    assert_says(&browser.texts(".answer summary")[0], "a7a5 for d8h4");
    assert_eq!(browser.texts(".diagram text"), ["hgfedcba", "12345678"]);
    assert_says(&browser.texts(".answer .prose")[0], ATTACK);

    click("//nav/a[.='Agents']");
    click("//th/a[.='mine']");
    click("//th/a[.='Game 1']");
    assert_eq!(browser.texts(".form dd")[..2], [ATTACK, "a2a3"]);
    assert_eq!(browser.texts(".diagram text")[..2], ["abcdefgh", "87654321"]);
    click("//a[.='Step through it']");
    click("//h1/a[.='mine']");
    assert!(browser.texts(".tiles").is_empty(), "a team has no rating among the engines");
    assert_eq!(browser.console(), json!([]));
}
