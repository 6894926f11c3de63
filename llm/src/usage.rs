//! Tokens and money.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::providers::Dialect;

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

/// A model's prices, in dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
}

impl Price {
    /// These prices as a [`Client`](crate::Client) applies them. Without a `cache_write`, Anthropic
    /// charges twice `input`, the price of the one-hour cache that it is asked for.
    pub fn for_model(mut self, settings: &Settings) -> Price {
        if settings.dialect() == Dialect::Anthropic {
            self.cache_write.get_or_insert(2.0 * self.input);
        }
        self
    }

    /// What `usage` costs, in dollars.
    ///
    /// ```
    /// use chessbench_llm::{Price, Usage};
    ///
    /// let price = Price { input: 2.0, output: 8.0, cached: Some(0.5), cache_write: None };
    /// let usage = Usage { input: 1_500_000, cached: 1_000_000, output: 250_000, ..Usage::default() };
    /// assert_eq!(price.of(&usage), 1.0 + 0.5 + 2.0);
    /// ```
    pub fn of(&self, usage: &Usage) -> f64 {
        let fresh = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_write);
        let millionths = fresh as f64 * self.input
            + usage.cached as f64 * self.cached.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input)
            + usage.output as f64 * self.output;
        millionths / 1e6
    }
}

/// The sum of those figures that are known, if any is.
pub(crate) fn add_known<T: Add<Output = T>>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).reduce(Add::add)
}
