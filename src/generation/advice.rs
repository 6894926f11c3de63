//! Errors about runs, in terms of flags.

use anyhow::anyhow;
use entries::{Error, Setting};

use crate::{context::Usage, model};

/// Adds what to do about an error, and marks it if it is wrong usage.
pub fn explain(error: Error) -> anyhow::Error {
    let flag = |setting: Setting| match setting {
        Setting::Model | Setting::Brief => setting.to_string(),
        _ => format!("--{setting}"),
    };
    let usage = match error {
        Error::Model(error) => return model::explain(error),
        Error::NotRedoable { is_over: true, .. } => {
            return anyhow!("{error}; `chessbench generate MODEL` adds a sample");
        }
        Error::NotRedoable { ref run, .. } => {
            return anyhow!("{error}; carry on with: chessbench generate --resume '{run}'");
        }
        Error::SettingChanged { run, setting } => format!(
            "run `{run}` was started with another {}, and keeps its own; \
             leave that out, or start a new run",
            flag(setting)
        ),
        Error::IdTaken { run, setting } => format!(
            "run `{run}` exists, and was started with another {}; choose another --run-id",
            flag(setting)
        ),
        Error::BadId(problem) => problem.about("--run-id"),
        Error::SeveralNames { .. } => format!("{error}; say which with --name, or give a new one"),
        Error::BadReason(_) => format!("--why: {error}"),
        Error::NameOfEntrant { .. } => format!("{error}; choose another with --name"),
        Error::NameOfEngine(_) => format!("{error}; choose another name with --name"),
        Error::SparringOnWasm => format!("{error}; leave out --backend wasm or --edition sparring"),
        Error::MixedBackends => format!("{error}; choose one with --backend"),
        _ => return error.into(),
    };
    Usage(usage).into()
}
