//! Which ratings the games can determine at all.
//!
//! Draw an arrow from each player to everyone it took points from. Players that reach each other
//! along arrows form a group, inside which the best fit is finite. Between groups every game went
//! one way, and the likelihood grows without end as they move apart.

use crate::results::Results;

#[derive(Clone, Debug)]
pub struct Graph {
    /// `reach[a][b]`: a chain of arrows leads from `a` to `b`.
    reach: Vec<Vec<bool>>,
    /// The lowest-numbered player of each player's group.
    group: Vec<usize>,
    /// The opponents of each player, whatever the results.
    links: Vec<Vec<usize>>,
}

impl Graph {
    /// The `anchors` share a group, since their distances are given.
    pub fn new(results: &Results, anchors: &[usize]) -> Graph {
        let players = results.players();
        let mut arrows = vec![Vec::new(); players];
        let mut links = vec![Vec::new(); players];
        let ties = anchors.windows(2).map(|two| (two[0], two[1], (1.0, 1.0)));
        let played = results.tallies().map(|(it, tally)| (it.first, it.second, tally.points()));
        for (a, b, points) in played.chain(ties) {
            for (from, to, points) in [(a, b, points.0), (b, a, points.1)] {
                links[from].push(to);
                if points > 0.0 {
                    arrows[from].push(to);
                }
            }
        }
        let reach: Vec<_> = (0..players).map(|player| reachable(&arrows, player)).collect();
        let first_mutual = |a: usize| (0..a).find(|&b| reach[a][b] && reach[b][a]).unwrap_or(a);
        let group = (0..players).map(first_mutual).collect();
        Graph { reach, group, links }
    }

    pub fn reaches(&self, a: usize, b: usize) -> bool {
        self.reach[a][b]
    }

    pub fn group(&self, player: usize) -> usize {
        self.group[player]
    }

    pub fn same_group(&self, a: usize, b: usize) -> bool {
        self.group[a] == self.group[b]
    }

    pub fn joined(&self, a: usize, b: usize) -> bool {
        reachable(&self.links, a)[b]
    }

    pub fn members(&self, of: usize) -> impl Iterator<Item = usize> {
        (0..self.group.len()).filter(move |&player| self.same_group(player, of))
    }
}

fn reachable(arrows: &[Vec<usize>], from: usize) -> Vec<bool> {
    let mut seen = vec![false; arrows.len()];
    seen[from] = true;
    let (mut stack, mut unseen) = (vec![from], arrows.len() - 1);
    while let Some(player) = stack.pop().filter(|_| unseen > 0) {
        for &next in &arrows[player] {
            if !std::mem::replace(&mut seen[next], true) {
                stack.push(next);
                unseen -= 1;
            }
        }
    }
    seen
}
