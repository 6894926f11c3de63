//! Pipes, terminals and completion.

use std::{io, process::Command};

use crate::common::{Bench, Printed, assert_says};

const CHESSBENCH: &str = env!("CARGO_BIN_EXE_chessbench");
const MATCH: &str =
    "match megalodon stockfish --games 2 --no-sprt --time-control nodes:100 --max-plies 12";

/// What a line of arguments shows on a real terminal.
fn on_a_terminal(line: &str, no_color: &str) -> String {
    let bench = Bench::new();
    bench.record_zoo("zoo.jsonl", "instant");
    let mut script = Command::new("script");
    script.args(["-qec", &format!("stty cols 120; \"$CHESSBENCH\" {line}"), "/dev/null"]);
    script.env_clear().env("PATH", "/usr/bin:/bin").env("TERM", "xterm");
    script.env("CHESSBENCH", CHESSBENCH).env("NO_COLOR", no_color).current_dir(bench.path(""));
    let printed = Printed::from(script.output().unwrap());
    assert_eq!(printed.code, Some(0), "{printed:#?}");
    printed.stdout
}

#[test]
fn a_terminal_gets_colour_and_bars_unless_no_color_is_set() {
    for line in ["--help", MATCH, "generate replay/zoo --recording zoo.jsonl"] {
        assert!(on_a_terminal(line, "").contains('\x1b'), "{line}");
        assert!(!on_a_terminal(line, "1").contains('\x1b'), "{line}");
    }
}

#[test]
fn a_pipe_gets_plain_lines_and_may_be_closed() {
    let bench = Bench::new();
    let played = Printed::from(bench.line(MATCH).env("TERM", "xterm").output().unwrap());
    assert_says(&played.stderr, "[2/2] game 2");
    assert!(!(played.stdout + &played.stderr).contains(['\x1b', '\r']));

    let lines = [
        "--help",
        "completions zsh",
        "engine list",
        "games",
        "games --json",
        "games --pgn",
        "game 1 --uci",
        "game 1 --pgn",
        "ladder export",
        "leaderboard",
        "leaderboard --format csv",
    ];
    for line in lines {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let printed = Printed::from(bench.line(line).stdout(writer).output().unwrap());
        assert!(printed.code == Some(0) && !printed.stderr.contains("pipe"), "{line}: {printed:?}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let complete = |words: &str| {
        let script = format!(
            "source <(\"$0\" completions bash); COMP_WORDS=(chessbench {words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _chessbench chessbench \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"
            echo -n \"${{COMPREPLY[@]}}\""
        );
        Printed::from(Command::new("bash").args(["-c", &script, CHESSBENCH]).output().unwrap())
            .stdout
    };
    assert_eq!(complete("lead"), "leaderboard");
    assert_eq!(complete("games --forf"), "--forfeits");
    assert_eq!(complete("compete --backend w"), "wasm");
}

#[test]
fn the_version_is_the_packages() {
    let version = Bench::new().exits(0, "--version").stdout;
    assert_eq!(version, format!("chessbench {}\n", env!("CARGO_PKG_VERSION")));
}
