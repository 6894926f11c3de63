//! `chessbench.toml` in the home: models, prices and defaults.

use std::{
    collections::BTreeMap,
    io::ErrorKind::{NotADirectory, NotFound},
    path::{Path, PathBuf},
};

use llm::{Effort, Price, Settings};
use serde::Deserialize;
use toml::Spanned;

use crate::{
    error::Error,
    options::{CostLimit, ModelOptions},
    recording::BundledRecording,
};

const FILE: &str = "chessbench.toml";

/// The user's settings. A home without the file has none.
#[derive(Debug, Default)]
pub struct Config {
    /// Engine sources that every run is compared with.
    pub compare_with: Vec<PathBuf>,
    pub home: PathBuf,
    pub(crate) bundled: &'static [BundledRecording],
    /// What holds for every model, unless its table or the caller says otherwise.
    pub(crate) defaults: ModelOptions,
    models: BTreeMap<String, ModelOptions>,
    prices: BTreeMap<String, Price>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    defaults: Defaults,
    models: BTreeMap<Spanned<String>, ModelOptions>,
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
    pub fn path(home: &Path) -> PathBuf {
        home.join(FILE)
    }

    /// The file in the working directory, if there is one there and none in the home. It is not
    /// read, which the user may not expect.
    pub fn misplaced(home: &Path) -> Option<PathBuf> {
        Some(Config::path(Path::new(".")))
            .filter(|here| here.exists() && !Config::path(home).exists())
    }

    /// Reads the settings of a home. The `bundled` recordings are known as models beside its own.
    pub fn load(home: &Path, bundled: &'static [BundledRecording]) -> Result<Config, Error> {
        let path = Config::path(home);
        let config = match store::read_text(&path, 1) {
            Ok(text) => Config::parse(&text, home),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Config::default()),
            Err(error) => Err(error.to_string()),
        };
        let config = config.map_err(|problem| Error::Config { path, problem })?;
        Ok(Config { home: home.to_owned(), bundled, ..config })
    }

    /// The table for `name`, which is a short name or `provider/model`.
    pub(crate) fn model(&self, name: &str) -> Option<&ModelOptions> {
        self.models.get(&key(name))
    }

    /// The names of the tables and of the bundled recordings.
    pub(crate) fn known_names(&self) -> impl Iterator<Item = &str> {
        self.models.keys().map(String::as_str).chain(self.bundled.iter().map(|(name, ..)| *name))
    }

    pub(crate) fn price(&self, model: &Settings) -> Option<Price> {
        self.prices.get(&key(&model.name())).cloned()
    }

    fn parse(text: &str, home: &Path) -> Result<Config, String> {
        // A byte that was not understood would change a name or a path, so it is refused.
        if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER) {
            let line = line_at(text, offset);
            return Err(format!("line {line} is not UTF-8; save the file as UTF-8"));
        }
        // The line itself is never quoted, since it may be a key in the wrong file.
        let at = |offset, problem: &str| format!("line {}: {problem}", line_at(text, offset));
        let file: File = toml::from_str(text).map_err(|error| {
            at(error.span().map_or(0, |span| span.start), &in_plain_words(error.message()))
        })?;
        let Defaults { effort, temperature, max_output_tokens, max_cost, compare_with } =
            file.defaults;
        let mut config = Config {
            defaults: ModelOptions {
                effort,
                temperature,
                max_output_tokens,
                max_cost,
                ..ModelOptions::default()
            },
            compare_with: compare_with.iter().map(|path| located(path, home)).collect(),
            ..Config::default()
        };
        config.defaults.check_as_table().map_err(|problem| format!("[defaults]: {problem}"))?;
        for (name, mut table) in file.models {
            table.recording = table.recording.map(|path| located(&path, home));
            let added = config.add_model(name.get_ref(), table);
            added.map_err(|problem| at(name.span().start, &problem))?;
        }
        for (name, price) in file.prices {
            let added = config.add_price(name.get_ref(), price);
            added.map_err(|problem| at(name.span().start, problem))?;
        }
        Ok(config)
    }

    fn add_model(&mut self, name: &str, table: ModelOptions) -> Result<(), String> {
        if table.model_name(name).parse::<Settings>().is_err() {
            return Err("this table needs a line such as model = \"provider/model\"".into());
        }
        table.check_as_table()?;
        let earlier = self.models.insert(key(name), table);
        earlier.map_or(Ok(()), |_| Err("this model has two tables".into()))
    }

    fn add_price(&mut self, name: &str, price: Price) -> Result<(), &'static str> {
        let base = [Some(price.input), Some(price.output), price.cached, price.cache_write];
        let tiers = price
            .tiers
            .iter()
            .map(|it| [Some(it.input), Some(it.output), it.cached, it.cache_write]);
        let figures: Vec<_> = tiers.flatten().chain(base).collect();
        let starts: std::collections::BTreeSet<_> = price.tiers.iter().map(|it| it.above).collect();
        if name.parse::<Settings>().is_err() {
            Err("a price belongs to a model's full name, as in [prices.\"provider/model\"]")
        } else if figures.into_iter().flatten().any(|figure| !figure.is_finite() || figure < 0.0) {
            Err("a price is in dollars per million tokens, 0 or above")
        } else if starts.len() < price.tiers.len() {
            Err("two tiers of this price have the same `above`")
        } else {
            let earlier = self.prices.insert(key(name), price);
            earlier.map_or(Ok(()), |_| Err("this model has two prices"))
        }
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The parser's message, without the names of Rust's types and with advice on common mistakes.
fn in_plain_words(message: &str) -> String {
    let unknown_field = message.strip_prefix("unknown field `").unwrap_or_default();
    let advice = if unknown_field.starts_with("api_key`") {
        "; a key belongs in the environment or in .env"
    } else if message.contains("unquoted key") || unknown_field.starts_with(char::is_numeric) {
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

    fn parse(text: &str) -> Result<Config, String> {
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
            (vec![b'\n'; (1 << 20) + 1], "larger than 1 MiB"),
        ] {
            std::fs::write(Config::path(home.path()), bytes).unwrap();
            let error = Config::load(home.path(), &[]).unwrap_err().to_string();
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
            let error = parse(&EXAMPLE.replace(right, wrong)).unwrap_err();
            assert!(error.contains(words) && !error.contains("secret"), "{wrong}: {error}");
        }
    }
}
