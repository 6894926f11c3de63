//! The engines of a home: adding, admitting and launching them, and the anchors and the rungs.
//!
//! [`add()`] takes in a user's engine. [`admit`] checks an engine whose program is already frozen, and
//! registers it. [`register_anchors`] and [`register_rungs`] give a home the engines that fix its scale.
//! [`Executables`] finds the file that runs a registered engine, and [`reserve_core`] keeps builds and
//! checks off the cores that games are using.

mod add;
mod admission;
mod anchors;
mod cores;
mod error;
mod executable;
mod ladder;
mod launch;
mod rungs;

pub use add::{Added, NewEngine, add, rebuild};
pub use admission::{admit, with_check};
pub use anchors::{
    analyst, anchor_named, find_stockfish, identify_stockfish, register_anchors, start_stockfish,
    stockfish,
};
pub use cores::{
    ReservedCore, best_cores, default_jobs, homeless_cores, is_every_core_taken, reserve_core,
    share_cores,
};
pub use error::{Error, NoStockfish, NotBuilt};
pub use executable::{Executable, Links, executable_from, has_makefile};
pub use ladder::{Ladder, Link, Rung};
pub use launch::{Executables, launch};
pub use rungs::{
    RungPair, chain_of_rungs, family_name, homeless_rung, register_rungs, rungs_across_versions,
    stockfish_version, unshipped_stockfish,
};
