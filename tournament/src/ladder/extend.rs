//! Playing the ladder's games.

use std::{ops::ControlFlow, thread};

use records::{BySide, Engine, GameSpec, Machine, Opening, Side, TimeControl};
use referee::{EnginePlayer, Launch, Player};
use sandbox::Jail;
use store::{Lock, Store};

use super::{Ladder, Link, rungs::Family};
use crate::{Error, launch::Executables};

/// The pairs that a thread plays between two saves.
const BATCH_PAIRS: usize = 25;
/// How often a game may be void, as on a very busy machine, before play stops.
const MAX_VOIDS: u32 = 10;

/// Which links to play.
#[derive(Clone, Debug)]
pub struct LadderPlan {
    /// The node counts of the reference engine's rungs, which lie below the lower anchor.
    pub reference_nodes: Vec<u32>,
    /// The node counts of Stockfish's rungs, which lie above it.
    pub stockfish_nodes: Vec<u32>,
    /// The games of each link: at most two for each opening of the book.
    pub games: u32,
    /// How many games are played at once.
    pub jobs: usize,
    /// Whether to play even the links whose totals ship with the program.
    pub afresh: bool,
}

impl Default for LadderPlan {
    fn default() -> LadderPlan {
        LadderPlan {
            reference_nodes: vec![100, 120, 160, 300, 750, 2000],
            stockfish_nodes: vec![30, 400, 700, 1150, 2000, 4000, 8000],
            games: 2000,
            jobs: crate::default_jobs(),
            afresh: false,
        }
    }
}

/// Plays the games that the ladder lacks, and keeps their totals in the home. After each batch
/// `progress` is told how many games have been played and how many are wanted, and may stop play.
pub fn extend_ladder(
    store: &Store,
    jail: &Jail,
    plan: &LadderPlan,
    mut progress: impl FnMut(u64, u64) -> ControlFlow<()>,
) -> Result<(), Error> {
    let _alone = Lock::take(store, "ladder", "`chessbench ladder play`")?;
    let mut own = Ladder::own(store)?;
    let known = if plan.afresh { own.clone() } else { Ladder::load(store)? };
    let mut tasks = tasks(store, jail, plan, &known)?;
    let wanted = tasks.iter().map(|task| 2 * task.openings.len() as u64).sum();
    let mut played = 0;
    // The link with the fewest games goes next, so that a ladder that is stopped early is even.
    while progress(played, wanted).is_continue()
        && let Some(task) = (tasks.iter_mut().filter(|task| !task.openings.is_empty()))
            .min_by_key(|task| task.link.games() * task.share)
    {
        played += task.play_batch(plan.jobs)?;
        own.add(task.link.clone());
        own.save(store)?;
    }
    Ok(())
}

/// One link, and what it takes to finish it.
struct Task {
    link: Link,
    /// The lower rung, then the upper.
    rungs: [(Engine, Launch); 2],
    /// Into how many controls the link's games are divided.
    share: u64,
    openings: Vec<Opening>,
}

fn tasks(
    store: &Store,
    jail: &Jail,
    plan: &LadderPlan,
    known: &Ladder,
) -> Result<Vec<Task>, Error> {
    let (reference, stockfish) = (Family::reference(), Family::stockfish(&store.engines()?));
    let ascending = |nodes: &[u32]| std::collections::BTreeSet::from_iter(nodes.to_vec());
    let below = ascending(&plan.reference_nodes).into_iter().map(Some).chain([None]);
    let above = stockfish.iter().flat_map(|family| {
        ascending(&plan.stockfish_nodes).into_iter().map(move |nodes| (family, Some(nodes)))
    });
    let mut executables = Executables::new(jail);
    let mut chain = Vec::new();
    for (family, nodes) in below.map(|nodes| (&reference, nodes)).chain(above) {
        let rung = family.rung(nodes);
        let engine = family.engine(&rung).expect("the rung is of this family");
        let executable = executables.find(store, &engine)?;
        chain.push((rung, (engine, Launch::new(jail, executable))));
    }

    let book = brief::book();
    let mut tasks = Vec::new();
    for [(lower, low), (upper, high)] in chain.array_windows() {
        let controls = match lower.nodes.and(upper.nodes) {
            Some(_) => vec![None],
            None => brief::TIME_CONTROLS.map(Some).to_vec(),
        };
        for (place, &control) in controls.iter().enumerate() {
            let new =
                Link { lower: lower.clone(), upper: upper.clone(), control, pairs: [[0; 3]; 3] };
            let link = known.links.iter().find(|link| link.key() == new.key()).unwrap_or(&new);
            let all = book.iter().take(plan.games.div_ceil(2) as usize);
            let own = all.skip(place).step_by(controls.len());
            tasks.push(Task {
                openings: own.skip(link.games() as usize / 2).cloned().collect(),
                link: link.clone(),
                rungs: [low.clone(), high.clone()],
                share: controls.len() as u64,
            });
        }
    }
    Ok(tasks)
}

impl Task {
    /// Plays the next openings, and returns how many games that made.
    fn play_batch(&mut self, jobs: usize) -> Result<u64, Error> {
        let count = self.openings.len().min(BATCH_PAIRS * jobs);
        let batch: Vec<_> = self.openings.drain(..count).collect();
        let shares: Vec<_> = thread::scope(|scope| {
            let task = &*self;
            let spawn = |openings| scope.spawn(move || task.play_pairs(openings));
            let threads: Vec<_> = batch.chunks(count.div_ceil(jobs)).map(spawn).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a game does not panic"))
                .collect()
        });
        for [white, black] in shares.into_iter().collect::<Result<Vec<_>, _>>()?.concat() {
            self.link.pairs[usize::from(white)][usize::from(black)] += 1;
        }
        Ok(2 * count as u64)
    }

    /// The upper rung's half points from each opening, as White and as Black.
    fn play_pairs(&self, openings: &[Opening]) -> Result<Vec<[u8; 2]>, Error> {
        let mut players = (self.rungs.clone())
            .map(|(engine, launch)| EnginePlayer::new(launch, engine, brief::LIMITS).reused());
        let pair = |opening| {
            let [white, black] = Side::BOTH.map(|side| self.play(&mut players, opening, side));
            Ok([white?, black?])
        };
        openings.iter().map(pair).collect()
    }

    fn play(
        &self,
        players: &mut [EnginePlayer; 2],
        opening: &Opening,
        upper: Side,
    ) -> Result<u8, Error> {
        let engines = BySide::from_fn(|side| self.rungs[usize::from(side == upper)].0.clone());
        // With no control, both engines have node counts of their own, and this goes unused.
        let control = self.link.control.unwrap_or(TimeControl::Nodes(1));
        let mut spec = GameSpec::new(brief::STANDARD_POOL, engines, control, brief::LIMITS);
        spec.opening = opening.clone();
        let mut voids = 0;
        loop {
            let [low, high] = &mut *players;
            let (white, black) = if upper == Side::White { (high, low) } else { (low, high) };
            let sides = BySide::<&mut dyn Player> { white, black };
            let game = referee::play(spec.clone(), sides, Machine::default())?;
            match (game.result, game.faults.first()) {
                (Some(result), None) => return Ok(result.half_points(upper)),
                (None, _) if voids < MAX_VOIDS => voids += 1,
                (_, fault) => {
                    let detail = fault.map_or("", |fault| &fault.detail);
                    let Link { lower, upper, .. } = &self.link;
                    return Err(Error::LadderGame(format!("{lower} against {upper}: {detail}")));
                }
            }
        }
    }
}
