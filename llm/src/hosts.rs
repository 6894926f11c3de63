//! The hosts that serve a model through OpenRouter, and which of them a run is kept on.

use std::cmp::Reverse;

use serde_json::{Value, json};

/// Suffixes of a model's name with which the user has chosen how it is routed.
const ROUTES: [&str; 3] = [":nitro", ":floor", ":exacto"];
/// A context or a reply that is longer than this does not make one host better than another.
const AMPLE_CONTEXT: u64 = 1 << 18;
const AMPLE_REPLY: u64 = 64_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Host {
    /// What a request calls it, such as `deepinfra/fp8`.
    pub tag: String,
    /// What a reply calls it, such as `DeepInfra`. Several hosts may share a name.
    pub name: String,
    pub quantization: Option<String>,
    /// Its largest cap on output tokens.
    pub maximum: Option<u64>,
    pub has_tools: bool,
}

impl Host {
    /// The `provider` of a request that no other host may serve.
    pub fn preference(&self) -> Value {
        let mut preference = json!({"order": [self.tag], "allow_fallbacks": false});
        // A tag without a variant also matches every variant.
        if let Some(quantization) = &self.quantization {
            preference["quantizations"] = json!([quantization]);
        }
        preference
    }
}

/// The model's name without a suffix that only chooses a route.
pub(crate) fn without_route(model: &str) -> &str {
    ROUTES.iter().find_map(|route| model.strip_suffix(route)).unwrap_or(model)
}

/// The hosts in OpenRouter's list of a model's endpoints, first those that hold the model back least.
pub(crate) fn ranked(endpoints: &[Value]) -> Vec<Host> {
    let mut endpoints: Vec<_> = endpoints.iter().collect();
    endpoints.sort_by_key(|endpoint| Reverse(merit(endpoint)));
    let host = |endpoint: &Value| {
        let text = |key: &str| endpoint[key].as_str().map(str::to_owned);
        let mut parameters = endpoint["supported_parameters"].as_array().into_iter().flatten();
        Some(Host {
            tag: text("tag")?,
            name: text("provider_name")?,
            quantization: text("quantization").filter(|name| name != "unknown"),
            maximum: endpoint["max_completion_tokens"].as_u64(),
            has_tools: parameters.any(|name| name == "tools"),
        })
    };
    endpoints.into_iter().filter_map(host).collect()
}

fn merit(endpoint: &Value) -> impl Ord {
    let is_up = endpoint["status"].as_i64().unwrap_or(0) >= 0;
    let context = endpoint["context_length"].as_u64().unwrap_or(1);
    let reply = endpoint["max_completion_tokens"].as_u64().unwrap_or(context);
    // The digits in a name such as `bf16` are its bits. A host that gives none comes after 8 bits.
    let quantization = endpoint["quantization"].as_str().unwrap_or_default();
    let bits = quantization.trim_start_matches(char::is_alphabetic).parse().unwrap_or(7_u8).min(16);
    let price = endpoint["pricing"]["completion"].as_str().and_then(|it| it.parse::<f64>().ok());
    (
        is_up,
        endpoint["service_tier"].is_null(),
        context.clamp(1, AMPLE_CONTEXT).ilog2(),
        reply.min(AMPLE_REPLY),
        bits,
        Reverse(price.map_or(u64::MAX, |dollars| (dollars * 1e12) as u64)),
    )
}
