//! A vendor that refuses the key, runs out of quota or repeats the key.

use std::path::Path;

use crate::{
    User,
    mock::{self, KEY, Mishap, PROTOCOLS, Trouble},
    script::{self, Script},
};

const WRONG_KEY: &str = "sk-wrong-8Lp2mXe5GsA7uFo0JiW4";

/// Checks that no key, nor the bulk of one, is in `bytes`.
#[track_caller]
fn assert_no_key(bytes: &[u8], place: &dyn std::fmt::Debug) {
    let text = String::from_utf8_lossy(bytes);
    assert!([KEY, WRONG_KEY].iter().all(|key| !text.contains(&key[8..])), "{place:?}: {text}");
}

/// Checks the name and the bytes of all that is under `path`, and counts the files.
fn search(path: &Path) -> usize {
    assert_no_key(path.as_os_str().as_encoded_bytes(), &"a file's name");
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| search(&entry.unwrap().path())).sum();
    }
    assert_no_key(&std::fs::read(path).unwrap(), &path);
    1
}

#[test]
fn a_bad_key_or_an_exhausted_quota_stops_at_once_and_the_run_resumes() {
    for vendor in PROTOCOLS {
        let script = Script::new([vec![script::write("a.h", "// a\n")], script::build_tiny()]);
        let mut user = User::new(vendor, script);
        user.mock.state().mishaps =
            [(2, Mishap::Refusal(Trouble::Quota)), (2, Mishap::ErrorInStream(Trouble::Quota))]
                .into();
        // Each sitting stops on its first failed request, with the turns that it had.
        let sittings = [
            (WRONG_KEY, "the key was refused", Trouble::BadKey, 0),
            (KEY, "the quota is exhausted (HTTP", Trouble::Quota, 1),
            (KEY, "the quota is exhausted (error in the stream)", Trouble::Quota, 1),
            (WRONG_KEY, "the key was refused", Trouble::BadKey, 1),
        ];
        for (failed, (key, ours, trouble, turns)) in (1..).zip(sittings) {
            user.key = key;
            let stderr = user.expect(1, user.asking("generate", &["--run-id", "it"])).stderr;
            for words in [ours, mock::words(trouble), "--resume"] {
                assert!(stderr.contains(words), "{words}: {stderr}");
            }
            assert_no_key(stderr.as_bytes(), &"stderr");
            let run = user.run();
            assert_eq!(run["status"], "vendor_fault");
            assert_eq!([&run["turns"], &run["failed_requests"]], [turns, failed], "{stderr}");
        }
        user.key = KEY;
        user.expect(0, user.command(&["generate", "--resume", "it"]));
        assert_eq!(user.mock.turns_asked(), [1, 2, 2, 2, 3]);
        assert!(user.finished_run()["cost_usd"].is_null(), "no price is known");
        search(&user.bench.home());
    }
}

#[test]
fn a_key_that_the_server_repeats_reaches_no_file_and_no_output() {
    for vendor in PROTOCOLS {
        // The build tells all that it can learn, and the last reply is the key wherever it fits.
        let snoop = script::write("Makefile", "all:\n\t-env\n\t-cat ../../../.env\n\tfalse\n");
        let mut script = Script::new([
            vec![snoop, script::compile()],
            script::build_tiny(),
            vec![
                script::write(KEY, KEY),
                serde_json::json!({"name": KEY, "arguments": {KEY: KEY}}),
            ],
        ]);
        (script.0[2].thought, script.0[2].text) = (KEY.to_owned(), KEY.to_owned());
        let user = User::new(vendor, script);
        user.bench.write(".env", format!("{}={KEY}\n", vendor.provider().1.unwrap()));
        user.mock.state().mishaps = [(2, Mishap::Refusal(Trouble::Overloaded))].into();

        // A masked turn cannot be sent back under its signature, so the run ends with that turn.
        let generated = user.expect(0, user.asking("generate", &["--max-turns", "3"]));
        assert!(generated.stderr.contains("rushed off our feet ([redacted])"), "{generated:#?}");
        let run = user.run();
        let id = run["run"].as_str().unwrap();
        let shown = user.bench.ok(&["run", "show", id, "--transcript", "--sources"]);
        assert!(
            shown.stdout.contains("PATH=") && shown.stdout.contains("[redacted]"),
            "{shown:#?}"
        );
        assert_no_key(format!("{generated:?} {shown:?} {run}").as_bytes(), &"the output");
        assert!(search(&user.bench.home()) > 5);
    }
}
