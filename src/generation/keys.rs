//! API keys: from the environment, else `.env` in the working directory, else `.env` in the home.
//!
//! A key is looked up when it is needed and never put into our own environment, and no error quotes
//! a line of the file.

use std::{env, io, path::Path};

use anyhow::{Context as _, bail};

use crate::config;

/// The value of `variable`. An empty one counts as absent.
pub fn find(home: &Path, variable: &str) -> anyhow::Result<Option<String>> {
    if let Some(value) = env::var(variable).ok().and_then(nonempty) {
        return Ok(Some(value));
    }
    for path in [Path::new(".env"), &home.join(".env")] {
        let found = match config::read_settings(path) {
            Ok(bytes) => in_file(&bytes, variable),
            // A Python project often has a virtual environment of this name.
            Err(e) if matches!(e.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory) => {
                continue;
            }
            Err(error) => Err(error.into()),
        };
        let context = || format!("cannot read {variable} from {}", path.display());
        if let Some(value) = found.with_context(context)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn nonempty(value: String) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The last value given to `variable`, as in a shell. Only the lines that set it are parsed, so
/// another program's settings in the same file do no harm.
fn in_file(bytes: &[u8], variable: &str) -> anyhow::Result<Option<String>> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut found = None;
    for (number, line) in (1..).zip(lines.map(str::trim)) {
        let mut words = line.split(|c: char| c.is_whitespace() || c == '=' || c == ':');
        let name = words.find(|word| !matches!(*word, "" | "export" | "set" | "$env"));
        if name != Some(variable) {
            continue;
        }
        match dotenvy::from_read_iter(line.as_bytes()).next() {
            Some(Ok((_, value))) => found = nonempty(value),
            _ => {
                bail!("line {number} must have the form {variable}=value, quoted if it has spaces")
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_text(text: &str, variable: &str) -> anyhow::Result<Option<String>> {
        in_file(text.as_bytes(), variable)
    }

    #[test]
    fn a_key_is_found_however_the_file_was_typed() {
        for text in [
            "KEY=sk-1",
            "\u{feff}KEY=sk-1\r\n\r\n",
            "  export KEY = \"sk-1\"  # mine\nOTHER=x",
            "KEY=sk-1 \nOTHER=x \n",
            "# mine\rKEY=sk-1\r",
            "KEY=old\n# KEY=older\nKEY='sk-1'\nKEY_2=x",
            "GREETING=it's not parsed\nKEY=sk-1",
        ] {
            assert_eq!(in_text(text, "KEY").unwrap().as_deref(), Some("sk-1"), "{text:?}");
        }
        let powershell = "\u{feff}KEY=sk-1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [powershell, b"# cl\xe9\nKEY=sk-1".to_vec()] {
            assert_eq!(in_file(&bytes, "KEY").unwrap().as_deref(), Some("sk-1"));
        }
        assert_eq!(in_text("KEY=\nMY_KEY=x", "KEY").unwrap(), None);
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for text in
            ["\nKEY: sk-1", "\nKEY=\"sk-1", "\nKEY sk-1", "\nset KEY=sk-1", "\n$env:KEY=sk-1"]
        {
            let error = in_text(text, "KEY").unwrap_err();
            assert_eq!(
                format!("{error:#}"),
                "line 2 must have the form KEY=value, quoted if it has spaces"
            );
        }
    }
}
