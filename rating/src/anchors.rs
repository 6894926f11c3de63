//! Whether the games agree with the pins.

use crate::{
    fit::{Options, Rating, fit_with, pins},
    results::Results,
};

/// Where the games and the other anchors would put one anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnchorCheck {
    pub player: usize,
    pub pinned: f64,
    /// Its rating without the pin. Unrated if no games join it to another anchor.
    pub freed: Rating,
}

impl AnchorCheck {
    /// Whether the pin lies outside the freed rating's 95% interval. Ratings between such pins
    /// depend on which pairings got the games.
    pub fn disagrees(&self) -> bool {
        self.freed.low.is_some_and(|low| self.pinned < low)
            || self.freed.high.is_some_and(|high| self.pinned > high)
    }
}

/// Frees each anchor in turn, in the order of their numbers. Empty with fewer than two anchors,
/// since one pin alone cannot be wrong.
pub fn check_anchors(
    results: &Results,
    anchors: &[(usize, f64)],
    options: Options,
) -> Vec<AnchorCheck> {
    let pins = pins(results.players(), anchors).into_iter().enumerate();
    let anchors: Vec<_> = pins.filter_map(|(player, pin)| Some((player, pin?))).collect();
    if anchors.len() < 2 {
        return Vec::new();
    }
    let check = |&(player, pinned): &(usize, f64)| {
        let others: Vec<_> = anchors.iter().copied().filter(|anchor| anchor.0 != player).collect();
        AnchorCheck { player, pinned, freed: fit_with(results, &others, options).rating(player) }
    };
    anchors.iter().map(check).collect()
}
