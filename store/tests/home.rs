//! A home on a real disk, with the real SQLite.

use std::{fs, path::PathBuf, thread};

use chessbench_store::{Error, Filter, Lock, Store};
use records::*;
use rusqlite::Connection;
use tempfile::TempDir;

fn engine(name: &str) -> Engine {
    let mut engine = Engine::new(name, Program::Binary(Digest::of(name)), "engine");
    (engine.args, engine.readable) = (vec!["--uci".into()], vec!["/nets/é.nnue".into()]);
    engine.options = vec![("Hash".into(), "64".into())];
    engine
}

fn record(name: &str, role: Role) -> EngineRecord {
    let check = CheckReport::default();
    let mut record = EngineRecord::new(engine(name), role);
    record.check = check;
    record
}

/// A home with the engines `a`, `b` and `anchor`.
fn home() -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    for (name, role) in [("a", Role::Added), ("b", Role::Entry), ("anchor", Role::Anchor)] {
        store.add_engine(&record(name, role)).unwrap();
    }
    (folder, store)
}

fn database(home: &TempDir) -> PathBuf {
    home.path().join("chessbench.sqlite3")
}

/// A game that Black loses in this way, unless it is void.
fn game(white: &str, black: &str, round: u32, termination: Termination) -> GameRecord {
    let (side, fen) = (Side::White, "7k/8/6K1/8/8/8/8/R7 w - - 0 1".to_owned());
    let text = Some("\"\u{1b}\u{0}".to_owned());
    let engines = BySide { white: engine(white), black: engine(black) };
    let limits = Limits {
        max_plies: 1,
        grace_ms: 2,
        handshake_ms: 3,
        watchdog_ms: 4,
        memory_mib: 5,
        overruns_add_up: true,
    };
    let mut spec = GameSpec::new("standard", engines, TimeControl::MoveTime(50), limits);
    spec.round = round;
    spec.opening = Opening { fen: Some(fen.clone()), moves: vec!["a1a2".into(), "h8g8".into()] };
    let mut played = MoveRecord::new(side, "a2a3");
    (played.charged_us, played.excused_us, played.clock_us) = (61_001, 9, Some(1));
    (played.score, played.depth, played.nodes) = (Some(Score::Mate(-3)), Some(7), Some(u64::MAX));

    let result = (termination != Termination::Void).then_some(GameResult::WhiteWins);
    let mut game = GameRecord::new(spec, result, termination);
    (game.started, game.duration_ms) = ("2026-01-02T03:04:05.123456789Z".parse().unwrap(), 77);
    game.machine = Machine { cpu: "Some CPU".into(), speed: u64::MAX, worker: Some("a".into()) };
    (game.id_names.white, game.moves) = (text.clone(), vec![played]);
    game.faults =
        vec![Fault { side: Some(!side), cause: termination, detail: "so".into(), text, fen }];
    let line =
        |text: &[u8]| LogLine { at_us: 5, ply: 2, side, stream: Stream::Stderr, text: text.into() };
    game.log = [&b""[..], b" two words\r", b"\xff\x00\xc3"].map(line).into();
    game
}

#[test]
fn a_game_and_an_engine_come_back_exactly() {
    let (folder, store) = home();
    let game = game("a", "b", 1, Termination::Crash);
    let summary = store.add_game(game.clone()).unwrap();
    drop(store);

    let store = Store::open_to_read(folder.path()).unwrap();
    assert_eq!(store.game(summary.id).unwrap(), game);
    assert_eq!(store.engine("B").unwrap(), record("b", Role::Entry));
    assert_eq!((summary.forfeited_by.as_deref(), summary.plies), (Some("b"), 3));
    assert_eq!(summary.overrun_ms, BySide { white: 11, black: 0 });
}

#[test]
fn a_place_in_the_schedule_is_filled_once_and_never_by_a_void_game() {
    let (_folder, store) = home();
    for termination in [Termination::Void, Termination::Void, Termination::Checkmate] {
        store.add_game(game("a", "b", 1, termination)).unwrap();
    }
    let again = store.add_game(game("a", "b", 1, Termination::Timeout));
    assert!(matches!(again, Err(Error::GameExists)));
    store.add_game(game("b", "a", 1, Termination::Timeout)).unwrap();
    assert_eq!(store.pools().unwrap(), ["standard".into()]);
}

#[test]
fn filters_select_and_sum_the_right_games() {
    use Termination::*;
    let (_folder, store) = home();
    let games = [("b", Crash), ("b", Checkmate), ("anchor", Timeout), ("b", Void), ("b", Crash)];
    for (round, (black, termination)) in (1..).zip(games) {
        store.add_game(game("a", black, round, termination)).unwrap();
    }
    let rounds = |filter: Filter| -> Vec<u32> {
        store.last_games(&filter, 4, 0).unwrap().iter().map(|game| game.round).collect()
    };
    let all = Filter::default;
    assert_eq!(rounds(all()), [1, 2, 3, 5]);
    assert_eq!(rounds(all().and_unscored()), [2, 3, 4, 5]);
    assert_eq!(rounds(only(|filter| filter.forfeits = true)), [1, 3, 5]);
    assert_eq!(rounds(all().played_by("A").played_by("anchor")), [3]);
    assert_eq!(rounds(only(|filter| filter.termination = Some(Checkmate))), [2]);
    assert!(rounds(only(|filter| filter.control = Some(TimeControl::MoveTime(200)))).is_empty());
    assert!(rounds(Filter::of_pool(&"' OR 1 --".into())).is_empty());

    let counts = store.forfeit_counts(&all()).unwrap();
    let counts: Vec<_> = counts.iter().map(|sum| (&*sum.engine, sum.cause, sum.games)).collect();
    assert_eq!(counts, [("anchor", Timeout, 1), ("b", Crash, 2)]);
}

#[test]
fn only_an_anchor_that_has_not_played_can_be_replaced() {
    let (_folder, store) = home();
    let taken = |outcome| matches!(outcome, Err(Error::EngineExists(_)));
    assert!(taken(store.add_engine(&record("A", Role::Added))));
    assert!(taken(store.replace_anchor(&record("a", Role::Anchor))));
    store.replace_anchor(&record("anchor", Role::Anchor)).unwrap();
    store.add_game(game("a", "anchor", 1, Termination::Checkmate)).unwrap();
    let late = store.replace_anchor(&record("anchor", Role::Anchor));
    assert!(matches!(late, Err(Error::AnchorPlayed(_))));
}

/// Checks that opening a home fails with `message`, and leaves its database as it was.
#[track_caller]
fn assert_refused(home: &TempDir, message: &str) {
    let before = fs::read(database(home)).unwrap();
    let error = Store::open(home.path()).unwrap_err().to_string();
    assert!(error.contains(message) && error.contains("chessbench.sqlite3"), "{error}");
    assert!(fs::read(database(home)).unwrap() == before);
}

#[test]
fn a_database_that_is_not_ours_to_use_is_refused_and_left_alone() {
    let (newer, _) = home();
    Connection::open(database(&newer)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert_refused(&newer, "has format 99");

    let other = tempfile::tempdir().unwrap();
    Connection::open(database(&other)).unwrap().execute_batch("CREATE TABLE games (x)").unwrap();
    assert_refused(&other, "is not a chessbench database");

    fs::write(database(&other), "Dear diary, ".repeat(100)).unwrap();
    assert_refused(&other, "not a database");

    let (cut, _) = home();
    fs::write(database(&cut), &fs::read(database(&cut)).unwrap()[..5000]).unwrap();
    assert_refused(&cut, "malformed");
}

#[test]
fn nothing_is_stored_once_a_newer_release_has_migrated_the_open_home() {
    let (folder, store) = home();
    Connection::open(database(&folder)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    for outcome in [
        store.add_game(game("a", "b", 1, Termination::Checkmate)).map(drop),
        store.add_engine(&record("c", Role::Added)),
        store.set_retired("a", true).map(drop),
        store.start_run("run").map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::Newer { found: 99, .. })), "{outcome:?}");
    }
    assert_eq!(store.count_games(&Filter::default()).unwrap(), 0);
}

#[test]
fn a_later_format_keeps_the_rows_and_one_that_fails_changes_nothing() {
    let (_folder, store) = home();
    let first = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')";
    let second = "ALTER TABLE notes ADD mood DEFAULT 'new'";
    store.track("notes", &[first]).unwrap();
    store.track("notes", &[first, second, "NOT SQL"]).unwrap_err();
    store.track("notes", &[first]).unwrap();

    let later = store.track("notes", &[first, second]).unwrap();
    let row = later.query_row("SELECT text || ' ' || mood FROM notes", [], |row| row.get(0));
    assert_eq!(row, Ok("kept new".to_owned()));
    let earlier = store.track("notes", &[first]);
    assert!(matches!(earlier, Err(Error::Newer { found: 2, known: 1, .. })));
}

#[test]
fn a_flipped_bit_in_a_game_is_never_read_as_something_else() {
    let (folder, store) = home();
    let game = game("a", "b", 1, Termination::Crash);
    let id = store.add_game(game.clone()).unwrap().id;
    let db = Connection::open(database(&folder)).unwrap();
    db.pragma_update(None, "synchronous", "OFF").unwrap();
    for column in ["record", "log"] {
        let select = format!("SELECT {column} FROM game_details");
        let whole: Vec<u8> = db.query_row(&select, [], |row| row.get(0)).unwrap();
        let update = format!("UPDATE game_details SET {column} = ?");
        for at in 0..whole.len() {
            let mut blob = whole.clone();
            blob[at] ^= 1 << (at % 8);
            db.execute(&update, [blob]).unwrap();
            match store.game(id) {
                Ok(read) if read.log != game.log => {
                    assert!(
                        matches!(&read.log[..], [note] if note.text.ends_with(b"is damaged, and cannot be read"))
                    );
                    assert_eq!(GameRecord { log: game.log.clone(), ..read }, game);
                }
                Ok(read) => assert_eq!(read, game),
                Err(error) => assert!(matches!(error, Error::Damaged(_)), "{error}"),
            }
        }
        db.execute(&update, [whole]).unwrap();
    }
}

#[test]
fn reading_a_home_that_does_not_exist_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_to_read(&folder.path().join("typo")).unwrap();
    assert_eq!(store.count_games(&Filter::default()).unwrap(), 0);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn many_may_create_one_home_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Store::open(folder.path()).unwrap();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f", "g", "h"] {
            scope.spawn(move || open().add_engine(&record(name, Role::Added)).unwrap());
        }
    });
    assert_eq!(open().engines().unwrap().len(), 8);
}

#[test]
fn a_lock_names_its_holder_until_it_is_dropped() {
    let (_folder, store) = home();
    let held = Lock::take(&store, "job", "the first").unwrap();
    let error = Lock::take(&store, "job", "the second").unwrap_err().to_string();
    assert!(error.contains(&format!("the first (process {})", std::process::id())), "{error}");
    drop(held);
    Lock::take(&store, "job", "the second").unwrap();
}

fn only(narrow: fn(&mut Filter)) -> Filter {
    let mut filter = Filter::default();
    narrow(&mut filter);
    filter
}
