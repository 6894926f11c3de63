//! However a tournament ends, nothing is lost, doubled or left running.

use std::{collections::HashMap, process::Command, thread, time::Duration};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use records::{GameRecord, Side};
use referee::Board;
use rustix::process::Signal;

use crate::{
    arena::{Arena, endings, lines},
    common::{Printed, assert_says, wait_until},
};

const GATED: &str = "compete --max-games 10 --jobs 1 --no-openings --time-control nodes:1 --json";
const QUICK: &str = "compete --movetime-ms 50 --max-plies 20";

fn gated() -> Arena {
    let arena = Arena::new();
    arena.gated("thinker");
    arena.actor("quick", "");
    arena
}

/// How many games a tournament has said that it stored.
fn announced(stderr: &str) -> usize {
    stderr.lines().filter(|line| line.starts_with('[')).count()
}

/// Checks that every game is whole, and that the round robin is level with no game twice.
fn assert_complete(arena: &Arena) {
    let mut rounds: HashMap<_, Vec<GameRecord>> = HashMap::new();
    for game in arena.games() {
        assert_eq!(Board::after(&game).unwrap().plies(), game.plies());
        assert_eq!(lines(&game, Side::Black).last().unwrap(), "> quit");
        let mut names = Side::BOTH.map(|side| game.spec.engines[side].name.to_string());
        names.sort();
        rounds.entry((names, game.spec.round)).or_default().push(game);
    }
    let mut pairings = HashMap::new();
    for ((names, round), games) in rounds {
        let [one, other] = &games[..] else { panic!("{names:?} {round}: {} games", games.len()) };
        assert_eq!(one.spec.engines.white, other.spec.engines.black);
        assert_eq!(one.spec.opening, other.spec.opening);
        *pairings.entry(names).or_insert(0) += 1;
    }
    assert_eq!(pairings.values().min(), pairings.values().max());

    let db = rusqlite::Connection::open(arena.bench.home().join("chessbench.sqlite3")).unwrap();
    assert_eq!(db.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
}

#[test]
fn the_first_ctrl_c_finishes_the_game_in_hand() {
    let arena = gated();
    let mut referee = arena.start(GATED);
    arena.thinker();
    referee.interrupt();
    referee.wait_for("Finishing the 1 game in hand");
    arena.open_gate();
    let printed = referee.finish();
    assert_eq!((printed.code, &printed.json()["interrupted"]), (Some(0), &true.into()));
    assert_eq!(endings(&arena.games()), ["repetition"]);
}

#[test]
fn the_second_ctrl_c_stops_now_and_blames_nobody() {
    let arena = gated();
    let mut referee = arena.start(GATED);
    arena.thinker();
    referee.interrupt();
    referee.wait_for("Press Ctrl-C again");
    referee.interrupt();
    assert_eq!(referee.finish().code, Some(1));
    wait_until("no engine is left", || arena.processes().is_empty());
    assert_eq!(arena.games(), []);
}

#[test]
fn twenty_kills_lose_nothing_and_double_nothing() {
    let arena = Arena::with_zoo(&["instant", "immortal", "stderr"]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut kept = Vec::new();
    for seed in 0..20 {
        let referee = arena.start(&format!("{QUICK} --forever --seed {seed}"));
        let games = random.random_range(0..3);
        wait_until("some games are played", || announced(&referee.stderr()) >= games);
        thread::sleep(Duration::from_micros(random.random_range(0..60_000)));
        referee.signal(Signal::KILL);
        let killed = referee.finish();
        assert_eq!(killed.code, None, "{killed:#?}");
        wait_until("no engine is left", || arena.processes().is_empty());

        let games = arena.games();
        assert!(games.starts_with(&kept) && games.len() >= kept.len() + announced(&killed.stderr));
        kept = games;
    }
    arena.ok(QUICK);
    assert!(arena.games().starts_with(&kept));
    assert_complete(&arena);
}

/// Makes writes beyond an offset fail as on a full disk, which only root could mount.
const SMALL_DISK: &str = r#"
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void *bytes, size_t count, off_t offset) {
    if (offset + count <= 150000) return syscall(SYS_pwrite64, file, bytes, count, offset);
    errno = ENOSPC;
    return -1;
}
"#;

#[test]
fn a_full_disk_stops_play_and_keeps_every_finished_game() {
    let arena = Arena::with_zoo(&["instant", "ponder"]);
    let (source, library) = (arena.bench.write("disk.c", SMALL_DISK), arena.bench.path("disk.so"));
    let mut compile = Command::new("cc");
    assert!(
        compile
            .args(["-shared", "-fPIC", "-o"])
            .args([library, source])
            .status()
            .unwrap()
            .success()
    );

    let mut compete = arena.command(&format!("{QUICK} --max-games 100"));
    let full = Printed::from(compete.env("LD_PRELOAD", "./disk.so").output().unwrap());
    assert_eq!(full.code, Some(1), "{full:#?}");
    assert_says(&full.stderr, "the disk is full");
    assert_eq!(arena.processes(), []);
    let kept = arena.games();
    assert!(!kept.is_empty() && kept.len() == announced(&full.stderr), "{full:#?}");

    arena.ok(QUICK);
    assert!(arena.games().starts_with(&kept));
    assert_complete(&arena);
}

#[test]
fn during_play_readers_work_and_a_second_tournament_is_refused_by_name() {
    let arena = Arena::with_zoo(&["instant", "ponder"]);
    let mut referee = arena.start(&format!("{QUICK} --forever --jobs 1"));
    referee.wait_for("[2]");
    for line in ["games", "games --pgn", "game 1 --uci", "engine list"] {
        assert_says(&arena.ok(line), if line.contains("uci") { "uciok" } else { "ponder" });
    }
    assert_says(&arena.ok("leaderboard --pool max-plies:20"), "ponder");
    let holder = format!("in use by `chessbench compete` (process {})", referee.pid());
    for line in ["compete", "match instant ponder"] {
        assert_says(&arena.exits(1, line).stderr, &holder);
    }
    assert!(!referee.has_ended());
}

#[test]
fn forever_waits_for_a_pairing_and_takes_in_new_engines() {
    let arena = Arena::with_zoo(&["instant"]);
    let mut referee = arena.start(&format!("{QUICK} --forever"));
    referee.wait_for("Stockfish was not found");
    arena.add("second", "zoo-immortal", "");
    referee.wait_for("instant - second");
    // Games now fill every core, and the admission check must still get one.
    arena.add("third", "zoo-instant", "");
    referee.wait_for("third - second");
    referee.signal(Signal::TERM);
    assert_eq!(referee.finish().code, Some(0));
}
