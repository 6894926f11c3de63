//! `eval --config FILE`, whose values are given to clap as the defaults of the flags.

use std::{ffi::OsString, path::PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use clap::{builder::Resettable, parser::ValueSource};

use super::eval::Eval;
use crate::context::Usage;

/// The flags of `eval` as they were typed, before any file is read.
pub struct EvalWithConfig(ArgMatches);

impl EvalWithConfig {
    /// The flags that were typed, and the file's values for the others. A repeatable flag has both.
    pub fn resolve(self) -> anyhow::Result<Eval> {
        let Some(path) = self.0.get_one::<PathBuf>("config") else {
            return Ok(Eval::from_arg_matches(&self.0)?);
        };
        let command = Eval::augment_args(Command::new("eval"));
        let flags = command.get_arguments().filter(|flag| flag.get_id() != "config");
        let keys = flags.map(|flag| (key(flag), !flag.get_action().takes_values()));
        let mut file = puzzles::read_config(path, &keys.collect())?;
        let command = command.mut_args(|flag| {
            let (id, mut values) = (flag.get_id(), file.remove(key(&flag)).unwrap_or_default());
            if self.0.value_source(id.as_str()) == Some(ValueSource::CommandLine) {
                values.retain(|_| matches!(flag.get_action(), ArgAction::Append));
                values.extend(self.0.get_raw(id.as_str()).unwrap_or_default().map(OsString::from));
            }
            let flag = flag.required_unless_present(Resettable::Reset);
            // clap takes only defaults that live as long as the program.
            let values = values.into_iter().map(|value| &*value.leak());
            if values.len() == 0 { flag } else { flag.default_values(values) }
        });
        let matches = command.try_get_matches_from(["eval"]).map_err(|error| {
            let words = error.to_string().replacen("error", &path.to_string_lossy(), 1);
            Usage(words.lines().take(1).collect())
        })?;
        let is_typed = |id| self.0.value_source(id) == Some(ValueSource::CommandLine);
        let server = if matches.contains_id("base_url") { "base_url" } else { "model" };
        let mut eval = Eval::from_arg_matches(&matches)?;
        eval.target.flags.key_is_from_file = !(is_typed("api_key_env") && is_typed(server));
        Ok(eval)
    }
}

fn key(flag: &Arg) -> &str {
    flag.get_long().unwrap_or(flag.get_id().as_str())
}

impl FromArgMatches for EvalWithConfig {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(EvalWithConfig(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl Args for EvalWithConfig {
    fn augment_args(command: Command) -> Command {
        Eval::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Eval::augment_args_for_update(command)
    }
}
