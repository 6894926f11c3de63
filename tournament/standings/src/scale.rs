//! The handicaps that put a pool's games on the one scale.
//!
//! Every player has one rating in the fit. The rungs and the anchors are yardsticks: their positions on
//! the ladder are known, game by game. What a position counts as depends on the opponent's effort, and
//! the difference from the yardstick's own rating is that game's handicap.

use brief::{MEGALODON, STOCKFISH, TIME_CONTROLS};
use engines::{Ladder, Link, Rung};
use foldhash::HashMap;
use rating::{Effort, STANDARD_SPEED, stockfish_position};
use records::{Backend, BySide, EngineRecord, Program, Side, Thinking, TimeControl};

use crate::ruler::Ruler;

/// How fast virtual time runs, as a share of the standard core. The upper anchor is given about this
/// share of its nodes there.
const VIRTUAL_SPEED: f64 = 0.5;

enum Yardstick {
    /// A rung, and its position.
    Rung(f64),
    /// The reference engine as the lower anchor, and its position at each standard control.
    StandIn([Option<f64>; 4]),
    /// The home's Stockfish, which stands where its nodes put it, and its version's lead.
    Stockfish(f64),
}

/// A yardstick in one game.
#[derive(Clone, Copy)]
struct Mark {
    position: f64,
    /// What it counts as with no handicap.
    rating: f64,
}

pub(crate) struct Scale {
    ruler: Ruler,
    yardsticks: HashMap<String, Yardstick>,
    /// The speed that is assumed for a game which records none.
    usual_speed: f64,
    standard: Effort,
}

impl Scale {
    pub fn new(ladder: &Ladder, engines: &[EngineRecord], backend: Backend) -> Scale {
        let (ruler, mut yardsticks) = (Ruler::new(ladder), HashMap::default());
        for rung in ladder.rungs() {
            let Some(known) = rung.among(engines) else { continue };
            let yardstick = match (rung.nodes, known.engine.program) {
                (Some(_), _) => ruler.position(rung, None).map(Yardstick::Rung),
                (None, Program::Reference(_)) => Some(Yardstick::StandIn(
                    TIME_CONTROLS.map(|control| ruler.position(rung, Some(control))),
                )),
                (None, _) => None,
            };
            yardsticks.extend(yardstick.map(|it| (known.engine.name.to_string(), it)));
        }
        if let Some(version) = engines.iter().find_map(engines::stockfish_version) {
            let yardstick = Yardstick::Stockfish(ruler.lead_of(&version));
            yardsticks.insert(STOCKFISH.name.to_owned(), yardstick);
        }
        let usual_speed = if backend.is_native() { 1.0 } else { VIRTUAL_SPEED };
        Scale { ruler, yardsticks, usual_speed, standard: standard_effort(None) }
    }

    /// The effort of each side that thought on a clock and is no yardstick.
    pub fn efforts(&self, names: BySide<&str>, thinking: &Thinking) -> BySide<Option<Effort>> {
        let speed = thinking.speed.map_or(self.usual_speed, |speed| speed as f64 / STANDARD_SPEED);
        BySide::from_fn(|side| {
            let us = thinking.time_us[side].filter(|_| !self.yardsticks.contains_key(names[side]));
            us.map(|us| Effort::new(us as f64 / 1000.0, speed))
        })
    }

    /// The Elo that White has in a game, beyond the difference of the players' ratings.
    pub fn handicap(&self, names: BySide<&str>, control: TimeControl, thinking: &Thinking) -> f64 {
        let marks = BySide::from_fn(|side| self.mark(names[side], control, thinking.nodes[side]));
        let against = |mark: Mark, side: Side| {
            let effort = self.efforts(names, thinking)[side].unwrap_or(self.standard);
            counts_as(mark.position, effort) - mark.rating
        };
        match (marks.white, marks.black) {
            (Some(white), Some(black)) => white.handicap_over(black),
            (Some(white), None) => against(white, Side::Black),
            (None, Some(black)) => -against(black, Side::White),
            (None, None) => 0.0,
        }
    }

    pub fn is_rung(&self, name: &str) -> bool {
        matches!(self.yardsticks.get(name), Some(Yardstick::Rung(_)))
    }

    /// What a rung counts as against an engine with this effort, or else with the standard one. It is
    /// `None` for anyone but a rung.
    pub fn rung_counts_as(&self, name: &str, effort: Option<Effort>) -> Option<f64> {
        let &Yardstick::Rung(position) = self.yardsticks.get(name)? else { return None };
        Some(counts_as(position, effort.unwrap_or(self.standard)))
    }

    /// The Elo that the upper rung of a link has there, beyond the difference of the rungs' ratings.
    pub fn link_handicap(&self, link: &Link) -> f64 {
        let mark = |rung: &Rung| {
            let position = self.ruler.position(rung, link.control)?;
            Some(rung.nodes.map_or(Mark::stand_in(position), |_| self.rung_mark(position)))
        };
        let marks = mark(&link.upper).zip(mark(&link.lower));
        marks.map_or(0.0, |(upper, lower)| upper.handicap_over(lower))
    }

    fn mark(&self, name: &str, control: TimeControl, nodes: Option<u64>) -> Option<Mark> {
        match *self.yardsticks.get(name)? {
            Yardstick::Rung(position) => Some(self.rung_mark(position)),
            Yardstick::StandIn(positions) => {
                positions[TIME_CONTROLS.iter().position(|&it| it == control)?].map(Mark::stand_in)
            }
            Yardstick::Stockfish(lead) => {
                let position = stockfish_position(nodes?.max(1000) as f64) + lead;
                Some(Mark { position, rating: STOCKFISH.elo })
            }
        }
    }

    fn rung_mark(&self, position: f64) -> Mark {
        Mark { position, rating: counts_as(position, self.standard) }
    }
}

impl Mark {
    fn stand_in(position: f64) -> Mark {
        Mark { position, rating: MEGALODON.elo }
    }

    /// Between two yardsticks, the positions alone say how the games should go.
    fn handicap_over(self, other: Mark) -> f64 {
        (self.position - other.position) - (self.rating - other.rating)
    }
}

fn counts_as(position: f64, effort: Effort) -> f64 {
    MEGALODON.elo + (STOCKFISH.elo - MEGALODON.elo) * effort.between_anchors(position)
}

/// The effort of an idle standard core at `control`, or else its mean over the standard controls.
pub(crate) fn standard_effort(control: Option<TimeControl>) -> Effort {
    let of = |control: TimeControl| control.ms_per_move().map(|ms| Effort::new(ms, 1.0));
    control.and_then(of).unwrap_or_else(|| {
        let sum: f64 = TIME_CONTROLS.into_iter().filter_map(of).map(|effort| effort.0).sum();
        Effort(sum / TIME_CONTROLS.len() as f64)
    })
}

/// The rungs that the reference engine and the Stockfish named `id_name` can play, the weakest first. Each
/// has what it counts as against an engine with this effort, or else with the standard one. A Stockfish that
/// the ladder lacks is taken to play as the scale's own does.
pub fn playable_rungs(ladder: &Ladder, id_name: &str, effort: Option<Effort>) -> Vec<(Rung, f64)> {
    let (ruler, family) = (Ruler::new(ladder), engines::family_name(id_name));
    let has_family = ladder.rungs().any(|rung| rung.engine == family);
    let is_stockfish =
        |rung: &Rung| if has_family { rung.engine == family } else { rung.is_of_scale() };
    let (effort, mut rated) = (effort.unwrap_or(standard_effort(None)), Vec::<(Rung, f64)>::new());
    for rung in ladder
        .rungs()
        .filter(|rung| rung.nodes.is_some() && (rung.is_of_reference() || is_stockfish(rung)))
    {
        if rated.iter().all(|(known, _)| known != rung) {
            rated
                .extend(ruler.position(rung, None).map(|at| (rung.clone(), counts_as(at, effort))));
        }
    }
    rated.sort_by(|a, b| a.1.total_cmp(&b.1));
    rated
}
