//! The ladder as a ruler: where each of its players stands, by the ladder's own games alone.

use engines::{Ladder, Rung};
use foldhash::HashMap;
use rating::{Results, stockfish_position};
use records::TimeControl;

/// The rung that positions are counted from.
const ORIGIN: &str = "stockfish-15.1@30";
/// A version of Stockfish is compared with the scale's by its rungs of at least this many nodes.
const COMPARED_FROM_NODES: u32 = 2000;

/// A rung's name, and the control if the rung has no node count of its own.
type Key = (String, Option<TimeControl>);

pub(crate) struct Ruler {
    positions: HashMap<Key, (Rung, f64)>,
}

impl Ruler {
    pub fn new(ladder: &Ladder) -> Ruler {
        let (mut results, mut players) = (Results::new(0), HashMap::default());
        for link in ladder.links() {
            let [upper, lower] = [&link.upper, &link.lower].map(|rung| {
                let player = players.entry(key(rung, link.control));
                player.or_insert_with(|| (rung, results.add_player())).1
            });
            link.kinds().for_each(|(w, b, pairs)| results.add_pair(upper, lower, w, b, pairs));
            // One imagined draw gives a position to a rung whose few games were all won or lost.
            results.add_game(upper, lower, 1, 1);
        }
        let origin = players[&(ORIGIN.to_owned(), None)].1;
        let fit = rating::fit(&results, &[(origin, 0.0)]);
        let placed =
            |(key, (rung, id)): (Key, (&Rung, _))| Some((key, (rung.clone(), fit.elo(id)?)));
        Ruler { positions: players.into_iter().filter_map(placed).collect() }
    }

    /// Where `rung` stands in a game at `control`, if links join it to the rest.
    pub fn position(&self, rung: &Rung, control: Option<TimeControl>) -> Option<f64> {
        self.positions.get(&key(rung, control)).map(|&(_, position)| position)
    }

    /// How far a version of Stockfish stands above the scale's own, at equal nodes.
    pub fn lead_of(&self, version: &str) -> f64 {
        let rungs = self.positions.values().filter(|(rung, _)| rung.engine == version);
        let leads = rungs.filter_map(|(rung, position)| {
            let nodes = rung.nodes.filter(|&nodes| nodes >= COMPARED_FROM_NODES)?;
            Some(position - stockfish_position(nodes.into()))
        });
        let leads: Vec<_> = leads.collect();
        leads.iter().sum::<f64>() / leads.len().max(1) as f64
    }
}

fn key(rung: &Rung, control: Option<TimeControl>) -> Key {
    (rung.to_string(), control.filter(|_| rung.nodes.is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_of_the_upper_anchor_runs_through_the_rungs_that_ship() {
        let (ladder, mut compared) = (Ladder::shipped(), 0);
        let ruler = Ruler::new(&ladder);
        for (rung, position) in ruler.positions.values().filter(|(rung, _)| rung.is_of_scale()) {
            let Some(nodes) = rung.nodes.filter(|&it| it >= COMPARED_FROM_NODES) else { continue };
            let miss = position - stockfish_position(nodes.into());
            assert!(miss.abs() < 25.0, "{rung} stands {miss} above the curve");
            compared += 1;
        }
        assert!(compared >= 6);
    }
}
