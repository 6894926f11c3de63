//! A rating for each successful build of a run.
//!
//! The builds play in a home of their own inside the run's folder. So their games can be inspected as any
//! others can, and yet they touch neither the board nor the run's entry.

use std::collections::BTreeMap;

use engines::{Executable, Ladder, Links};
use harness::{BuildStep, Folder, build_history};
use play::{Placement, PlayContext, Tournament};
use records::{Digest, EngineName, EngineRecord, Pool, Role, run::RunRecord};
use sandbox::Jail;
use serde::Serialize;
use standings::Estimate;
use store::{Filter, Lock, Store};

use crate::{error::Error, runs::folder};

/// One build on a run's curve. It serialises as an item of `run curve --json`.
#[derive(Clone, Debug, Serialize)]
pub struct CurvePoint {
    /// Which of the run's successful builds it is, from 1.
    pub build: u32,
    pub turn: u32,
    pub cost_usd: Option<f64>,
    pub output_tokens: Option<u64>,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub games: u64,
    pub forfeits: u64,
    /// An earlier build with the same executable, whose games it shares.
    pub same_as: Option<u32>,
}

/// The run's builds, with the ratings that their games so far give them.
pub fn curve(store: &Store, run: &RunRecord) -> Result<Vec<CurvePoint>, Error> {
    let folder = folder(store, &run.id);
    let (transcript, own_home) = (folder.transcript()?, Store::open_to_read(&folder.curve_path())?);
    let games = Filter::of_pool(&Pool::board(run.model.backend));
    let lines = standings::standings(&own_home, &games, &Default::default())?.engines;
    let steps = build_history(&transcript);
    let point = |(step, first): (&BuildStep, u32)| {
        let line =
            lines.iter().find(|line| engine_name(first) == line.name).cloned().unwrap_or_default();
        let BuildStep { build, turn, cost_usd, output_tokens, .. } = *step;
        let (estimate, games, forfeits) = (line.estimate, line.record.games, line.forfeits);
        let same_as = (first != build).then_some(first);
        CurvePoint { build, turn, cost_usd, output_tokens, estimate, games, forfeits, same_as }
    };
    Ok(steps.iter().zip(first_alike(&steps)).map(point).collect())
}

/// Places each distinct build of `run` on the ladder, carrying on from the games that it has.
pub fn rate_builds(
    context: PlayContext,
    run: &RunRecord,
    tournament: &Tournament,
    placement: Placement,
) -> Result<(), Error> {
    let PlayContext { store, jail, holder, observer, stop } = context;
    let folder = folder(store, &run.id);
    let transcript = folder.transcript()?;
    let steps = build_history(&transcript);
    if steps.is_empty() {
        return Err(Error::NoBuild(run.id.clone()));
    }
    let own_home = &open_home(store, jail, &folder)?;
    let _alone = Lock::take(own_home, "curve", holder)?;
    let (jail, mut names) = (&jail.building_for(run.model.backend)?, Vec::new());
    let distinct =
        steps.iter().zip(first_alike(&steps)).filter(|(step, first)| step.build == *first);
    for (step, _) in distinct.take_while(|_| !stop.is_set()) {
        let name = engine_name(step.build);
        if own_home.engine(&name).is_err() {
            let executable = match executable(own_home, jail, &folder, step) {
                Err(Error::Engine(engines::Error::NotBuilt { cause, .. })) => {
                    let (build, reason) = (step.build, cause.reason);
                    observer.note(&format!("warning: build {build} was not kept and does not build here ({reason}), so it has no rating"));
                    continue;
                }
                other => other?,
            };
            let engine = executable.freeze(own_home, jail, name.clone())?;
            engines::admit(own_home, jail, EngineRecord::new(engine, Role::Added))?;
        }
        names.push(name);
    }
    play::place(
        PlayContext { store: own_home, jail, holder, observer, stop },
        tournament,
        names,
        placement,
    )?;
    Ok(())
}

/// Opens the curve's home, with the cores, the Stockfish and the ladder of the home around it.
fn open_home(store: &Store, jail: &Jail, folder: &Folder) -> Result<Store, Error> {
    let own_home = Store::open(&folder.curve_path())?;
    engines::share_cores(&own_home, store.home())?;
    if own_home.engine(brief::STOCKFISH.name).is_err() {
        let stockfish = engines::stockfish(store, jail)?;
        stockfish
            .engine
            .program
            .digest()
            .map_or(Ok(()), |digest| own_home.freeze_from(store, digest))?;
        Ladder::own(store)?.save(&own_home)?;
        own_home.add_engine(&stockfish)?;
    }
    Ok(own_home)
}

/// The executable that was kept, or else one that is built again from the files that the model had written.
fn executable(
    store: &Store,
    jail: &Jail,
    folder: &Folder,
    step: &BuildStep,
) -> Result<Executable, Error> {
    if let Some(frozen) = &step.frozen
        && let Ok(bytes) = folder.binary(frozen)
    {
        return Ok(Executable {
            file_name: frozen.file_name().to_owned(),
            bytes,
            build_output: String::new(),
        });
    }
    let sources = tempfile::tempdir().map_err(Error::Temporary)?;
    let files: Vec<_> =
        step.files.iter().map(|(&path, &text)| (path.to_owned(), text.to_owned())).collect();
    harness::write_sources(sources.path(), &files)?;
    Ok(engines::executable_from(store, jail, sources.path(), Links::Keep)?)
}

/// For each build, the number of the first that has the same executable.
fn first_alike(steps: &[BuildStep]) -> Vec<u32> {
    let mut firsts = BTreeMap::<[u8; 32], u32>::new();
    let first = |step: &BuildStep| {
        let digest = step
            .frozen
            .as_ref()
            .map_or_else(|| Digest::of(store::to_json(&step.files)), |it| it.binary);
        *firsts.entry(digest.bytes()).or_insert(step.build)
    };
    steps.iter().map(first).collect()
}

fn engine_name(build: u32) -> EngineName {
    format!("build-{build}").into()
}
