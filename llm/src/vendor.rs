//! The providers that are known by name.

use crate::Protocol;

/// A provider that needs no `base_url`.
pub(crate) struct Provider {
    /// The part of a model's name before the slash.
    pub name: &'static str,
    /// Its server.
    pub base_url: &'static str,
    /// What it is spoken to in.
    pub protocol: Protocol,
    /// The variables that may hold its key; the first one that is set wins. Empty if it has none.
    pub key_variables: &'static [&'static str],
    /// Whether its replies say what they cost.
    pub reports_cost: bool,
    pub vendor: Vendor,
}

/// Whose peculiarities a request must respect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Anthropic,
    OpenAi,
    Google,
    Xai,
    DeepSeek,
    Kimi,
    OpenRouter,
    Ollama,
    Other,
}

static PROVIDERS: [Provider; 8] = [
    Provider {
        name: "anthropic",
        base_url: "https://api.anthropic.com/v1",
        protocol: Protocol::Messages,
        key_variables: &["ANTHROPIC_API_KEY"],
        reports_cost: false,
        vendor: Vendor::Anthropic,
    },
    Provider {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        protocol: Protocol::Responses,
        key_variables: &["OPENAI_API_KEY"],
        reports_cost: false,
        vendor: Vendor::OpenAi,
    },
    Provider {
        name: "gemini",
        base_url: "https://generativelanguage.googleapis.com/v1beta",
        protocol: Protocol::Gemini,
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        reports_cost: false,
        vendor: Vendor::Google,
    },
    // xAI's Chat Completions cannot carry encrypted reasoning from turn to turn.
    Provider {
        name: "xai",
        base_url: "https://api.x.ai/v1",
        protocol: Protocol::Responses,
        key_variables: &["XAI_API_KEY"],
        reports_cost: true,
        vendor: Vendor::Xai,
    },
    Provider {
        name: "deepseek",
        base_url: "https://api.deepseek.com",
        protocol: Protocol::ChatCompletions,
        key_variables: &["DEEPSEEK_API_KEY"],
        reports_cost: false,
        vendor: Vendor::DeepSeek,
    },
    Provider {
        name: "kimi",
        base_url: "https://api.moonshot.ai/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &["MOONSHOT_API_KEY", "KIMI_API_KEY"],
        reports_cost: false,
        vendor: Vendor::Kimi,
    },
    Provider {
        name: "openrouter",
        base_url: "https://openrouter.ai/api/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &["OPENROUTER_API_KEY"],
        reports_cost: true,
        vendor: Vendor::OpenRouter,
    },
    Provider {
        name: "ollama",
        base_url: "http://localhost:11434/v1",
        protocol: Protocol::ChatCompletions,
        key_variables: &[],
        reports_cost: false,
        vendor: Vendor::Ollama,
    },
];

/// The name of every known provider.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().map(|provider| provider.name)
}

pub(crate) fn find(name: &str) -> Option<&'static Provider> {
    let name = match name {
        "moonshot" => "kimi",
        "google" => "gemini",
        other => other,
    };
    PROVIDERS.iter().find(|provider| provider.name == name)
}
