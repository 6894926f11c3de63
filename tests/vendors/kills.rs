//! `kill -9` at any point loses nothing, and pays for no finished turn twice.

use std::{
    os::unix::process::ExitStatusExt,
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    User,
    common::wait_until,
    mock::{Chat, Messages, Mishap, Vendor},
    script::{self, INPUT, Script},
};

const TURNS: usize = brief::STANDARD.turns as usize;
const RUN: &str = "killed";
const SIGKILL: i32 = 9;

/// Where a sitting is killed. Each point is tied to the run's progress, so that a slow machine
/// tests the same ones as a quick one.
#[derive(Clone, Copy, Debug)]
enum Point {
    /// This long after the process was started.
    Starting(Duration),
    /// When this share of the turn's reply has been sent.
    Streaming(f64),
    /// This long after the turn was asked for: as it is recorded, or its calls are run.
    Asked(Duration),
    /// As soon as the turn's first file is there, with more calls to come.
    Writing,
    /// This long after the turn's compile began.
    Compiling(Duration),
}

/// Each turn adds a file and replaces one, so that a call that is lost or run out of order shows.
fn script() -> Script {
    Script::new((1..TURNS).map(|turn| {
        let mut calls = vec![
            script::write(&format!("parts/{turn}.h"), &format!("// {turn}\n").repeat(200)),
            script::write("latest.h", "// half-way\n"),
            script::write("latest.h", &format!("// {turn}\n")),
        ];
        if compiles(turn) {
            let (marker, (main, program)) = (format!("compiling-{turn}"), script::TINY[1]);
            let makefile =
                format!("all:\n\ttouch {marker}\n\tg++ -o engine {main}\n\trm {marker}\n");
            calls.extend([script::write("Makefile", &makefile), script::write(main, program)]);
            calls.push(script::compile());
        }
        calls
    }))
}

fn compiles(turn: usize) -> bool {
    turn % 4 == 3
}

fn point(turn: usize, random: &mut ChaCha8Rng) -> Point {
    // From 0.1 to 200 ms, as many short as long.
    let delay = Duration::from_secs_f64(1e-4 * random.random_range(0.0..11.0_f64).exp2());
    match random.random_range(0..7) {
        // A run that has had its last reply might end before the signal.
        _ if turn == TURNS => Point::Streaming(random.random()),
        0..4 if compiles(turn) => Point::Compiling(delay),
        0 => Point::Starting(delay),
        1 | 2 => Point::Streaming(random.random()),
        3 | 4 => Point::Writing,
        _ => Point::Asked(delay),
    }
}

fn transcript(user: &User) -> llm::Transcript {
    harness::Folder::new(user.bench.home().join(RUN)).transcript().unwrap()
}

/// Starts or resumes the run.
fn start(user: &User) -> Child {
    let mut command = user.asking("generate", &["--run-id", RUN]);
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits until `reached`, or the process ends. It looks often, since some steps are brief.
fn watch(child: &mut Child, reached: impl Fn() -> bool) {
    let mut look = |_| {
        thread::sleep(Duration::from_micros(500));
        reached() || child.try_wait().unwrap().is_some()
    };
    wait_until("the point is reached", || (0..2000).any(&mut look));
}

/// Takes the run up, and kills it at a point of `turn`. It is never let past the next turn.
fn kill(user: &User, turn: usize, point: Point) {
    let stall = match point {
        Point::Streaming(share) => (turn, Mishap::Stall(share)),
        _ => (turn + 1, Mishap::Stall(0.0)),
    };
    let asked_before = user.mock.turns_asked().len();
    let mut state = user.mock.state();
    (state.mishaps, state.stalled) = ([stall].into(), 0);
    drop(state);
    let mut child = start(user);
    let asked = || user.mock.turns_asked()[asked_before..].contains(&turn);
    let exists = |file| user.bench.home().join(RUN).join("workspace").join(file).exists();
    let stalled = || user.mock.state().stalled == stall.0;
    watch(&mut child, || match point {
        Point::Starting(_) => true,
        Point::Streaming(_) => stalled(),
        Point::Asked(_) => asked(),
        Point::Writing => exists(format!("parts/{turn}.h")),
        Point::Compiling(_) => exists(format!("compiling-{turn}")) || stalled(),
    });
    if let Point::Starting(delay) | Point::Asked(delay) | Point::Compiling(delay) = point {
        thread::sleep(delay);
    }
    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(SIGKILL), "turn {turn}, {point:?}: {output:?}");
}

fn survives_twenty_kills(vendor: &'static dyn Vendor, seed: u64) {
    let (user, mut random) = (User::new(vendor, script()), ChaCha8Rng::seed_from_u64(seed));
    // After each kill: how many requests had been made, and how many turns were finished.
    let mut marks = Vec::new();
    for turn in 1..=TURNS {
        kill(&user, turn, point(turn, &mut random));
        marks.push((user.mock.turns_asked().len(), transcript(&user).replies().count()));
    }
    user.mock.state().mishaps.clear();
    // One more, between the last turn and the engine's registration, unless that comes first.
    let mut child = start(&user);
    watch(&mut child, || transcript(&user).ending().is_some());
    child.kill().unwrap();
    child.wait().unwrap();
    user.expect(0, user.command(&["generate", "--resume", RUN]));

    let asked = user.mock.turns_asked();
    assert!(asked.is_sorted(), "a turn was asked for again after the next: {asked:?}");
    for (requests, finished) in marks {
        assert!(asked[requests..].iter().all(|&turn| turn > finished), "{finished}: {asked:?}");
    }
    assert_eq!(user.finished_run()["tokens"]["input"], INPUT * TURNS as u64);
}

#[test]
fn a_run_over_messages_survives_twenty_kills() {
    survives_twenty_kills(&Messages, 1);
}

#[test]
fn a_run_over_chat_completions_survives_twenty_kills() {
    survives_twenty_kills(&Chat::OpenRouter, 2);
}
