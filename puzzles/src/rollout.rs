//! Whole games of a prompted model against an engine, under the referee's rules.

use records::{
    BySide, Digest, Engine, GameSpec, Limits, Machine, Opening, Program, Side, Termination,
    TimeControl,
};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};
use serde_json::json;
use store::{Filter, GameSummary, Lock, Store};

use crate::{Error, Ledger, Models, Position, Prompt, Terms, Verdict, calls::Caller};

/// What the name of each pool of rollouts begins with.
pub const POOL: &str = "rollouts";

/// The games to play.
#[derive(Clone, Debug)]
pub struct Rollouts {
    /// What the model is called.
    pub label: String,
    /// Its prompt.
    pub prompt: Prompt,
    /// Its opponent, which must be registered.
    pub opponent: Engine,
    /// How deeply the opponent searches.
    pub depth: u32,
    /// How many games there are to be in all. Each opening of the book is played with both colours.
    pub games: u32,
    /// A game is drawn at this length.
    pub max_plies: u32,
}

/// Plays the games that are lacking, stores each with the home's others, and returns them all.
pub fn roll_out(
    store: &Store,
    launch: &Launch,
    models: &Models,
    plan: &Rollouts,
    terms: &Terms,
) -> Result<Vec<GameSummary>, Error> {
    let Rollouts { label, prompt, opponent, depth, max_plies, .. } = plan;
    let player = Digest::of(
        json!([models.target.settings().identity(), crate::prompt::FORMAT, prompt]).to_string(),
    );
    let model = Engine::new(format!("{label}-{player:.6}"), Program::Absent, "");
    let limits = Limits { max_plies: *max_plies, watchdog_ms: 3_600_000, ..brief::LIMITS };
    let pool = format!("{POOL},depth:{depth},max-plies:{max_plies}");
    let _alone = Lock::take(store, &format!("rollouts-{player:.16}"), "the same rollouts")?;
    store.add_guest(&model)?;
    let ledger = Ledger::open(store)?;
    let scope = Digest::of(format!("{player} {pool} {}", opponent.name));
    let mut caller = Caller::new(models, terms, &ledger, scope)?;
    caller.is_evaluating = true;

    let filter = Filter {
        pool: Some(pool.clone()),
        engines: vec![model.name.clone(), opponent.name.clone()],
        ..Filter::default()
    };
    let stored = || store.last_games(&filter, u32::MAX, 0);
    let book = brief::book();
    for number in stored()?.len()..plan.games as usize {
        let (round, ours) = (number / 2, Side::BOTH[number % 2]);
        let opening: Opening = book[round % book.len()].clone();
        let engines = BySide::from_fn(|side| if side == ours { &model } else { opponent }.clone());
        let (pool, round, control) = (pool.clone(), round as u32 + 1, TimeControl::Depth(*depth));
        let spec = GameSpec {
            pool,
            round,
            engines,
            opening,
            control,
            limits,
            wasm: None,
            time_percent: None,
        };
        let mut solver = Solver { caller: &mut caller, prompt, stopped: None };
        let mut engine = EnginePlayer::new(launch.clone(), opponent.clone(), limits).patient();
        let (white, black): (&mut dyn Player, &mut dyn Player) = if ours == Side::White {
            (&mut solver, &mut engine)
        } else {
            (&mut engine, &mut solver)
        };
        let machine = Machine { speed: 0, ..referee::measure_machine() };
        let game = referee::play(spec, BySide { white, black }, machine).map_err(Failure::void)?;
        solver.stopped.map_or(Ok(()), Err)?;
        if let (None, Some(fault)) = (game.result, game.faults.first()) {
            return Err(Error::Stopped(fault.detail.clone()));
        }
        store.add_game(game)?;
    }
    Ok(stored()?)
}

/// A model that is asked each position as if it were a puzzle's. It has no clock.
struct Solver<'a, 'b> {
    caller: &'a mut Caller<'b>,
    prompt: &'a Prompt,
    stopped: Option<Error>,
}

impl Player for Solver<'_, '_> {
    fn start(&mut self, _: &mut Log) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        let position = Position::open(turn.board.fen());
        let answer = match self.caller.put(&[(self.prompt, &position)], false) {
            Ok(mut answers) => answers.remove(0).0,
            Err(error) => return Err(Failure::void(self.stopped.insert(error))),
        };
        answer.text.lines().for_each(|line| log.add(records::Stream::Stdout, line.as_bytes()));
        let (cause, detail) = match (answer.judgement.played, answer.judgement.verdict) {
            (Some(played), _) => return Ok(Answer::new(played)),
            (_, Verdict::Illegal) => (Termination::IllegalMove, "named no one legal move"),
            (_, Verdict::Unparseable) => {
                (Termination::MalformedMove, "gave no JSON object with a move")
            }
            _ => (Termination::Void, "the provider failed"),
        };
        Err(Failure::new(cause, detail).with_text(&answer.text))
    }

    fn finish(&mut self, _: &mut Log) {}
}
