//! API keys: from the environment, else `.env` in the working directory, else `.env` in the home.
//!
//! A key is looked up when it is needed and never put into our own environment, and no error quotes
//! a line of the file.

use std::{
    env,
    io::ErrorKind::{IsADirectory, NotFound},
    path::Path,
};

use crate::error::Error;

/// The value of `variable`. An empty one counts as absent.
pub(crate) fn find(home: &Path, variable: &str) -> Result<Option<String>, Error> {
    if let Some(value) = env::var(variable).ok().and_then(nonempty) {
        return Ok(Some(value));
    }
    for path in [".env".into(), home.join(".env")] {
        let found = match store::read_text(&path, 1) {
            Ok(text) => in_text(&text, variable),
            // A Python project often has a virtual environment in a folder of this name.
            Err(error) if matches!(error.kind(), NotFound | IsADirectory) => Ok(None),
            Err(error) => Err(error.to_string()),
        };
        let unreadable = |problem| Error::KeyFile { variable: variable.to_owned(), path, problem };
        if let Some(value) = found.map_err(unreadable)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn nonempty(value: String) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The last value given to `variable`, as in a shell.
///
/// dotenvy is given one line at a time, so that a stray quote in another program's setting cannot
/// swallow the lines after it. Its errors are dropped, because they quote the line.
fn in_text(text: &str, variable: &str) -> Result<Option<String>, String> {
    let mut found = None;
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let before_equals = line.split('=').next().unwrap_or_default();
        match parse(line) {
            Some(Ok((name, value))) if name == variable && is_literal(line, &value) => {
                found = nonempty(value);
            }
            Some(Ok((name, _))) if name == variable => {
                return Err(format!(
                    "line {number} takes its value from another variable, which a file may not do; \
                     write the key itself, in single quotes if it holds a $"
                ));
            }
            Some(Err(_)) if before_equals.split([' ', '\t', ':']).any(|word| word == variable) => {
                return Err(format!(
                    "line {number} must have the form {variable}=value, quoted if it has spaces"
                ));
            }
            _ => {}
        }
    }
    Ok(found)
}

fn parse(line: &str) -> Option<dotenvy::Result<(String, String)>> {
    dotenvy::from_read_iter(line.trim().as_bytes()).next()
}

/// Whether `value` is what the line spells out. dotenvy expands `$NAME` from the environment, with
/// which someone else's file could put one provider's key into another's variable.
fn is_literal(line: &str, value: &str) -> bool {
    let without_dollars = |text: &str| text.replace("\\$", "$").replace('$', "%");
    let spelt = parse(&without_dollars(line)).and_then(Result::ok);
    spelt.is_some_and(|(_, spelt)| spelt == without_dollars(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks for the variable in a home whose `.env` holds `bytes`.
    fn in_file(bytes: impl AsRef<[u8]>) -> Option<String> {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(".env"), bytes).unwrap();
        find(home.path(), "KEY").unwrap()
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
            "KEY=sk-1\nKEY_2: x\nOTHER=see KEY above",
        ] {
            assert_eq!(in_file(text).as_deref(), Some("sk-1"), "{text:?}");
        }
        let powershell = "\u{feff}KEY=sk-1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [powershell, b"# cl\xe9\nKEY=sk-1".to_vec()] {
            assert_eq!(in_file(bytes).as_deref(), Some("sk-1"));
        }
        assert_eq!(in_text("KEY=\nMY_KEY=x", "KEY").unwrap(), None);
    }

    #[test]
    fn a_value_is_never_taken_from_another_variable() {
        for value in ["$PATH", "${PATH}", "\"${PATH}\"", "'a'$PATH", "\\\\$PATH", "sk-$UNSET"] {
            let error = in_text(&format!("KEY={value}"), "KEY").unwrap_err();
            assert!(error.contains("from another variable"), "{value}: {error}");
        }
        for value in ["'a$PATH'", "a\\$PATH", "\"a\\$PATH\" # costs $5"] {
            assert_eq!(in_text(&format!("KEY={value}"), "KEY").unwrap().unwrap(), "a$PATH");
        }
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for text in
            ["\nKEY: sk-1", "\nKEY=\"sk-1", "\nKEY sk-1", "\nset KEY=sk-1", "\n$env:KEY=sk-1"]
        {
            let error = in_text(text, "KEY").unwrap_err();
            assert_eq!(error, "line 2 must have the form KEY=value, quoted if it has spaces");
        }
    }
}
