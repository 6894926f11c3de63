//! A TOML file that stands for flags.

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Context as _, anyhow, bail};
use toml::Value;

const MAX_BYTES: u64 = 1 << 20;
/// The flags whose values are files, which lie relative to the file that names them.
const PATHS: [&str; 2] = ["test", "train"];

/// The file's keys as arguments. The table `[set]` becomes `--set`.
pub fn arguments(path: &Path) -> anyhow::Result<Vec<OsString>> {
    let read = || {
        anyhow::ensure!(fs::metadata(path)?.len() <= MAX_BYTES, "it is larger than 1 MiB");
        let text = encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned();
        let table: toml::Table = toml::from_str(&text).map_err(|error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            anyhow!("line {line}: {}", error.message())
        })?;
        let mut arguments = Vec::new();
        for (key, value) in &table {
            let flag = key.to_lowercase().replace('_', "-");
            match value {
                Value::Table(settings) if flag == "set" => {
                    arguments.extend(
                        settings
                            .iter()
                            .map(|(name, value)| format!("--set={name}={}", plain(value)).into()),
                    );
                }
                Value::Table(_) => {
                    bail!("[{key}] is no table of ours; an optimizer's settings go under [set]")
                }
                Value::Boolean(is_on) => {
                    arguments.extend(is_on.then(|| format!("--{flag}").into()))
                }
                _ if flag == "model" => {
                    arguments.push(format!("--default-model={}", plain(value)).into())
                }
                _ if PATHS.contains(&&*flag) => arguments
                    .extend([format!("--{flag}").into(), path.with_file_name(plain(value)).into()]),
                _ => arguments.push(format!("--{flag}={}", plain(value)).into()),
            }
        }
        Ok(arguments)
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Array(values) => values.iter().map(plain).collect::<Vec<_>>().join(","),
        _ => String::new(),
    }
}
