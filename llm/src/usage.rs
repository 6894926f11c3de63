//! Tokens and money.

use std::ops::Add;

use records::run::PriceTier;
use serde::{Deserialize, Serialize};

use crate::Settings;

/// Tokens, counted the same way for every vendor.
///
/// `input` and `output` are the two totals, and the other three are parts of them. A part that a
/// vendor does not report is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The whole prompt, `cached` and `cache_write` included.
    pub input: u64,
    /// The part of `input` that was read from the vendor's cache.
    pub cached: u64,
    /// The part of `input` that was written to the vendor's cache.
    pub cache_write: u64,
    /// The part of `output` that was spent on reasoning.
    pub reasoning: u64,
    /// All that was generated, `reasoning` included.
    pub output: u64,
}

impl Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            reasoning: self.reasoning.saturating_add(other.reasoning),
            output: self.output.saturating_add(other.output),
        }
    }
}

/// What one request used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

impl Bill {
    /// Gives it a cost, unless it has one or its tokens are unknown.
    pub fn apply_price(&mut self, price: &Price) {
        self.cost_usd = price.of_bills(&[*self]);
    }

    /// The `parts` that this is the sum of, or this alone if there are none.
    pub(crate) fn or_parts(self, parts: &[Bill]) -> Vec<Bill> {
        if parts.is_empty() { vec![self] } else { parts.to_vec() }
    }
}

/// A model's prices, in dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Input that was neither read from the cache nor written to it.
    pub input: f64,
    /// Output, reasoning included.
    pub output: f64,
    /// Input read from the cache. Without it, `input` is charged.
    pub cached: Option<f64>,
    /// Input written to the cache. Without it, `input` is charged, but see
    /// [`for_model`](Price::for_model).
    pub cache_write: Option<f64>,
    /// Other prices for requests with long prompts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<PriceTier>,
}

impl Price {
    /// These prices as a [`Client`](crate::Client) applies them. Without a `cache_write`, the
    /// one-hour cache that Claude is asked for costs twice `input`. Any other server that reports
    /// writes charges a quarter more than `input`, as OpenAI does.
    pub fn for_model(mut self, settings: &Settings) -> Price {
        let factor = if settings.caches_for_an_hour() { 2.0 } else { 1.25 };
        self.cache_write.get_or_insert(factor * self.input);
        for tier in &mut self.tiers {
            tier.cache_write.get_or_insert(factor * tier.input);
        }
        self
    }

    /// What these requests cost, at these prices where the vendor gave no figure. It is unknown if
    /// the tokens of such a request are.
    pub(crate) fn of_bills(&self, bills: &[Bill]) -> Option<f64> {
        bills.iter().map(|bill| bill.cost_usd.or(bill.usage.map(|usage| self.of(&usage)))).sum()
    }

    /// What one request costs, in dollars. All of it is charged at the tier of its prompt.
    ///
    /// ```
    /// use chessbench_llm::{Price, Usage};
    ///
    /// let price = Price { input: 2.0, output: 8.0, cached: Some(0.5), ..Price::default() };
    /// let usage = Usage { input: 1_500_000, cached: 1_000_000, output: 250_000, ..Usage::default() };
    /// assert_eq!(price.of(&usage), 1.0 + 0.5 + 2.0);
    /// ```
    pub fn of(&self, usage: &Usage) -> f64 {
        self.of_requests(usage, 1)
    }

    /// What so many like `requests` cost, if `usage` is their sum.
    pub fn of_requests(&self, usage: &Usage, requests: u64) -> f64 {
        let Price { input, output, cached, cache_write, .. } = *self;
        let base = PriceTier { above: 0, input, output, cached, cache_write };
        let reached = self.tiers.iter().filter(|tier| usage.input / requests.max(1) > tier.above);
        let tier = reached.max_by_key(|tier| tier.above).unwrap_or(&base);
        let fresh = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_write);
        let millionths = fresh as f64 * tier.input
            + usage.cached as f64 * tier.cached.unwrap_or(tier.input)
            + usage.cache_write as f64 * tier.cache_write.unwrap_or(tier.input)
            + usage.output as f64 * tier.output;
        millionths / 1e6
    }
}

/// The sum of those figures that are known, if any is.
pub(crate) fn add_known<T: Add<Output = T>>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).reduce(Add::add)
}
