//! Every `chessbench` command in a shell block runs, in the order of its page.

use std::{process::Command, sync::Mutex, thread};

use crate::{
    author::{ENGINE, MAKEFILE, answer},
    common::{self, Bench, Printed, model::Mock},
    nats::Nats,
    pages,
};

/// The commands that install something or belong to another program, which other tests or targets run.
const FOREIGN: [&str; 10] = [
    "make ",
    "cargo ",
    "sudo apt-get ",
    "pip install ",
    "inspect ",
    "vf-eval ",
    "docker ",
    "nats-server ",
    "export NATS_TOKEN",
    "CHESSBENCH_SCORE_FLAGS=",
];

/// What a page takes for granted, beyond the files that every page has.
fn prelude(page: &str) -> &'static str {
    match page {
        "forfeits.md" | "publish.md" | "ratings.md" | "import.md" => {
            "chessbench bench anthropic/claude-opus-4-7; chessbench games --pgn > games.pgn"
        }
        "puzzles.md" => {
            "\"$CHESSBENCH\" match stockfish megalodon --no-sprt --time-control nodes:300 --max-games 40 --max-plies 60"
        }
        _ => "",
    }
}

fn commands(page: &str) -> Vec<String> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0.replace("\\\n", ""));
    let mut lines: Vec<_> =
        blocks.flat_map(|block| block.lines().map(str::to_owned).collect::<Vec<_>>()).collect();
    lines.retain(|line| !FOREIGN.iter().any(|program| line.starts_with(program)));
    lines
}

#[test]
fn every_command_of_the_manual_runs() {
    common::install_wasm_toolchain();
    let (mock, nats) = (Mock::start(answer), Nats::start(""));
    let mut all: Vec<_> = pages().into_iter().map(|(path, text)| (path, commands(&text))).collect();
    assert!(all.iter().map(|(_, commands)| commands.len()).sum::<usize>() > 60);
    all.retain(|(_, commands)| !commands.is_empty());
    let (left, failures) = (Mutex::new(all), Mutex::new(Vec::new()));
    let work = || {
        while let Some((path, commands)) = { left.lock().unwrap().pop() } {
            let (bench, name) = (Bench::new(), path.file_name().unwrap().to_str().unwrap());
            bench.write("my-engine/main.cpp", ENGINE);
            bench.write("my-engine/Makefile", MAKEFILE);
            bench.write(
                "runs/chessbench.toml",
                "[prices.\"anthropic/claude-opus-4-7\"]\ninput = 1\noutput = 1",
            );
            let script = [include_str!("shell.sh"), prelude(name), &commands.join("\n")].join("\n");
            let mut bash = Command::new("bash");
            bash.arg(bench.write("page.sh", script)).current_dir(bench.path("")).env_clear();
            bash.envs([
                ("PATH", "/usr/bin:/bin"),
                ("MOCK", &mock.url),
                ("MOCK_KEY", "mock-key"),
                ("NATS", &nats.url()),
            ]);
            bash.envs([
                ("CHESSBENCH", env!("CARGO_BIN_EXE_chessbench")),
                ("CHESSBENCH_CACHE", common::CACHE),
            ]);
            let Printed { code, stderr, .. } = bash.output().unwrap().into();
            failures.lock().unwrap().extend((code != Some(0)).then(|| {
                format!(
                    "{name}:\n{}",
                    &stderr[stderr.floor_char_boundary(stderr.len().saturating_sub(1000))..]
                )
            }));
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
