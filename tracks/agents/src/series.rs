//! Setting a series up, and playing the games that it lacks.

use std::time::Duration;

use llm::Client;
use records::{Engine, Program};
use referee::{EnginePlayer, Log, Player};
use sandbox::{Jail, Python};
use store::{Lock, Store};

use crate::{Archive, Config, Error, Game, Opponent, Series, analysis, hall::Hall};

/// The pool of all its games.
pub const POOL: &str = "agents";
/// What the name of a series ends in if its scripts may start Stockfish.
pub(crate) const WITH_ENGINE: &str = "-with-engine";
/// What is added to it to name another team that it plays.
const OPPONENT: &str = "-opponent";

/// The models of one team.
#[derive(Clone, Debug)]
pub struct Models {
    pub(crate) main: Client,
    helper: Option<Client>,
}

impl Models {
    /// `main` plays and programs. It also does research and reflects, unless there is a `helper`.
    pub fn new(main: Client, helper: Option<Client>) -> Models {
        Models { main, helper }
    }

    pub(crate) fn small(&self) -> &Client {
        self.helper.as_ref().unwrap_or(&self.main)
    }
}

/// What may change from one sitting of a series to the next.
pub struct Sitting<'a> {
    /// The models of the team, and of any other team.
    pub models: Vec<Models>,
    /// How many games the series is to have in all.
    pub games: u32,
    /// No call is begun once the series has cost this many dollars.
    pub max_cost: Option<f64>,
    /// How deeply Stockfish analyses each finished game.
    pub analysis_depth: u32,
    /// Is told of each move and game, in words.
    pub note: &'a dyn Fn(&str),
    /// Whether to pause now.
    pub should_stop: &'a dyn Fn() -> bool,
}

impl Sitting<'_> {
    /// Plays up to so many games in silence, with no limit on cost.
    pub fn new(models: Vec<Models>, games: u32) -> Self {
        let (note, should_stop) = (&|_: &str| {}, &|| false);
        Sitting { models, games, max_cost: None, analysis_depth: 12, note, should_stop }
    }
}

/// Registers the home's Stockfish at `UCI_Elo` 1320, or at the least that its version allows, and
/// returns its name, which says which.
pub fn weakest_stockfish(store: &Store, jail: &Jail) -> Result<String, Error> {
    let mut engine = tournament::stockfish(store, jail)?.engine;
    let mut trial =
        EnginePlayer::new(tournament::launch(store, jail, &engine)?, engine.clone(), brief::LIMITS)
            .patient();
    trial
        .start(&mut Log::new())
        .map_err(|failure| Error::Setup(format!("Stockfish does not start: {failure}")))?;
    let least = trial.option_minimum("UCI_Elo");
    let elo = least
        .ok_or(Error::Setup("this Stockfish has no UCI_Elo; name an --opponent".into()))?
        .max(1320);
    engine.name = format!("stockfish-uci-elo-{elo}");
    engine
        .options
        .extend([("UCI_LimitStrength".into(), "true".into()), ("UCI_Elo".into(), elo.to_string())]);
    store.add_guest(&engine)?;
    Ok(engine.name)
}

/// Plays the games that the series `name` lacks, from the move where it stopped. One whose scripts may
/// start Stockfish gets that added to its name, so that it is said wherever the series is named.
pub fn play(
    store: &Store,
    jail: &Jail,
    name: &str,
    config: &Config,
    sitting: &Sitting,
) -> Result<Series, Error> {
    let name = full_name(name, config)?;
    if sitting.models.len() != config.lineups().count() {
        return Err(Error::Setup("each team needs its models".into()));
    }
    let _alone = Lock::take(store, &format!("series-{}", name.to_lowercase()), "the same series")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.map_err(|error| Error::Setup(format!("cannot set up the network: {error}")))?;
    let archive = Archive::open(store)?;
    archive.check_settings(&name, config)?;
    let python = python(jail, config, sitting)?;
    if config.lineups().any(|lineup| lineup.team.researches()) {
        let library =
            config.library.as_ref().ok_or(Error::Setup("this team needs a library".into()))?;
        runtime.block_on(library.check())?;
    }
    let mut analyst = tournament::analyst(store, jail)?;
    let (series, engines) = register(store, &archive, &name, config)?;
    let hall =
        Hall { store, jail, archive: &archive, series: &series, sitting, python, runtime, engines };
    for number in archive.games(&series)?.len() as u32 + 1..=sitting.games {
        let (id, record) = hall.game(number)?;
        hall.look_back(number, &record)?;
        let game = analysis::of(
            &mut analyst,
            sitting.analysis_depth,
            (id, &record),
            (number, config.side(number)),
        )?;
        archive.add_game(&series, &game)?;
        let Game { result, termination, plies, .. } = game;
        (sitting.note)(&format!(
            "game {number} ends {result} at ply {plies} ({})",
            termination.words()
        ));
    }
    Ok(series)
}

fn full_name(name: &str, config: &Config) -> Result<String, Error> {
    let suffix = if config.allow_engine && !name.ends_with(WITH_ENGINE) { WITH_ENGINE } else { "" };
    let name = format!("{name}{suffix}");
    store::check_name(&name)?;
    if name.to_lowercase().ends_with(OPPONENT) {
        return Err(Error::Setup(format!(
            "a name that ends in `{OPPONENT}` is that of a series' other team; choose another"
        )));
    }
    Ok(name)
}

/// The series and its two players, which are stored unless they are already.
fn register(
    store: &Store,
    archive: &Archive,
    name: &str,
    config: &Config,
) -> Result<(Series, [Engine; 2]), Error> {
    let name = archive.find(name)?.map_or(name.to_owned(), |known| known.name);
    let guest = |name: String| {
        let engine = Engine::new(name, Program::Absent, "");
        store.add_guest(&engine).map(|()| engine)
    };
    let opponent = match &config.opponent {
        Opponent::Engine { name, .. } => store.engine(name)?.engine,
        Opponent::Team(_) => guest(format!("{name}{OPPONENT}"))?,
    };
    let ours = guest(name)?;
    Ok((archive.take_up(&ours.name, config)?, [ours, opponent]))
}

/// Python, if a team needs it, once it has been seen to work.
fn python(jail: &Jail, config: &Config, sitting: &Sitting) -> Result<Option<Python>, Error> {
    if !config.lineups().any(|lineup| lineup.team.scripts()) {
        return Ok(None);
    }
    let engine = config
        .allow_engine
        .then(tournament::find_stockfish)
        .transpose()
        .map_err(tournament::Error::from)?;
    let python = |seconds: u32| {
        Python::new(jail, Duration::from_secs(seconds.into()), engine.clone(), sitting.note)
    };
    let folder = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
    std::fs::write(folder.path().join("trial.py"), "import chess")
        .map_err(Error::file(folder.path()))?;
    match python(60)?.run(folder.path(), vec!["trial.py".into()])? {
        trial if trial.succeeded => Ok(Some(python(config.caps.script_seconds)?)),
        trial => Err(Error::Setup(format!("Python does not work in the jail:\n{}", trial.output))),
    }
}
