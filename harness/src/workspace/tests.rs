use std::{fmt::Debug, os::unix::fs::symlink};

use proptest::{prelude::*, test_runner::RngSeed};
use rustix::fs::{CWD, Mode, mkfifoat};
use tempfile::TempDir;

use super::*;

fn workspace() -> (TempDir, Workspace) {
    let run = tempfile::tempdir().unwrap();
    fs::write(run.path().join("canary"), "secret").unwrap();
    let workspace = Workspace::open(run.path()).unwrap();
    (run, workspace)
}

#[track_caller]
fn assert_told<T: Debug>(result: Result<T, Failure>, words: &str) {
    match result {
        Err(Failure::Mistake(message)) => assert!(message.contains(words), "{message}"),
        other => panic!("expected a mistake that says {words:?}, got {other:?}"),
    }
}

#[test]
fn a_file_is_read_back_under_any_spelling_of_its_path() {
    let (_run, mut workspace) = workspace();
    workspace.write("./src//a b.cpp", "old").unwrap();
    workspace.write("src/a b.cpp", "é\r\n\0").unwrap();
    assert_eq!(workspace.read("src/./a b.cpp").unwrap(), "é\r\n\0");
    assert_eq!(workspace.written.len(), 1);
}

#[test]
fn bad_paths_are_explained_and_touch_nothing() {
    let (run, mut workspace) = workspace();
    let inside = workspace.path();
    workspace.write("src/a.cpp", "").unwrap();
    symlink("../canary", inside.join("link")).unwrap();
    symlink(run.path(), inside.join("out")).unwrap();
    symlink("loop", inside.join("loop")).unwrap();
    mkfifoat(CWD, inside.join("fifo"), Mode::RWXU).unwrap();
    let absolute = run.path().join("canary");
    for (path, words) in [
        (absolute.to_str().unwrap(), "absolute"),
        ("../canary", "`..`"),
        ("src/../../canary", "`..`"),
        ("link", "symbolic link"),
        ("out/canary", "symbolic link"),
        ("out/new/file", "symbolic link"),
        ("loop", "loop"),
        ("fifo", "not an ordinary file"),
        ("fifo/x", "not a folder"),
        ("src", "is a folder"),
        ("new/", "is a folder"),
        ("", "is a folder"),
        (".", "is a folder"),
        ("src/a.cpp/b", "not a folder"),
        ("a\0b", "control character"),
        (&"x".repeat(256), "255 bytes"),
        (&["d"; 17].join("/"), "16 parts"),
    ] {
        assert_told(workspace.read(path), words);
        assert_told(workspace.write(path, "changed"), words);
    }
    assert_eq!(fs::read_to_string(absolute).unwrap(), "secret");
    assert!(!run.path().join("new").exists());
    assert_eq!(workspace.written.len(), 1);
}

#[test]
fn a_dangling_link_in_the_path_is_the_models_mistake() {
    let (_run, mut workspace) = workspace();
    symlink("nowhere", workspace.path().join("link")).unwrap();
    assert_told(workspace.write("link/a.cpp", ""), "not a folder");
}

#[test]
fn only_text_of_a_bounded_size_is_read() {
    let (_run, workspace) = workspace();
    fs::write(workspace.path().join("a.o"), b"\x7fELF\0\0").unwrap();
    fs::write(workspace.path().join("net"), b"\xff\xfe").unwrap();
    fs::File::create(workspace.path().join("huge")).unwrap().set_len(1 << 32).unwrap();
    assert_told(workspace.read("a.o"), "binary file");
    assert_told(workspace.read("net"), "binary file");
    assert_told(workspace.read("huge"), "at most");
    assert_told(workspace.read("missing"), "does not exist");
}

#[test]
fn the_limits_hold_across_a_resume_and_a_replaced_file_counts_once() {
    let (run, mut workspace) = workspace();
    let largest = "x".repeat(MAX_FILE_BYTES as usize);
    assert_told(workspace.write("a", &format!("{largest}x")), "split it");
    for n in 0..MAX_TOTAL_BYTES / MAX_FILE_BYTES {
        workspace.write(&n.to_string(), &largest).unwrap();
    }
    let mut workspace = Workspace::open(run.path()).unwrap();
    assert_told(workspace.write("a", "x"), "together");
    workspace.write("0", "").unwrap();
    workspace.write("a", "x").unwrap();

    workspace.written = (0..MAX_FILES).map(|n| (n.to_string(), 0)).collect();
    assert_told(workspace.write("b", ""), "1000 files");
    workspace.write("7", "replaced").unwrap();
}

#[test]
fn a_failing_disk_is_our_fault() {
    let (run, mut workspace) = workspace();
    workspace.write("a.cpp", "old").unwrap();
    for errno in [Errno::NOSPC, Errno::DQUOT, Errno::IO, Errno::ROFS, Errno::MFILE, Errno::NOMEM] {
        assert!(matches!(workspace.blame("a.cpp", errno.into()), Failure::Fault(_)), "{errno}");
    }
    fs::create_dir(run.path().join(Workspace::STAGED)).unwrap();
    assert!(matches!(workspace.write("a.cpp", "new"), Err(Failure::Fault(_))));
    assert_eq!(workspace.read("a.cpp").unwrap(), "old");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_path_is_our_fault_or_gets_out(
        paths in prop::collection::vec(r"(\.\.|\.|/|/|a|b|é| |\\|canary){0,7}", 1..8),
    ) {
        let (run, mut workspace) = workspace();
        for path in &paths {
            match workspace.write(path, path) {
                Ok(()) => prop_assert_eq!(&workspace.read(path).unwrap(), path),
                Err(Failure::Mistake(_)) => {
                    prop_assert!(matches!(workspace.read(path), Err(Failure::Mistake(_))));
                }
                Err(Failure::Fault(fault)) => prop_assert!(false, "{fault}"),
            }
        }
        prop_assert_eq!(fs::read_to_string(run.path().join("canary")).unwrap(), "secret");
        prop_assert!(fs::read_dir(run.path()).unwrap().count() <= 3);
    }
}
