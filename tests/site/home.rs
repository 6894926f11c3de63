//! A small tournament whose every text is hostile.

use std::fs;

use serde_json::json;

use crate::{
    common::{Bench, text},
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
