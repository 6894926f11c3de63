//! The flags that say how a model is asked, in all three tracks.

use llm::{Effort, Protocol};
use models::{CostLimit, Error, ModelOptions};
use records::EngineName;

use crate::context::Usage;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// The name of this model with these parameters on the board and in reports. A new name makes a
    /// new entrant, as a new checkpoint behind the same address needs
    #[arg(long)]
    name: Option<EngineName>,
    /// The server, such as http://localhost:8080/v1
    // It stays text, since clap would quote a URL that it rejects, credentials and all.
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "this is help text")]
    base_url: Option<String>,
    /// What the server speaks: chat-completions, messages, responses, gemini or, for puzzles, decisions
    #[arg(long)]
    protocol: Option<Protocol>,
    /// The variable that holds the key. A server from --base-url is sent a key only with this flag
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// How hard to think: none, minimal, low, medium, high, xhigh or max; by default the model's recommended reasoning
    #[arg(long, value_name = "LEVEL")]
    effort: Option<Effort>,
    /// The sampling temperature
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// The cap on one reply; by default 128000, or the model's maximum if that is less
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u64>,
    /// Stop, resumably, once this many dollars are spent (on each run that writes an engine, else in
    /// all); `none` lifts a limit
    #[arg(long, value_name = "USD")]
    max_cost: Option<CostLimit>,
    /// Whether a file stood in for the user in naming the key's variable or its server.
    #[arg(skip)]
    pub key_is_from_file: bool,
}

impl ModelFlags {
    pub fn options(&self) -> ModelOptions {
        ModelOptions {
            name: self.name.clone(),
            base_url: self.base_url.clone(),
            protocol: self.protocol,
            api_key_env: self.api_key_env.clone(),
            effort: self.effort,
            temperature: self.temperature,
            max_output_tokens: self.max_output_tokens,
            max_cost: self.max_cost,
            are_typed: !self.key_is_from_file,
            ..ModelOptions::default()
        }
    }
}

/// Words an error in terms of flags, and marks it if it is wrong usage.
pub fn explain(error: Error) -> anyhow::Error {
    let message = match &error {
        Error::Name(problem) => problem.about("--name"),
        Error::KeyNotAllowed { .. } => format!(
            "{error}. If you trust that server with that key, pass both --base-url URL and \
             --api-key-env VARIABLE, or export {}=VARIABLE=URL",
            models::KEY_SERVERS
        ),
        Error::NoTurns => "--max-turns must be at least 1".to_owned(),
        Error::ReplayHasNoPrice(_) => format!("{error}; leave out --max-cost"),
        Error::NoPrice { model, remedy } => format!(
            "no price is known for {model}, so --max-cost or --max-total-cost cannot be kept; \
 {remedy}, or pass `none` for the limit"
        ),
        _ if error.is_usage() => error.to_string(),
        _ => return error.into(),
    };
    Usage(message).into()
}
