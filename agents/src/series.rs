//! Playing a series, game by game, through the referee.

use std::{cell::RefCell, time::Duration};

use llm::{Client, Ending};
use records::{
    BySide, Engine, GameRecord, GameSpec, Limits, Opening, Program, Side, Termination, TimeControl,
};
use referee::{Answer, Board, EnginePlayer, Failure, Log, Player, Turn};
use sandbox::{Jail, Python};
use store::{Filter, GameId, Lock, Store};
use tokio::runtime::Runtime;

use crate::{
    Archive, Config, Error, Game, Lineup, Memory, Opponent, Series, agent::Table, analysis,
    forms::text, team::Role,
};

/// The pool of all its games.
pub const POOL: &str = "agents";
/// What the name of a series ends in if its scripts may start Stockfish.
pub(crate) const WITH_ENGINE: &str = "-with-engine";
/// What is added to it to name another team that it plays.
const OPPONENT: &str = "-opponent";

/// The models of one team.
#[derive(Clone, Debug)]
pub struct Models {
    /// That of the agents that play and program.
    pub main: Client,
    /// That which does research and reflects, if it is another.
    pub helper: Option<Client>,
}

impl Models {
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
    let suffix = if config.allow_engine && !name.ends_with(WITH_ENGINE) { WITH_ENGINE } else { "" };
    let name = format!("{name}{suffix}");
    store::check_name(&name)?;
    if name.to_lowercase().ends_with(OPPONENT) {
        return Err(Error::Setup(format!(
            "a name that ends in `{OPPONENT}` is that of a series' other team; choose another"
        )));
    }
    let _alone = Lock::take(store, &format!("series-{}", name.to_lowercase()), "the same series")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.map_err(|error| Error::Setup(format!("cannot set up the network: {error}")))?;
    let (archive, python) = (Archive::open(store)?, python(jail, config, sitting)?);
    if config.lineups().any(|lineup| lineup.team.researches()) {
        let library =
            config.library.as_ref().ok_or(Error::Setup("this team needs a library".into()))?;
        runtime.block_on(library.check())?;
    }
    let mut analyst = tournament::analyst(store, jail)?;
    let guest = |name: String| Engine::new(name, Program::Absent, "");
    let opponent = match &config.opponent {
        Opponent::Engine(name, _) => store.engine(name)?.engine,
        Opponent::Team(_) => guest(format!("{name}{OPPONENT}")),
    };
    let ours = guest(archive.series(&name).map_or(name, |known| known.name));
    store.add_guest(&ours)?;
    let series = archive.take_up(&ours.name, config)?;
    if let Opponent::Team(_) = config.opponent {
        store.add_guest(&opponent)?;
    }
    let hall = Hall {
        store,
        jail,
        archive: &archive,
        series: &series,
        sitting,
        python,
        runtime,
        engines: [ours, opponent],
    };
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

/// Where a series is played. Seat 0 is the team under test, and seat 1 its opponent.
struct Hall<'a> {
    store: &'a Store,
    jail: &'a Jail,
    archive: &'a Archive,
    series: &'a Series,
    sitting: &'a Sitting<'a>,
    python: Option<Python>,
    runtime: Runtime,
    engines: [Engine; 2],
}

impl Hall<'_> {
    /// Plays a game and stores it, unless an earlier sitting got that far.
    fn game(&self, number: u32) -> Result<(GameId, GameRecord), Error> {
        let engines = vec![self.engines[0].name.clone()];
        let filter = Filter { pool: Some(POOL.to_owned()), engines, ..Filter::default() };
        if let Some(stored) =
            self.store.last_games(&filter, 1, 0)?.pop().filter(|last| last.round == number)
        {
            return Ok((stored.id, self.store.game_without_log(stored.id)?));
        }
        let config = &self.series.config;
        let seat = |side| usize::from(side != config.side(number));
        let limits = Limits { max_plies: config.caps.plies, ..brief::LIMITS };
        let control = if let Opponent::Engine(_, control) = config.opponent {
            control
        } else {
            TimeControl::Unknown
        };
        let engines = BySide::from_fn(|side| self.engines[seat(side)].clone());
        let (pool, opening) = (POOL.to_owned(), Opening::default());
        let spec = GameSpec {
            pool,
            round: number,
            engines,
            opening,
            control,
            limits,
            wasm: None,
            time_percent: None,
        };

        let pause = RefCell::new(None);
        let player = |side| {
            let engine = &self.engines[seat(side)];
            let mover = match config.lineups().nth(seat(side)) {
                Some(lineup) => Mover::Team(lineup, seat(side)),
                None => {
                    let launch = tournament::launch(self.store, self.jail, engine)?;
                    Mover::Engine(Box::new(EnginePlayer::new(launch, engine.clone(), limits)))
                }
            };
            Ok::<_, Error>(Seat { hall: self, game: number, mover, pause: &pause })
        };
        let (white, black): (&mut dyn Player, &mut dyn Player) =
            (&mut player(Side::White)?, &mut player(Side::Black)?);
        let record = referee::play(spec, BySide { white, black }, referee::measure_machine())
            .map_err(Error::paused)?;
        pause.take().map_or(Ok(()), Err)?;
        if let (None, Some(fault)) = (record.result, record.faults.first()) {
            return Err(Error::paused(&fault.detail));
        }
        Ok((self.store.add_game(record.clone())?.id, record))
    }

    fn table<'a>(
        &'a self,
        (lineup, seat): (&'a Lineup, usize),
        game: u32,
        ply: u32,
        board: &'a Board,
    ) -> Table<'a> {
        let Hall { archive, series, sitting, .. } = *self;
        let (python, models, prefix) =
            (self.python.as_ref(), &sitting.models[seat], ["", "opponent-"][seat]);
        Table { archive, series, sitting, python, lineup, models, prefix, game, ply, board }
    }

    /// Does an agent's work, which can be dropped at any point and taken up again.
    fn until_stopped<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let stopped = async {
            while !(self.sitting.should_stop)() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Err(Error::paused("interrupted"))
        };
        self.runtime.block_on(async {
            tokio::select! { biased; ended = stopped => ended, ended = work => ended }
        })
    }

    /// Lets each insightful chess agent learn from how the game ended.
    fn look_back(&self, number: u32, record: &GameRecord) -> Result<(), Error> {
        let board = Board::after(record).map_err(Error::paused)?;
        for (seat, lineup) in self
            .series
            .config
            .lineups()
            .enumerate()
            .filter(|(_, it)| it.memory == Memory::Insightful)
        {
            let side = if seat == 0 {
                self.series.config.side(number)
            } else {
                !self.series.config.side(number)
            };
            let outcome = ["lost", "drew", "won"]
                [usize::from(record.result.map_or(1, |it| it.half_points(side)))];
            let (how, moves) = (record.termination.words(), board.numbered_moves().join(" "));
            let situation =
                format!("Game {number} is over. You had {side} and {outcome} ({how}).\n{moves}");
            // Past any ply at which a move was asked for, so that it has calls of its own.
            let table = self.table((lineup, seat), number, board.plies() + 2, &board);
            let path = format!("game{number}/{}end", table.prefix);
            self.until_stopped(table.reflect(Role::Chess, &situation, &path, 0))?;
        }
        Ok(())
    }

    /// A team's move, or the way in which it loses.
    fn team_move(
        &self,
        team: (&Lineup, usize),
        game: u32,
        board: &Board,
    ) -> Result<Result<Answer, Failure>, Error> {
        let (ply, moves) = (board.plies() + 1, board.numbered_moves().join(" "));
        let moves = if moves.is_empty() { "none" } else { &moves };
        let request = format!(
            "Game {game}. You have {}, and it is your move.\nMoves so far: {moves}\nFEN: {}",
            board.side(),
            board.fen()
        );
        let table = self.table(team, game, ply, board);
        // A refusal has paused the game and closed that conversation, so the next has another name.
        let mut path = format!("game{game}/ply{ply}");
        let mut answered = self.until_stopped(table.ask(Role::Chess, &request, &path, 0))?;
        let mut refusals = 0;
        while answered.ending == Ending::Refused {
            refusals += 1;
            path = format!("game{game}/ply{ply}-again{refusals}");
            answered = self.until_stopped(table.ask(Role::Chess, &request, &path, 0))?;
        }
        let silence = match answered.ending {
            Ending::ContextFull => "filled its context without making a move",
            _ if answered.was_cut => {
                "made no move within its calls, and was cut off at the cap on tokens"
            }
            _ => "made no move within its calls",
        };
        Ok(match (answered.result, answered.illegal) {
            (Some(form), _) if form["resign"] == true => {
                Err(Failure::new(Termination::Resignation, "gave up")
                    .with_text(text(&form, "explanation")))
            }
            (Some(form), _) => Ok(Answer::new(text(&form, "move"))),
            (None, (_, 0)) => Err(Failure::new(Termination::NoMove, silence)),
            (None, (last, tries)) => Err(Failure::new(
                Termination::IllegalMove,
                format!("found no legal move in {tries} tries"),
            )
            .with_text(&last)),
        })
    }
}

enum Mover<'a> {
    Team(&'a Lineup, usize),
    Engine(Box<EnginePlayer>),
}

/// A player whose moves are stored as it makes them, and given again when the game is resumed.
struct Seat<'a> {
    hall: &'a Hall<'a>,
    game: u32,
    mover: Mover<'a>,
    pause: &'a RefCell<Option<Error>>,
}

impl Seat<'_> {
    fn answer(&mut self, turn: Turn, log: &mut Log) -> Result<Result<Answer, Failure>, Error> {
        let (Hall { archive, series, sitting, .. }, ply) = (self.hall, turn.board.plies() + 1);
        if let Some(uci) = archive.stored_move(series, self.game, ply)? {
            return Ok(Ok(Answer::new(uci)));
        }
        let answer = match &mut self.mover {
            Mover::Team(lineup, seat) => {
                self.hall.team_move((lineup, *seat), self.game, turn.board)?
            }
            Mover::Engine(engine) => engine.think(turn, log),
        };
        if let Ok(Answer { text, .. }) = &answer {
            archive.add_move(series, self.game, ply, text)?;
            (sitting.note)(&format!(
                "game {}, ply {ply}: {} plays {text:.10}",
                self.game,
                turn.board.side()
            ));
        }
        Ok(answer)
    }
}

impl Player for Seat<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        match &mut self.mover {
            Mover::Team(Lineup { team, memory, model, .. }, _) => {
                Ok(Some(format!("{}, team {team}, {memory} memory", model.name)))
            }
            Mover::Engine(engine) => engine.start(log),
        }
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        self.answer(turn, log)
            .unwrap_or_else(|error| Err(Failure::void(self.pause.borrow_mut().insert(error))))
    }

    fn finish(&mut self, log: &mut Log) {
        if let Mover::Engine(engine) = &mut self.mover {
            engine.finish(log);
        }
    }
}
