//! Whole games of a prompted model against an engine, under the referee's rules.

use records::{
    BySide, Digest, Engine, GameRecord, GameSpec, Limits, Machine, Program, Side, Termination,
    TimeControl,
};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};
use serde::Serialize;
use serde_json::json;
use store::{Filter, GameSummary, Lock, Store};
use tournament::Record;

use crate::{
    Error, Ledger, Models, Phase, Position, Prompt, Spending, Terms, Verdict, caller::Caller,
    prompt::FORMAT,
};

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

/// The games of one model and prompt, earlier sittings included.
#[derive(Clone, Debug, Serialize)]
pub struct RolledOut {
    /// The games, the earliest first.
    pub games: Vec<GameSummary>,
    /// The model's results in them.
    pub record: Record,
    /// What its calls in them used.
    pub usage: Spending,
}

impl Rollouts {
    /// Two games under the baseline prompt, at the paper's depth.
    pub fn new(label: String, opponent: Engine) -> Rollouts {
        let (prompt, max_plies) = (Prompt::default(), brief::LIMITS.max_plies);
        Rollouts { label, prompt, opponent, depth: 20, games: 2, max_plies }
    }

    fn pool(&self) -> String {
        format!("{POOL},depth:{},max-plies:{}", self.depth, self.max_plies)
    }

    /// Plays the game `number`, from 0.
    fn play(
        &self,
        number: usize,
        model: &Engine,
        launch: &Launch,
        caller: Caller,
    ) -> Result<GameRecord, Error> {
        let (round, ours, book) = (number / 2, Side::BOTH[number % 2], brief::book());
        let limits = Limits { max_plies: self.max_plies, watchdog_ms: 3_600_000, ..brief::LIMITS };
        let engines =
            BySide::from_fn(|side| if side == ours { model } else { &self.opponent }.clone());
        let mut spec = GameSpec::new(self.pool(), engines, TimeControl::Depth(self.depth), limits);
        (spec.round, spec.opening) = (round as u32 + 1, book[round % book.len()].clone());
        let mut solver = Solver { caller, prompt: &self.prompt, stopped: None };
        let mut engine = EnginePlayer::new(launch.clone(), self.opponent.clone(), limits).patient();
        let (white, black): (&mut dyn Player, &mut dyn Player) = match ours {
            Side::White => (&mut solver, &mut engine),
            Side::Black => (&mut engine, &mut solver),
        };
        let machine = Machine { speed: 0, ..referee::measure_machine() };
        let game = referee::play(spec, BySide { white, black }, machine).map_err(Failure::void)?;
        solver.stopped.map_or(Ok(()), Err)?;
        match (game.result, game.faults.first()) {
            (None, Some(fault)) => Err(Error::Stopped(fault.detail.clone())),
            _ => Ok(game),
        }
    }
}

/// Plays the games that are lacking, and stores each with the home's others.
pub fn roll_out(
    store: &Store,
    launch: &Launch,
    models: &Models,
    plan: &Rollouts,
    terms: &Terms,
) -> Result<RolledOut, Error> {
    let player = json!([models.target.settings().identity(), FORMAT, plan.prompt]);
    let player = Digest::of(player.to_string());
    let _alone = Lock::take(store, &format!("rollouts-{player:.16}"), "the same rollouts")?;
    let ledger = Ledger::open(store)?;
    let model = Engine::new(format!("{}-{player:.6}", plan.label), Program::Absent, "");
    store.add_guest(&model)?;

    let engines = vec![model.name.clone(), plan.opponent.name.clone()];
    let mut filter = Filter::of_pool(plan.pool());
    filter.engines = engines;
    let stored = || store.last_games(&filter, u32::MAX, 0);
    let (finished, mut usage) = (stored()?.len(), Spending::default());
    for number in 0..finished.max(plan.games as usize) {
        // Each game has calls of its own, so that it finds them whichever games were skipped.
        let scope = Digest::of(format!("{player} {} {} {number}", plan.pool(), plan.opponent.name));
        if number >= finished {
            let spent_before = terms.spent_before + usage.cost_usd.unwrap_or(0.0);
            let caller = Caller::new(models, Terms { spent_before, ..*terms }, &ledger, scope)?;
            store.add_game(plan.play(number, &model, launch, caller)?)?;
        }
        usage = usage.and(ledger.spending(scope)?);
    }
    let (games, mut record) = (stored()?, Record::default());
    for game in &games {
        let side = if game.white == model.name { Side::White } else { Side::Black };
        if let Some(result) = game.result {
            record.add(result.half_points(side), 1);
        }
    }
    Ok(RolledOut { games, record, usage })
}

/// A model that is asked each position as if it were a puzzle's. It has no clock.
struct Solver<'a> {
    caller: Caller<'a>,
    prompt: &'a Prompt,
    stopped: Option<Error>,
}

impl Player for Solver<'_> {
    fn start(&mut self, _: &mut Log) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        let position = Position::open(turn.board.fen());
        let answer = match self.caller.put(Phase::Evaluation, &[(self.prompt, &position)], false) {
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
