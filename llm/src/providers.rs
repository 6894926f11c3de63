//! The providers that are known by name.
//!
//! To add one, add an entry to `PROVIDERS`, a row to the table in `docs/providers.md` and a mock to
//! `tests/vendors/mock/`, which `tests/vendors/builds.rs` lists. A provider that speaks a [`Protocol`] as it is takes `Dialect::Standard`.
//! One that departs from it gets a `Dialect` of its own, on which that protocol's file in `wire/`
//! branches. A new protocol is a variant of [`Protocol`], and a file in `wire/` that implements `WireFormat`.

use crate::Protocol;

/// A provider that needs no `base_url`.
pub(crate) struct Provider {
    /// The part of a model's name before the slash.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub base_url: &'static str,
    pub protocol: Protocol,
    /// The variables that may hold its key; the first one that is set wins. Empty if it has none.
    pub key_variables: &'static [&'static str],
    pub reports_cost: bool,
    pub dialect: Dialect,
}

/// Whose peculiarities a request must respect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Anthropic,
    OpenAi,
    Google,
    Xai,
    DeepSeek,
    Kimi,
    OpenRouter,
    Ollama,
    Standard,
}

pub(crate) static PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        aliases: &[],
        base_url: "https://api.anthropic.com/v1",
        protocol: Protocol::Messages,
        key_variables: &["ANTHROPIC_API_KEY"],
        reports_cost: false,
        dialect: Dialect::Anthropic,
    },
    Provider {
        name: "openai",
        aliases: &[],
        base_url: "https://api.openai.com/v1",
        protocol: Protocol::Responses,
        key_variables: &["OPENAI_API_KEY"],
        reports_cost: false,
        dialect: Dialect::OpenAi,
    },
    Provider {
        name: "gemini",
        aliases: &["google"],
        base_url: "https://generativelanguage.googleapis.com/v1beta",
        protocol: Protocol::Gemini,
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        reports_cost: false,
        dialect: Dialect::Google,
    },
    // xAI's Chat Completions cannot carry encrypted reasoning from turn to turn.
    Provider {
        name: "xai",
        aliases: &[],
        base_url: "https://api.x.ai/v1",
        protocol: Protocol::Responses,
        key_variables: &["XAI_API_KEY"],
        reports_cost: true,
        dialect: Dialect::Xai,
    },
    Provider {
        name: "deepseek",
        aliases: &[],
        base_url: "https://api.deepseek.com",
        protocol: Protocol::ChatCompletions,
        key_variables: &["DEEPSEEK_API_KEY"],
        reports_cost: false,
        dialect: Dialect::DeepSeek,
    },
    Provider {
        name: "kimi",
        aliases: &["moonshot"],
        base_url: "https://api.moonshot.ai/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &["MOONSHOT_API_KEY", "KIMI_API_KEY"],
        reports_cost: false,
        dialect: Dialect::Kimi,
    },
    Provider {
        name: "openrouter",
        aliases: &[],
        base_url: "https://openrouter.ai/api/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &["OPENROUTER_API_KEY"],
        reports_cost: true,
        dialect: Dialect::OpenRouter,
    },
    Provider {
        name: "ollama",
        aliases: &[],
        base_url: "http://localhost:11434/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &[],
        reports_cost: false,
        dialect: Dialect::Ollama,
    },
];

pub(crate) fn find(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name == name || provider.aliases.contains(&name))
}
