//! `chessbench.toml` in the home: models, prices and defaults.

use std::{
    collections::BTreeMap,
    fs,
    io::{
        self,
        ErrorKind::{NotADirectory, NotFound},
        Read,
    },
    path::{Path, PathBuf},
};

use anyhow::{Context as _, anyhow, bail, ensure};
use llm::{Effort, Price, Settings};
use serde::Deserialize;
use toml::Spanned;

use crate::{
    generation::{Choices, CostLimit},
    output,
};

const FILE: &str = "chessbench.toml";
const MAX_BYTES: u64 = 1 << 20;

/// The user's settings. A home without the file has none.
#[derive(Debug, Default)]
pub struct Config {
    /// What holds for every model, unless its table or a flag says otherwise.
    pub defaults: Choices,
    /// Engine sources that every run is compared with.
    pub compare_with: Vec<PathBuf>,
    models: BTreeMap<String, Choices>,
    prices: BTreeMap<String, Price>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    defaults: Defaults,
    models: BTreeMap<Spanned<String>, Choices>,
    prices: BTreeMap<Spanned<String>, Price>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Defaults {
    effort: Option<Effort>,
    temperature: Option<f64>,
    max_output_tokens: Option<u64>,
    max_cost: Option<CostLimit>,
    compare_with: Vec<PathBuf>,
}

impl Config {
    /// Where the file of this home belongs.
    pub fn path(home: &Path) -> PathBuf {
        home.join(FILE)
    }

    pub fn load(home: &Path) -> anyhow::Result<Config> {
        let path = Config::path(home);
        if !path.exists() && Path::new(FILE).exists() {
            let path = path.display();
            output::note(format_args!("warning: ./{FILE} is not read; its place is {path}"));
        }
        let read = || match read_settings(&path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Config::default()),
            bytes => Config::parse(&decode(&bytes?)?, home),
        };
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    /// The table for `name`, which is a short name or `provider/model`.
    pub fn model(&self, name: &str) -> Option<&Choices> {
        self.models.get(&key(name))
    }

    /// The names that have a table.
    pub fn model_names(&self) -> impl Iterator<Item = &str> {
        self.models.keys().map(String::as_str)
    }

    pub fn price(&self, model: &Settings) -> Option<Price> {
        self.prices.get(&key(&model.name())).copied()
    }

    fn parse(text: &str, home: &Path) -> anyhow::Result<Config> {
        // The line itself is never quoted, since it may be a key in the wrong file.
        let at = |offset, problem: &str| anyhow!("line {}: {problem}", line_at(text, offset));
        let file: File = toml::from_str(text).map_err(|error| {
            at(error.span().map_or(0, |span| span.start), &in_plain_words(error.message()))
        })?;
        let Defaults { effort, temperature, max_output_tokens, max_cost, compare_with } =
            file.defaults;
        let mut config = Config {
            defaults: Choices {
                effort,
                temperature,
                max_output_tokens,
                max_cost,
                ..Choices::default()
            },
            compare_with: compare_with.iter().map(|path| located(path, home)).collect(),
            ..Config::default()
        };
        config.defaults.check_as_table().map_err(|problem| anyhow!("[defaults]: {problem}"))?;
        for (name, mut table) in file.models {
            table.recording = table.recording.map(|path| located(&path, home));
            let added = config.add_model(name.get_ref(), table);
            added.map_err(|problem| at(name.span().start, &problem.to_string()))?;
        }
        for (name, price) in file.prices {
            let added = config.add_price(name.get_ref(), price);
            added.map_err(|problem| at(name.span().start, &problem.to_string()))?;
        }
        Ok(config)
    }

    fn add_model(&mut self, name: &str, table: Choices) -> anyhow::Result<()> {
        ensure!(
            table.model_name(name).parse::<Settings>().is_ok(),
            "this table needs a line such as model = \"provider/model\""
        );
        table.check_as_table()?;
        ensure!(self.models.insert(key(name), table).is_none(), "this model has two tables");
        Ok(())
    }

    fn add_price(&mut self, name: &str, price: Price) -> anyhow::Result<()> {
        let figures = [Some(price.input), Some(price.output), price.cached, price.cache_write];
        ensure!(
            name.parse::<Settings>().is_ok(),
            "a price belongs to a model's full name, as in [prices.\"provider/model\"]"
        );
        ensure!(
            figures.into_iter().flatten().all(|figure| figure.is_finite() && figure >= 0.0),
            "a price is in dollars per million tokens, 0 or above"
        );
        ensure!(self.prices.insert(key(name), price).is_none(), "this model has two prices");
        Ok(())
    }
}

/// The bytes of a file of settings, which may be a pipe.
pub fn read_settings(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(bytes)
}

/// A byte that is not understood would change a name or a path, so it is refused.
fn decode(bytes: &[u8]) -> anyhow::Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
        bail!("line {} is not UTF-8; save the file as UTF-8", line_at(&text, offset));
    }
    Ok(text.into_owned())
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The parser's message, without the names of Rust's types and with advice on common mistakes.
fn in_plain_words(message: &str) -> String {
    let advice = if message.starts_with("unknown field `api_key`") {
        "; a key belongs in the environment or in .env"
    } else if message.contains("unquoted key")
        || message
            .strip_prefix("unknown field `")
            .is_some_and(|name| name.starts_with(char::is_numeric))
    {
        "; a name with a slash or a dot needs quotes, as in [prices.\"provider/model\"]"
    } else {
        ""
    };
    let message = message
        .replace("expected f64", "expected a number without quotes")
        .replace("expected u64", "expected a whole number without quotes")
        .replace("expected u32", "expected a whole number without quotes")
        .replace("expected a sequence", "expected a list in [brackets]");
    message + advice
}

/// The one spelling of a name, whatever its letter case or the alias of its provider.
fn key(name: &str) -> String {
    name.parse().map_or(name.trim().to_owned(), |model: Settings| model.name()).to_lowercase()
}

/// A path in the file is relative to the home, or to the user's own folder if it begins with `~`.
fn located(path: &Path, home: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(user)) => user.join(rest),
        _ => home.join(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = "[defaults]\neffort = \"High\"\nmax_cost = 5\ncompare_with = [\"src\"]\n\
        [models.K2]\nmodel = \"moonshot/k2\"\ntemperature = 1\n\
        [prices.\"Moonshot/K2\"]\ninput = 1\noutput = 2.5\n";

    fn parse(text: &str) -> anyhow::Result<Config> {
        Config::parse(text, Path::new("/home"))
    }

    #[test]
    fn the_file_reads_the_same_however_it_was_saved() {
        for text in [EXAMPLE.to_owned(), format!("\u{feff}\n{EXAMPLE}").replace('\n', " \r\n")] {
            let config = parse(&text).unwrap();
            assert_eq!(config.defaults.effort, Some(Effort::High));
            assert_eq!(config.compare_with, [Path::new("/home/src")]);
            assert_eq!(config.model("k2").unwrap().temperature, Some(1.0));
            assert_eq!(config.price(&"kimi/k2".parse().unwrap()).unwrap().output, 2.5);
        }
    }

    #[test]
    fn a_file_in_another_encoding_or_of_absurd_size_is_refused() {
        let home = tempfile::tempdir().unwrap();
        for (bytes, words) in [
            (b"[models.\"a/b\"]\nname = \"Mod\xe8le\"".to_vec(), "line 2 is not UTF-8"),
            (vec![b'\n'; MAX_BYTES as usize + 1], "larger than 1 MiB"),
        ] {
            fs::write(Config::path(home.path()), bytes).unwrap();
            let error = format!("{:#}", Config::load(home.path()).unwrap_err());
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn a_limit_on_cost_is_written_as_it_is_for_the_flag() {
        for (text, dollars) in
            [("5", Some(5.0)), ("2.5", Some(2.5)), ("\"$2.50\"", Some(2.5)), ("\"None\"", None)]
        {
            let config = parse(&format!("[defaults]\nmax_cost = {text}")).unwrap();
            assert_eq!(config.defaults.max_cost.unwrap().dollars(), dollars, "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (right, wrong, words) in [
            ("effort", "efort", "line 2: unknown field `efort`"),
            ("High", "huge", "line 2: unknown effort"),
            ("= 5", "= -5", "line 3: "),
            ("[models.K2]", "[model.K2]", "line 5: unknown field `model`"),
            ("moonshot/k2", "k2", "line 5: this table needs"),
            ("temperature = 1", "api_key = \"sk-secret\"", "line 7: unknown field `api_key`"),
            ("temperature = 1", "name = \"a,b\"", "line 5: `name`: "),
            ("temperature = 1", "temperature = nan", "line 5: `temperature` must"),
            ("temperature = 1", "base_url = \"me:secret@host\"", "line 5: the base URL"),
            ("max_cost = 5", "max_output_tokens = 0", "[defaults]: `max_output_tokens` must"),
            ("Moonshot/K2", "K2", "line 8: a price belongs"),
            ("2.5", "-1", "line 8: a price is"),
            ("2.5", "2,5", "line 10: "),
            ("2.5", "\"2.5\"", "line 10: invalid type: string \"2.5\", expected a number without"),
            ("[\"src\"]", "\"src\"", "expected a list"),
            ("\"Moonshot/K2\"", "Moonshot/K2", "needs quotes"),
            ("temperature = 1", "api_key = \"sk-secret\"", "belongs in the environment"),
            ("models.K2", "models.k2.5", "needs quotes"),
            ("output = 2.5", "", "line 8: missing field `output`"),
            ("2.5\n", "2\n[prices.\"kimi/k2\"]\ninput = 1\noutput = 1", "two prices"),
        ] {
            let error = parse(&EXAMPLE.replace(right, wrong)).unwrap_err().to_string();
            assert!(error.contains(words) && !error.contains("secret"), "{wrong}: {error}");
        }
    }
}
