//! Playing the ladder's games.

use std::{collections::VecDeque, path::PathBuf, time::Duration};

use engines::{Executables, Ladder, Link, Rung};
use records::{BySide, Engine, GameSpec, Opening, Pool, Side, StopFlag, TimeControl};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{Error, Job, Observer, Runner, local::LocalRunner};

/// The pairs that each core plays between two saves, in a cheap link.
const BATCH_PAIRS: u32 = 25;
/// How often a game may be void, as on a very busy machine, before play stops.
const MAX_VOIDS: u32 = 10;
/// Above this many nodes a link has fewer games, in proportion, so that none costs more than this one.
const FULL_LINK_NODES: u32 = 4000;

#[derive(Clone, Debug)]
pub struct LadderOptions {
    /// The node counts of the reference engine's rungs, which lie below the lower anchor.
    pub reference_nodes: Vec<u32>,
    /// The node counts of Stockfish's rungs, which lie above it.
    pub stockfish_nodes: Vec<u32>,
    /// The games of each cheap link: at most two for each opening of the book.
    pub games: u32,
    /// Another version of Stockfish. If there is one, each rung plays its like there, in place of its
    /// neighbours, so that error does not add up from rung to rung.
    pub against: Option<PathBuf>,
    pub jobs: usize,
    /// Whether to play even the links whose totals ship with the program.
    pub afresh: bool,
}

impl Default for LadderOptions {
    fn default() -> LadderOptions {
        LadderOptions {
            reference_nodes: vec![100, 120, 160, 300, 750, 2000],
            stockfish_nodes: vec![30, 400, 700, 1150, 2000, 4000, 8000, 16_000, 32_000, 64_000],
            games: 2000,
            against: None,
            jobs: engines::default_jobs(),
            afresh: false,
        }
    }
}

impl LadderOptions {
    /// How many games a link is to have, if `upper` is its upper rung.
    pub fn games_below(&self, upper: &Rung) -> u32 {
        let cost = upper.nodes.unwrap_or(0).max(FULL_LINK_NODES);
        (self.games * FULL_LINK_NODES).div_ceil(cost).next_multiple_of(2)
    }
}

/// Registers the rungs. If no links ship for the home's Stockfish, it first plays those that the home
/// lacks, with `games` in each cheap one.
pub(crate) fn prepare_rungs(
    store: &Store,
    jail: &Jail,
    games: u32,
    observer: &mut dyn Observer,
    stop: &StopFlag,
) -> Result<(), Error> {
    let Some(version) = engines::unshipped_stockfish(store)? else {
        return Ok(engines::register_rungs(store)?);
    };
    let progress = |played, wanted| {
        match (played, wanted) {
        (_, 0) => {}
        (0, _) => observer.note(&format!(
            "No ladder ships for {version:.40}, so it first plays {wanted} games to link its rungs. \
             This home keeps them."
        )),
        _ => observer.note(&format!("Linking the rungs: {played}/{wanted} games")),
    }
    };
    extend_ladder(store, jail, &LadderOptions { games, ..LadderOptions::default() }, progress, stop)
}

/// Plays the games that the ladder lacks, keeps their totals in the home, and registers the new rungs.
/// After each batch `progress` is told how many games have been played and how many are wanted.
pub fn extend_ladder(
    store: &Store,
    jail: &Jail,
    options: &LadderOptions,
    mut progress: impl FnMut(u64, u64),
    stop: &StopFlag,
) -> Result<(), Error> {
    let _alone = Lock::take(store, "ladder", "`chessbench ladder play`")?;
    let mut own = Ladder::own(store)?;
    let known = if options.afresh { own.clone() } else { Ladder::load(store)? };
    let mut links = unfinished_links(store, jail, options, &known)?;
    let wanted = links.iter().map(|link| 2 * link.openings.len() as u64).sum();
    let jobs = options.jobs.min(sandbox::cores().len());
    let mut runner = LocalRunner::start(store.home(), jail, jobs)?;
    let (mut files, mut played) = (Executables::new(jail), 0);
    progress(played, wanted);
    // The link that is least far along goes next, so that a ladder that is stopped early is even.
    while !stop.is_set()
        && let Some(next) = (links.iter_mut().filter(|next| !next.openings.is_empty()))
            .min_by_key(|next| next.percent_played())
    {
        let job = |spec| Ok(Job { reuses_engines: true, ..Job::new(store, &mut files, spec)? });
        let pairs = BATCH_PAIRS * options.games_below(&next.link.upper) / options.games;
        played += next.play_batch(&mut runner, pairs.max(2) as usize * jobs, job)?;
        own.add(next.link.clone());
        own.save(store)?;
        progress(played, wanted);
    }
    Ok(engines::register_rungs(store)?)
}

/// A link, and the openings that it has yet to play.
struct UnfinishedLink {
    link: Link,
    lower: Engine,
    upper: Engine,
    openings: Vec<Opening>,
}

fn unfinished_links(
    store: &Store,
    jail: &Jail,
    options: &LadderOptions,
    known: &Ladder,
) -> Result<Vec<UnfinishedLink>, Error> {
    let LadderOptions { reference_nodes, stockfish_nodes, against, .. } = options;
    let pairs = match against {
        Some(other) => engines::rungs_across_versions(store, jail, other, stockfish_nodes)?,
        None => engines::chain_of_rungs(store, reference_nodes, stockfish_nodes)?,
    };
    let (book, mut links) = (brief::book(), Vec::new());
    for [(lower, low), (upper, high)] in &pairs {
        let controls = match lower.nodes.and(upper.nodes) {
            Some(_) => vec![None],
            None => brief::TIME_CONTROLS.map(Some).to_vec(),
        };
        for (place, &control) in controls.iter().enumerate() {
            let new =
                Link { lower: lower.clone(), upper: upper.clone(), control, pairs: [[0; 3]; 3] };
            let link = known.links().iter().find(|link| link.key() == new.key()).unwrap_or(&new);
            let all = book.iter().take(options.games_below(upper) as usize / 2);
            let own = all.skip(place).step_by(controls.len());
            links.push(UnfinishedLink {
                openings: own.skip(link.games() as usize / 2).cloned().collect(),
                link: link.clone(),
                lower: low.clone(),
                upper: high.clone(),
            });
        }
    }
    Ok(links)
}

impl UnfinishedLink {
    fn percent_played(&self) -> u64 {
        100 * self.link.games() / (self.link.games() + 2 * self.openings.len() as u64)
    }

    /// Plays up to `pairs` more openings with both colours, and returns how many games that made.
    fn play_batch(
        &mut self,
        runner: &mut LocalRunner,
        pairs: usize,
        mut job: impl FnMut(GameSpec) -> Result<Job, Error>,
    ) -> Result<u64, Error> {
        let batch: Vec<_> = self.openings.drain(..pairs.min(self.openings.len())).collect();
        let mut waiting: VecDeque<_> = ((0..).zip(&batch))
            .flat_map(|(round, opening)| Side::BOTH.map(|upper| self.game(round, opening, upper)))
            .collect();
        // For each game, by its round and the upper rung's side: that rung's half points, and the voids.
        let mut points = vec![BySide::<u8>::default(); batch.len()];
        let mut voids = vec![BySide::<u32>::default(); batch.len()];
        while !waiting.is_empty() || runner.in_hand() > 0 {
            while let Some(spec) = waiting.pop_front_if(|_| runner.has_room()) {
                runner.play(vec![job(spec)?]);
            }
            let Some(game) = runner.finished(Duration::from_secs(1))? else { continue };
            let upper =
                if game.spec.engines.white == self.upper { Side::White } else { Side::Black };
            let round = game.spec.round as usize;
            match (game.result, game.faults.first()) {
                (Some(result), None) => points[round][upper] = result.half_points(upper),
                (None, _) if voids[round][upper] < MAX_VOIDS => {
                    voids[round][upper] += 1;
                    waiting.push_back(game.spec);
                }
                (_, fault) => {
                    let detail = fault.map_or("", |fault| &fault.detail);
                    let Link { lower, upper, .. } = &self.link;
                    return Err(Error::LadderGame(format!("{lower} against {upper}: {detail}")));
                }
            }
        }
        for BySide { white, black } in points {
            self.link.pairs[usize::from(white)][usize::from(black)] += 1;
        }
        Ok(2 * batch.len() as u64)
    }

    fn game(&self, round: u32, opening: &Opening, upper: Side) -> GameSpec {
        let engines =
            BySide::from_fn(|side| if side == upper { &self.upper } else { &self.lower }.clone());
        // With no control, both engines have node counts of their own, and this goes unused.
        let control = self.link.control.unwrap_or(TimeControl::Nodes(1));
        let spec = GameSpec::new(Pool::STANDARD, engines, control, brief::LIMITS);
        GameSpec { round, opening: opening.clone(), ..spec }
    }
}
