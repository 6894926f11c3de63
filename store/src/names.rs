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

/// What to say of an unknown name: the [`nearest`], or else that `chessbench COMMAND list` has them.
pub fn suggest(nearest: &Option<String>, command: &str) -> String {
    match nearest {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("`chessbench {command} list` shows them all"),
    }
}
