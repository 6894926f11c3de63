//! The flags that say how a model of the puzzle or the agent track is asked.

use anyhow::bail;
use llm::{Client, Effort, Protocol};

use crate::{
    config::Config,
    context::{Context, Usage},
    generation::{Choices, CostLimit, Request},
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// The name of this model with these parameters in reports
    #[arg(long)]
    name: Option<String>,
    /// The server, such as http://localhost:8080/v1
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "this is help text")]
    base_url: Option<String>,
    /// What the server speaks: chat-completions, messages, responses, gemini or, for puzzles, decisions
    #[arg(long)]
    protocol: Option<Protocol>,
    /// The variable that holds the key
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// How hard to think: none, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL")]
    effort: Option<Effort>,
    /// The sampling temperature
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// The cap on one reply
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u64>,
    /// Stop, resumably, once this many dollars are spent in all; `none` lifts a limit
    #[arg(long, value_name = "USD")]
    max_cost: Option<CostLimit>,
}

impl ModelFlags {
    /// The model that was `typed`, under these flags.
    pub fn request(&self, typed: &str, config: &Config) -> anyhow::Result<Request> {
        let ModelFlags {
            name,
            base_url,
            protocol,
            api_key_env,
            effort,
            temperature,
            max_output_tokens,
            max_cost,
        } = self.clone();
        let choices = Choices {
            name,
            base_url,
            protocol,
            api_key_env,
            effort,
            temperature,
            max_output_tokens,
            max_cost,
            ..Choices::default()
        };
        let request = Request::new(typed, &choices, config)?;
        if request.settings.is_replay() {
            bail!(Usage("a replay can only build an engine; name a real model".into()));
        }
        Ok(request)
    }

    /// A second model, which is reached as `first` is if it has the same provider. Its other settings
    /// come from its table in the config.
    pub fn companion(
        &self,
        typed: &str,
        first: &Request,
        config: &Config,
    ) -> anyhow::Result<Request> {
        let mut request = ModelFlags::default().request(typed, config)?;
        let (own, theirs) = (&mut request.settings, &first.settings);
        if own.provider == theirs.provider && own.base_url.is_none() {
            own.base_url.clone_from(&theirs.base_url);
            own.api_key_env = own.api_key_env.take().or_else(|| theirs.api_key_env.clone());
            own.protocol = own.protocol.or(theirs.protocol.filter(|it| *it != Protocol::Decisions));
        }
        Ok(request)
    }
}

/// A client with its key, whose cost is known if there is a limit on it.
pub fn client(
    context: &Context,
    request: &Request,
    max_cost: Option<f64>,
) -> anyhow::Result<Client> {
    let client = request.client(&context.home, None)?;
    request.check_price(&client, max_cost, &context.home)?;
    Ok(client)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_model_keeps_the_key_of_its_own_table() {
        let home = tempfile::tempdir().unwrap();
        let table = "[models.\"openai/own\"]\napi_key_env = \"OWN_KEY\"";
        std::fs::write(Config::path(home.path()), table).unwrap();
        let config = Config::load(home.path()).unwrap();
        let flags = ModelFlags { api_key_env: Some("FIRST_KEY".into()), ..ModelFlags::default() };
        let first = flags.request("openai/first", &config).unwrap();
        for (model, variable) in [("openai/own", "OWN_KEY"), ("openai/other", "FIRST_KEY")] {
            let second = flags.companion(model, &first, &config).unwrap();
            assert_eq!(second.settings.api_key_env.unwrap(), variable);
        }
    }
}
