//! The templates, and the one gate that all text passes on its way into them.

use minijinja::{Environment, Value, escape_formatter};

use crate::{markdown, private::Paths, slug::slug};

/// Nothing is loaded from elsewhere, and nothing inline is run.
pub(crate) const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'";

macro_rules! embedded {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

const TEMPLATES: &[(&str, &str)] = embedded![
    "agents.html",
    "base.html",
    "board.html",
    "card.html",
    "engine.html",
    "error.html",
    "forfeits.html",
    "game.html",
    "games.html",
    "method.html",
    "parts.html",
    "pieces.html",
    "puzzle_run.html",
    "puzzles.html",
    "run.html",
    "runs.html",
    "series.html",
    "series_game.html",
    "standings.html",
    "tracks.html"
];

/// Every string loses its control characters and this machine's paths, and is then escaped as HTML.
pub(crate) fn environment(paths: Paths) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_loader(|name| {
        Ok(TEMPLATES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text))
    });
    let hidden = paths.clone();
    // An entity can spell a control character, so the text is cleaned after it is parsed.
    environment.add_filter("markdown", move |text: &str| {
        Value::from_safe_string(report::clean(&markdown::to_html(&hidden.hide(text))))
    });
    environment.set_formatter(move |out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            escape_formatter(out, state, &Value::from(report::clean(&paths.hide(text))))
        }
        _ => escape_formatter(out, state, value),
    });
    environment.add_filter("slug", slug);
    environment.add_filter("percent", |share: f64| format!("{:.1}%", 100.0 * share));
    environment.add_filter("fixed", |value: f64, decimals: usize| format!("{value:.decimals$}"));
    environment.add_filter("counted", report::count);
    environment.add_filter("dollars", report::figures::dollars);
    environment.add_global("policy", POLICY);
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    environment
}
