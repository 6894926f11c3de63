//! The one budget of turns and dollars, which the tool loop and both tracks keep to.

/// Limits on what may be asked of a model. The default has none.
///
/// A budget is checked before each request, so requests that are under way may go past the limit
/// on cost.
///
/// ```
/// use chessbench_llm::{Budget, Exhausted, Spent};
///
/// let budget = Budget { max_turns: Some(20), max_cost_usd: Some(5.0) };
/// assert_eq!(budget.check(Spent { turns: 19, cost_usd: Some(4.9) }), Ok(()));
/// assert_eq!(budget.check(Spent { turns: 20, cost_usd: Some(4.9) }), Err(Exhausted::Turns));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// How many replies the model may give. A failed request is not a reply.
    pub max_turns: Option<u32>,
    /// No request is begun once this many dollars are spent. It can be kept only with a client
    /// that [knows its cost](crate::Client::knows_cost).
    pub max_cost_usd: Option<f64>,
}

/// What has been used of a [`Budget`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spent {
    pub turns: u32,
    /// Their cost with that of failed attempts, or `None` if the cost of any is unknown.
    pub cost_usd: Option<f64>,
}

/// Why a [`Budget`] allows no further request.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Exhausted {
    #[error("every turn is used")]
    Turns,
    #[error("${spent:.4} is spent and the limit is ${limit}")]
    Cost { spent: f64, limit: f64 },
    #[error("the cost of a turn is unknown, so the limit cannot be kept")]
    UnknownCost,
}

impl Budget {
    /// Fails unless another request may begin after `spent`.
    pub fn check(&self, spent: Spent) -> Result<(), Exhausted> {
        if self.max_turns.is_some_and(|most| spent.turns >= most) {
            return Err(Exhausted::Turns);
        }
        match (self.max_cost_usd, spent.cost_usd) {
            (Some(_), None) => Err(Exhausted::UnknownCost),
            (Some(limit), Some(spent)) if spent >= limit => Err(Exhausted::Cost { spent, limit }),
            _ => Ok(()),
        }
    }
}
