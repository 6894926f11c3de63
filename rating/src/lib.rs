//! Maximum-likelihood Elo ratings with honest intervals. Pure maths: no names and no I/O.
//!
//! Players are numbered from 0. Tally games in [`Results`], [`fit`] them, and ask the [`Fit`].
//!
//! ```
//! use chessbench_rating::{Results, fit};
//!
//! let mut results = Results::new(3);
//! results.add_game(1, 0, 2, 55); // player 1 beats player 0 in 55 games
//! results.add_game(1, 0, 0, 45); // and loses 45
//! results.add_pair(2, 1, 2, 2, 6); // player 2 beats player 1 with both colours, six times
//! let fit = fit(&results, &[(0, 1300.0)]);
//!
//! assert!((fit.rating(1).elo.unwrap() - 1334.9).abs() < 0.1);
//!
//! // A perfect score has no best estimate, only a lower bound.
//! let sweeper = fit.rating(2);
//! assert_eq!((sweeper.elo, sweeper.high), (None, None));
//! assert!(sweeper.low.unwrap() > 1500.0);
//! ```
//!
//! [`Pentanomial`] and [`Sprt`] judge a match of two players, and [`Placement`] and
//! [`informative_pairings_where`] choose the games that are most worth playing. [`Effort`] says what a
//! player at fixed nodes counts as against a timed one.

mod anchors;
mod average;
mod compare;
mod controls;
mod cubic;
mod fit;
mod graph;
mod logistic;
mod model;
mod pairings;
mod pentanomial;
mod placement;
mod profile;
mod results;
mod samples;
mod scale;
mod spread;
mod sprt;

pub use anchors::{AnchorCheck, check_anchors};
pub use average::RunAverage;
pub use compare::RankRange;
pub use controls::{control_shares, control_weights, next_control};
pub use fit::{Fit, MAX_ELO, Options, Rating, Unrated, fit, fit_with};
pub use logistic::{Z95, expected_score};
pub use pairings::informative_pairings_where;
pub use pentanomial::Pentanomial;
pub use placement::Placement;
pub use results::{Pairing, Results};
pub use samples::{RankTest, Summary, Welch};
pub use scale::{
    CURVE_ERROR, Effort, SCALE_VERSION, SPEED_ERROR, STANDARD_SPEED, STOCKFISH_NODES_PER_MS,
    UNEQUAL_GAIN, stockfish_position,
};
pub use sprt::{Hypothesis, Sprt, SprtError};
