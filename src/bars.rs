//! Progress bars. They are drawn on stderr, and only if that is a terminal and `NO_COLOR` is not set.

use std::{env, fmt};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// Where bars are drawn, which may be nowhere.
pub fn target() -> ProgressDrawTarget {
    match env::var_os("NO_COLOR") {
        Some(value) if !value.is_empty() => ProgressDrawTarget::hidden(),
        _ => ProgressDrawTarget::stderr(),
    }
}

/// A bar that counts `things`, such as `games`, up to a length that is given now or set later.
pub fn counting(things: &str, length: Option<u64>) -> ProgressBar {
    let template = format!("{{bar:24}} {{pos}}/{{len}} {things}{{left}}");
    ProgressBar::with_draw_target(length, target()).with_style(style(&template))
}

/// A spinner with a message.
pub fn spinner() -> ProgressBar {
    ProgressBar::with_draw_target(None, target()).with_style(ProgressStyle::default_spinner())
}

/// A style in which `{left}` tells the time left, once a finished step allows a guess.
pub fn style(template: &str) -> ProgressStyle {
    let left = |state: &ProgressState, out: &mut dyn fmt::Write| {
        if state.pos() > 0 {
            let _ = write!(out, ", about {:#} left", HumanDuration(state.eta()));
        }
    };
    ProgressStyle::with_template(template).expect("the template is valid").with_key("left", left)
}
