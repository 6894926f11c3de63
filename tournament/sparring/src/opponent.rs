//! The rung that a model means by a rating.

use std::path::Path;

use brief::SPARRING_CONTROLS;
use engines::Ladder;
use rating::Effort;
use referee::TimeUsed;

use crate::{Contender, Session};

/// The rung that is nearest to `wanted` on this core, and what it counts as there.
pub fn rung_near(
    session: &Session,
    (stockfish, id_name): (&Path, &str),
    wanted: f64,
    time_used: &TimeUsed,
) -> (Contender, f64) {
    let ms = SPARRING_CONTROLS[0].ms_per_move().expect("it is a timed control");
    let rungs = standings::playable_rungs(
        &Ladder::shipped(),
        id_name,
        Some(Effort::new(ms, session.speed)),
    );
    let (rung, rating) = (rungs.into_iter())
        .min_by(|a, b| (a.1 - wanted).abs().total_cmp(&(b.1 - wanted).abs()))
        .expect("the reference engine's rungs ship");
    let (engine, executable) = engines::homeless_rung(&rung, stockfish);
    (Contender { engine, launch: session.launch(executable, time_used) }, rating)
}
