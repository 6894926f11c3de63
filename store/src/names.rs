use crate::Error;

/// Checks that `name` can name an engine or a run: it must be safe as a folder's name, on a command
/// line and in a comma-separated list.
pub fn check_name(name: &str) -> Result<(), Error> {
    let reason = if name.is_empty() || name.len() > 200 {
        "it must be 1 to 200 bytes long"
    } else if !name.starts_with(char::is_alphanumeric) {
        "it must begin with a letter or a digit"
    } else if name.ends_with(' ') {
        "it must not end in a space"
    } else if !name.chars().all(|c| c.is_alphanumeric() || " -_.+@#:~()".contains(c)) {
        "it may hold only letters, digits, spaces and - _ . + @ # : ~ ( )"
    } else {
        return Ok(());
    };
    Err(Error::BadName { name: name.to_owned(), reason })
}

/// The name among `known` that `typed` most likely stands for, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = if name.contains(&typed) { 0.6 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&typed, &name).max(contained)
    };
    known
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
