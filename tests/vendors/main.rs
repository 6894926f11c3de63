//! The real binary, tools, jail and compiler against a strict mock of each vendor.

mod builds;
#[path = "../common/mod.rs"]
mod common;
mod kills;
mod mock;
mod script;
mod sdk;
mod servers;
mod strictness;
mod terms;
mod troubles;

use std::process::Command;

use common::{Bench, Printed};
use mock::{KEY, Mock};
use serde_json::Value;

/// A user with a home of their own, and an account with a mock.
struct User {
    bench: Bench,
    mock: Mock,
    key: &'static str,
}

impl User {
    fn new(vendor: &'static dyn mock::Vendor, script: script::Script) -> User {
        User { bench: Bench::new(), mock: Mock::start(vendor, script), key: KEY }
    }

    /// The binary, with the key and its server in its environment and no Stockfish to find.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.bench.command(args);
        if let Some(variable) = self.mock.vendor.provider().1 {
            command.env(variable, self.key);
            command.env("CHESSBENCH_KEY_SERVERS", format!("{variable}={}", self.mock.url()));
        }
        command.env("CHESSBENCH_STOCKFISH", self.bench.path("no-stockfish"));
        command
    }

    /// `generate` or `bench` for the mock's model.
    fn asking(&self, command: &str, flags: &[&str]) -> Command {
        let (model, url) = (self.mock.model(), self.mock.url());
        self.command(&[&[command, &model, "--base-url", &url], flags].concat())
    }

    /// Runs a command that must exit with `code`.
    #[track_caller]
    fn expect(&self, code: i32, mut command: Command) -> Printed {
        let printed = Printed::from(command.output().unwrap());
        assert_eq!(printed.code, Some(code), "{}: {printed:#?}", self.mock.model());
        printed
    }

    /// All about the home's run, of which there must be just one.
    #[track_caller]
    fn run(&self) -> Value {
        let runs = self.bench.json(&["run", "list"]);
        let [run] = &runs.as_array().unwrap()[..] else { panic!("{runs:#}") };
        self.bench.json(&["run", "show", run["run"].as_str().unwrap(), "--sources", "--transcript"])
    }

    /// The run, which must have finished with the script's turns and its sources, byte for byte.
    #[track_caller]
    fn finished_run(&self) -> Value {
        let (run, script) = (self.run(), &self.mock.script);
        assert_eq!(run["status"], "finished", "{}: {}", self.mock.model(), run["detail"]);
        assert_eq!(run["standing"], "entry");
        assert_eq!(run["turns"], script.0.len());
        assert_eq!(run["sources"], script.sources());
        assert!(run["engine"].is_string(), "{}", self.mock.model());
        run
    }
}
