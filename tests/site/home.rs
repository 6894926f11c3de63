//! A small tournament whose every text is hostile.

use std::fs;

use serde_json::json;

use crate::{
    common::{
        Bench,
        model::{Mock, PRICES, Response, last_fen, legal_moves},
        text,
    },
    zoo,
};

pub const ATTACK: &str = "</script></pre><img src=x onerror=alert(1)><script>alert(2)</script>";
pub const KEY: &str = "sk-canary-0123456789abcdef";

/// `html-name`, `illegal` and the run `author-run1`, which have played 12 games with `megalodon`.
pub fn tournament() -> Bench {
    let bench = Bench::without_stockfish();
    bench.write("home/.env", format!("OPENAI_API_KEY={KEY}"));
    let net = bench.write("nets/big.nnue", "");
    for mode in ["html-name", "illegal"] {
        let option = format!("Net={}", text(&net));
        bench.ok(&[
            "engine",
            "add",
            mode,
            text(&zoo::program(&format!("zoo-{mode}"))),
            "--option",
            &option,
        ]);
    }
    let write = |path: &str, content: &str| json!({"name": "write_file", "arguments": {"path": path, "content": content}});
    let code = |word| format!("// {ATTACK}\nint main() {{\n    return {word};\n}}\n");
    let compile = json!({"name": "compile_engine"});
    let makefile = write("Makefile", "engine:\n\tpwd; echo $$TMPDIR\n\tg++ -o engine a.cpp");
    let turns = [
        json!({"text": ATTACK, "tool_calls": [write("a.cpp", &code("oops")), write("<b>.h", ATTACK), makefile, compile]}),
        json!({"tool_calls": [write("a.cpp", &code("7")), compile]}),
    ];
    bench.write("author.jsonl", turns.map(|turn| turn.to_string()).join("\n"));
    bench.ok(&["generate", "replay/author", "--recording", "author.jsonl"]);
    bench.ok(&["compete", "--movetime-ms", "50", "--jobs", "1"]);
    bench
}

/// Adds 250 games of `a` and `b` in a pool of their own, as numbers 13 to 262.
pub fn add_many_games(bench: &Bench) {
    let game = |number: usize| {
        format!(
            "[White \"a\"]\n[Black \"b\"]\n[Event \"{number}\"]\n\n{}\n\n",
            ["1-0", "0-1"][number % 2]
        )
    };
    fs::write(bench.path("many.pgn"), (0..250).map(game).collect::<String>()).unwrap();
    bench.ok(&["import", "many.pgn"]);
}

/// Adds a puzzle run with a missed mate and a very long reply, and the series `mine` of one game. The
/// model plays its first legal move among hostile words, except that it hangs its queen in a game.
pub fn add_tracks(bench: &Bench) {
    let mock = Mock::start(|asked| {
        let legal = legal_moves(last_fen(asked.texts("user")[0]));
        let wanted =
            ["e2e3", "d1h5", "h5h7"].into_iter().find(|it| legal.contains(&it.to_string()));
        let played = wanted.unwrap_or(&legal[0]);
        let form = json!({"explanation": ATTACK, "move": played}).to_string();
        if !asked.has_tool("make_move") {
            return Response::words(&format!("{}THE END {form}", "Let me think. ".repeat(3000)));
        }
        let call =
            json!({"index": 0, "id": "c", "function": {"name": "make_move", "arguments": form}});
        let (thinking, words) = (format!("Is {played} *safe*?"), format!("I play {played}."));
        Response::reply(
            json!({"reasoning": thinking, "content": words, "tool_calls": [call]}),
            "tool_calls",
        )
    });
    bench.write("home/chessbench.toml", PRICES);
    // Black is to move, and so is at the bottom.
    bench.write(
        "mate.csv",
        "FEN,Moves\nrnbqkbnr/pppp1ppp/8/4p3/8/5P2/PPPPP1PP/RNBQKBNR w KQkq - 0 2,g2g4 d8h4",
    );
    let run = bench
        .exits(0, &format!("puzzles eval mock/a --test mate.csv --base-url {} --json", mock.url))
        .json();
    bench.ok(&["puzzles", "regret", run["runs"][0]["run"].as_str().unwrap(), "--depth", "6"]);
    let flags =
        "--series mine --games 1 --max-plies 6 --analysis-depth 6 --time-control nodes:2000";
    bench.exits(0, &format!("agents play mock/a {flags} --base-url {}", mock.url));
}
