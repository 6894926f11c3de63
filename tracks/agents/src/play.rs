//! Setting a series up, and playing the games that it lacks.

use std::{path::Path, time::Duration};

use records::{Engine, EngineName, Program, StopFlag};
use sandbox::{Jail, Python};
use store::{Lock, Store};

use crate::{
    Archive, Config, Error, Game, Opponent, Results, SeriesOptions, analysis,
    context::{SeriesContext, until_stopped},
    opponent,
    series::WITH_ENGINE,
};

/// What is added to the name of a series to name the other team in its games.
const OPPONENT: &str = "-opponent";

/// Plays the games that a series lacks, from the move where it stopped. `note` is given a line of
/// progress for each move and game, and `stop` pauses the game at once.
///
/// If scripts may start Stockfish, the name of the series gets the ending `-with-engine`, so that every
/// report shows it.
pub fn play(
    options: SeriesOptions,
    home: &Path,
    settings: &models::Config,
    note: &dyn Fn(&str),
    stop: &StopFlag,
) -> Result<Results, Error> {
    options.check()?;
    let search = options.search_client()?;
    let search_server = search.as_ref().map(|client| client.server.clone());
    let (mut lineups, ref clients): (Vec<_>, Vec<_>) = options.teams(settings)?.into_iter().unzip();
    let (lineup, jail, store) = (lineups.remove(0), &Jail::new()?, &Store::open(home)?);
    let opponent = match lineups.pop() {
        Some(theirs) => Opponent::Team(Box::new(theirs)),
        None => opponent::engine(store, jail, &options.opponent, note)?,
    };
    let SeriesOptions { name, team, caps, alternate, .. } = options;
    let allow_engine = options.tools.allow_engine;
    let config = &Config { lineup, opponent, alternate, allow_engine, search_server, caps };
    let name = name.unwrap_or_else(|| config.default_name(&team.model.label()));
    let name = full_name(&name, config)?;

    let _lock = Lock::take(store, &format!("series-{}", name.to_lowercase()), "the same series")?;
    let archive = &Archive::open(store)?;
    let name = archive.check_settings(&name, config)?;
    let python = python(jail, config, note)?;
    if let Some(client) = &search {
        until_stopped(stop, client.check())?;
    }
    let mut analyst = engines::analyst(store, jail)?;
    let (engines, series) = (&players(store, &name, config)?, &archive.find_or_add(&name, config)?);
    let (search, python, max_cost_usd) =
        (search.as_ref(), python.as_ref(), team.model.cost_limit());
    let context =
        SeriesContext { archive, series, clients, search, python, max_cost_usd, note, stop };
    context.take_up()?;
    for number in archive.games(series)?.len() as u32 + 1..=options.games {
        let (id, record) = context.play_game(store, jail, engines, number)?;
        context.reflect_on_game(number, &record)?;
        let (depth, side) = (options.analysis_depth, config.side(number));
        let game = analysis::analyse(&mut analyst, depth, id, &record, side)?;
        archive.add_game(series, &game)?;
        let Game { result, termination, plies, .. } = game;
        note(&format!("game {number} ends {result} at ply {plies} ({})", termination.words()));
    }
    Results::of(store, archive, series.clone())
}

fn full_name(name: &str, config: &Config) -> Result<String, Error> {
    let suffix = if config.allow_engine && !name.ends_with(WITH_ENGINE) { WITH_ENGINE } else { "" };
    let name = format!("{name}{suffix}");
    EngineName::check(&name).map_err(store::Error::from)?;
    if name.to_lowercase().ends_with(OPPONENT) {
        return Err(Error::Setup(format!(
            "a name that ends in `{OPPONENT}` is that of a series' other team; choose another"
        )));
    }
    Ok(name)
}

/// The two players of the series `name`, which are stored unless they are already.
fn players(store: &Store, name: &str, config: &Config) -> Result<[Engine; 2], Error> {
    let guest = |name: String| {
        let engine = Engine::new(name, Program::Absent, "");
        store.add_guest(&engine).map(|()| engine)
    };
    let opponent = match &config.opponent {
        Opponent::Engine { name, .. } => store.engine(name)?.engine,
        Opponent::Team(_) => guest(format!("{name}{OPPONENT}"))?,
    };
    Ok([guest(name.to_owned())?, opponent])
}

/// Sets Python up if a team needs it, and checks that it runs in the jail.
fn python(jail: &Jail, config: &Config, note: &dyn Fn(&str)) -> Result<Option<Python>, Error> {
    if !config.lineups().any(|lineup| lineup.team.scripts()) {
        return Ok(None);
    }
    let engine = config.allow_engine.then(engines::find_stockfish).transpose();
    let engine = engine.map_err(engines::Error::from)?;
    let python =
        |seconds: u32| Python::new(jail, Duration::from_secs(seconds.into()), engine.clone(), note);
    let folder = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
    std::fs::write(folder.path().join("trial.py"), "import chess")
        .map_err(Error::file(folder.path()))?;
    match python(60)?.run(folder.path(), vec!["trial.py".into()])? {
        trial if trial.succeeded => Ok(Some(python(config.caps.script_seconds)?)),
        trial => Err(Error::Setup(format!("Python does not work in the jail:\n{}", trial.output))),
    }
}
