//! A TOML file that stands for flags.

use std::{
    collections::HashSet,
    ffi::{OsStr, OsString},
    fs::File,
    io::Read,
    path::Path,
};

use anyhow::{Context as _, anyhow, bail, ensure};
use toml::Value;

use crate::context::Usage;

const MAX_BYTES: u64 = 1 << 20;

/// The file's keys as arguments of `command`. The table `[set]` becomes `--set`.
pub fn arguments(path: &Path, command: &clap::Command) -> anyhow::Result<Vec<OsString>> {
    let translate = || {
        let (mut arguments, mut seen) = (Vec::new(), HashSet::new());
        for (key, value) in &read(path)? {
            let flag = key.to_lowercase().replace('_', "-");
            ensure!(seen.insert(flag.clone()), Usage(format!("`{key}` is given twice")));
            arguments.extend(of_key(path, command, &flag, value).context(format!("`{key:.60}`"))?);
        }
        Ok(arguments)
    };
    translate().with_context(|| format!("cannot use {}", path.display()))
}

fn read(path: &Path) -> anyhow::Result<toml::Table> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than 1 MiB");
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    toml::from_str(&text).map_err(|error| {
        let (before, after) =
            text.split_at(text.floor_char_boundary(error.span().map_or(0, |span| span.start)));
        let (line, near) = (1 + before.matches('\n').count(), format!("{after:.12}"));
        // Quoted, so that a character which cannot be seen is spelt out.
        anyhow!("line {line} is not TOML, at {near:?}: {}", error.message())
    })
}

/// The arguments that one key of the file at `path` stands for.
fn of_key(
    path: &Path,
    command: &clap::Command,
    flag: &str,
    value: &Value,
) -> anyhow::Result<Vec<OsString>> {
    let known = command.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "config");
    let known: Vec<_> = known.map(|it| (it.get_long().unwrap_or("model"), it)).collect();
    let Some((_, argument)) = known.iter().find(|(name, _)| *name == flag) else {
        let advice = match store::nearest(flag, known.iter().map(|(name, _)| *name)) {
            _ if value.is_table() => "an optimizer's settings go under [set]".to_owned(),
            Some(name) => format!("did you mean `{}`?", name.replace('-', "_")),
            None => "the file takes the flags of this command alone".to_owned(),
        };
        bail!(Usage(format!("there is no such key; {advice}")));
    };
    let with = |flag: &str, value: &dyn AsRef<OsStr>| {
        OsString::from_iter([format!("--{flag}=").as_ref(), value.as_ref()])
    };
    Ok(match (flag, value) {
        ("set", Value::Table(settings)) => {
            let set = |(name, value)| anyhow::Ok(with("set", &format!("{name}={}", plain(value)?)));
            settings.iter().map(set).collect::<Result<_, _>>()?
        }
        _ if !argument.get_action().takes_values() => {
            let is_on =
                value.as_bool().ok_or(Usage("write true or false, without quotes".into()))?;
            Vec::from_iter(is_on.then(|| format!("--{flag}").into()))
        }
        (_, Value::Boolean(_)) => bail!(Usage("it takes a value, and not true or false".into())),
        ("model", _) => vec![with("default-model", &plain(value)?)],
        // A file lies relative to the one that names it. A prompt may also be a run's.
        ("test" | "train" | "prompt", Value::String(file))
            if flag != "prompt" || path.with_file_name(file).is_file() =>
        {
            vec![with(flag, &path.with_file_name(file))]
        }
        _ => vec![with(flag, &plain(value)?)],
    })
}

fn plain(value: &Value) -> anyhow::Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Array(values) => values.iter().map(plain).collect::<Result<Vec<_>, _>>()?.join(","),
        other => bail!(Usage(format!("a {} cannot stand here", other.type_str()))),
    })
}
