//! Reading a TOML file of the options of an experiment.

use std::{collections::BTreeMap, ffi::OsString, path::Path};

use toml::Value;

use crate::Error;

/// The keys that the file may have, and whether each is a switch, which is `true` or `false`. Their
/// names are in lower case and with hyphens; the file may use underscores and any letter case.
pub type ConfigKeys<'a> = BTreeMap<&'a str, bool>;

/// The values of the file at `path` as text, by the name of their key. A list is joined with commas,
/// the table `set` gives a `NAME=VALUE` for each of its keys, and a switch that is off has no value.
pub fn read_config(
    path: &Path,
    keys: &ConfigKeys,
) -> Result<BTreeMap<String, Vec<OsString>>, Error> {
    let unreadable = |problem| Error::Invalid(format!("cannot use {}: {problem}", path.display()));
    let refuse = |problem| Error::ConfigKey { path: path.to_owned(), problem };
    let text = store::read_text(path, 1).map_err(|error| unreadable(error.to_string()))?;
    let table: toml::Table =
        toml::from_str(&text).map_err(|error| unreadable(locate(&error, &text)))?;
    let mut all = BTreeMap::new();
    for (key, value) in &table {
        let name = key.to_lowercase().replace('_', "-");
        let values = values(path, keys, &name, value)
            .map_err(|why| refuse(format!("`{key:.60}`: {why}")))?;
        if all.insert(name, values).is_some() {
            return Err(refuse(format!("`{key}` is given twice")));
        }
    }
    Ok(all)
}

fn locate(error: &toml::de::Error, text: &str) -> String {
    let (before, after) =
        text.split_at(text.floor_char_boundary(error.span().map_or(0, |span| span.start)));
    let (line, near) = (1 + before.matches('\n').count(), format!("{after:.12}"));
    // The text is quoted, so that a character which cannot be seen is spelt out.
    format!("line {line} is not TOML, at {near:?}: {}", error.message())
}

fn values(
    path: &Path,
    keys: &ConfigKeys,
    name: &str,
    value: &Value,
) -> Result<Vec<OsString>, String> {
    let Some(&is_switch) = keys.get(name) else {
        let advice = match store::nearest(name, keys.keys().copied()) {
            _ if value.is_table() => "an optimizer's settings go under [set]".to_owned(),
            Some(name) => format!("did you mean `{}`?", name.replace('-', "_")),
            None => "the file takes the flags of this command alone".to_owned(),
        };
        return Err(format!("there is no such key; {advice}"));
    };
    match (name, value) {
        ("set", Value::Table(settings)) => settings
            .iter()
            .map(|(name, value)| Ok(format!("{name}={}", plain(value)?).into()))
            .collect(),
        (_, Value::Boolean(is_on)) if is_switch => Ok(Vec::from_iter(is_on.then(|| "true".into()))),
        _ if is_switch => Err("write true or false, without quotes".into()),
        (_, Value::Boolean(_)) => Err("it takes a value, and not true or false".into()),
        // A path is relative to the file that names it. A prompt may also be the name of a run.
        ("test" | "train" | "prompt", Value::String(file))
            if name != "prompt" || path.with_file_name(file).is_file() =>
        {
            Ok(vec![path.with_file_name(file).into()])
        }
        _ => Ok(vec![plain(value)?.into()]),
    }
}

fn plain(value: &Value) -> Result<String, String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Array(values) => values.iter().map(plain).collect::<Result<Vec<_>, _>>()?.join(","),
        other => return Err(format!("a {} cannot stand here", other.type_str())),
    })
}
