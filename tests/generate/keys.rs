//! Where a key may go, in all three tracks. Every command here has a mock as its server.

use serde_json::json;

use crate::common::{
    Bench, Printed, assert_says,
    model::{Mock, Response},
};

const KEY: &str = "sk-made-up-0123456789";
/// Each command that asks a model, with flags that keep it short.
const COMMANDS: [&str; 5] = [
    "generate",
    "bench",
    "puzzles eval --limit 1",
    "puzzles rollout --games 1 --depth 1",
    "agents play --games 1",
];

/// A user with a key, and a server that turns every request down.
struct User {
    bench: Bench,
    mock: Mock,
    /// The value of `CHESSBENCH_KEY_SERVERS`.
    listed: String,
}

impl User {
    fn new() -> User {
        let mock = Mock::start(|_| Response::json(401, json!({"error": {"message": "No."}})));
        User { bench: Bench::new(), mock, listed: String::new() }
    }

    /// `text` with the mock's address in the place of `URL`.
    fn filled(&self, text: &str) -> String {
        text.replace("URL", &self.mock.url)
    }

    fn write(&self, file: &str, text: &str) {
        self.bench.write(file, self.filled(text));
    }

    /// What the command printed, and the authorization of each request that it made.
    fn run(&self, line: &str) -> (Printed, Vec<Option<String>>) {
        let (mut command, before) = (self.bench.line(&self.filled(line)), self.mock.count());
        command
            .env("DEEPSEEK_API_KEY", KEY)
            .env("CHESSBENCH_KEY_SERVERS", self.filled(&self.listed));
        let printed = Printed::from(command.output().unwrap());
        assert!(!format!("{printed:?}").contains(KEY), "{printed:#?}");
        let asked = self.mock.asked().split_off(before);
        (printed, asked.iter().map(|it| it.header("authorization").map(str::to_owned)).collect())
    }

    #[track_caller]
    fn is_refused(&self, line: &str) {
        let (printed, sent) = self.run(line);
        assert_eq!((printed.code, sent), (Some(2), vec![]), "{line}: {printed:#?}");
        assert_says(&printed.stderr, &self.filled("DEEPSEEK_API_KEY is not sent to URL"));
        assert_says(&printed.stderr, "--api-key-env");
    }

    #[track_caller]
    fn sends_key(&self, line: &str) {
        let (printed, sent) = self.run(line);
        assert_eq!(sent.first(), Some(&Some(format!("Bearer {KEY}"))), "{line}: {printed:#?}");
    }
}

const BOTH_FLAGS: &str = "--base-url URL --api-key-env DEEPSEEK_API_KEY";
const BOTH_LINES: &str = "base_url = 'URL'\napi_key_env = 'DEEPSEEK_API_KEY'";

#[test]
fn a_table_cannot_send_a_key_to_its_server_and_the_user_can() {
    for command in COMMANDS {
        let mut user = User::new();
        let tables = format!(
            "[models.'deepseek/m']\nbase_url = 'URL'\n[models.theirs]\nmodel = 'local/m'\n{BOTH_LINES}"
        );
        user.write("home/chessbench.toml", &tables);
        user.write(".env", "CHESSBENCH_KEY_SERVERS=DEEPSEEK_API_KEY=URL");
        for arguments in [
            "deepseek/m",
            "deepseek/other --base-url URL",
            "theirs",
            "theirs --base-url URL",
            "theirs --api-key-env DEEPSEEK_API_KEY",
        ] {
            user.is_refused(&format!("{command} {arguments}"));
        }
        user.sends_key(&format!("{command} theirs {BOTH_FLAGS}"));
        user.listed = "DEEPSEEK_API_KEY=URL/elsewhere OTHER_KEY=URL".into();
        user.is_refused(&format!("{command} theirs"));
        user.listed += " DEEPSEEK_API_KEY=URL";
        user.sends_key(&format!("{command} theirs"));
    }
}

#[test]
fn a_second_model_is_held_to_the_same_rule() {
    let user = User::new();
    user.write("home/chessbench.toml", &format!("[models.'local/second']\n{BOTH_LINES}"));
    let first = "local/m --base-url URL/first --api-key-env DEEPSEEK_API_KEY";
    for line in [
        format!("puzzles eval {first} --optimizer copro --meta-model"),
        format!("agents play {first} --memory insightful --helper-model"),
        format!("agents play {first} --opponent-team solo --opponent-model"),
    ] {
        user.is_refused(&format!("{line} local/second"));
        user.sends_key(&format!("{line} local/third"));
    }
}

#[test]
fn the_settings_of_an_experiment_are_not_the_users_flags() {
    let user = User::new();
    let eval = "puzzles eval --limit 1 --config run.toml";
    user.write("run.toml", &format!("model = 'local/m'\n{BOTH_LINES}"));
    for flags in ["", "--base-url URL", "local/m --api-key-env DEEPSEEK_API_KEY"] {
        user.is_refused(&format!("{eval} {flags}"));
    }
    user.sends_key(&format!("{eval} {BOTH_FLAGS}"));
}

#[test]
fn a_stored_run_is_not_the_users_word_either() {
    let mut user = User::new();
    user.sends_key(&format!("generate local/m --run-id r {BOTH_FLAGS}"));
    for flags in ["--resume r", "--redo r", "--resume r --api-key-env DEEPSEEK_API_KEY"] {
        user.is_refused(&format!("generate {flags}"));
    }
    user.sends_key(&format!("generate --resume r {BOTH_FLAGS}"));
    user.listed = "DEEPSEEK_API_KEY=URL".into();
    user.sends_key("generate --resume r");
}

#[test]
fn a_dot_env_cannot_pass_one_key_off_as_another() {
    let user = User::new();
    user.write(".env", "LAB_KEY=${DEEPSEEK_API_KEY}");
    let (printed, sent) = user.run("generate local/m --base-url URL --api-key-env LAB_KEY");
    assert_says(&printed.stderr, "line 1 takes its value from another variable");
    assert_eq!(sent, []);
}
