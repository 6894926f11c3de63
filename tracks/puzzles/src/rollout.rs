//! Whole games of a prompted model against Stockfish, under the referee's rules.

use std::path::Path;

use records::{
    Backend, BySide, Digest, Engine, GameRecord, GameSpec, Limits, Machine, Pool, PoolKind,
    Program, Side, Termination, TimeControl,
};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};
use sandbox::Jail;
use serde::Serialize;
use serde_json::json;
use standings::Record;
use store::{Filter, GameSummary, Lock, Store};

use crate::{
    CallOptions, Error, Ledger, Phase, Position, Prompt, Spending, TargetOptions, Verdict,
    caller::Caller, prompt::FORMAT,
};

pub struct RolloutPlan {
    pub target: TargetOptions,
    /// How deeply Stockfish searches.
    pub depth: u32,
    /// How many games there are to be in all. Each opening of the book is played with both colours.
    pub games: u32,
    /// A game is drawn at this length.
    pub max_plies: u32,
}

/// The games of one model and prompt, including those that were stored before.
#[derive(Serialize)]
pub struct RolloutResults {
    /// The games, the earliest first.
    pub games: Vec<GameSummary>,
    /// The model's results in them.
    pub record: Record,
    /// What its calls in them used.
    pub usage: Spending,
}

impl RolloutPlan {
    fn pool(&self) -> Pool {
        let rules = [format!("depth:{}", self.depth), format!("max-plies:{}", self.max_plies)];
        Pool::new(PoolKind::Rollouts, Backend::Native, rules.into())
    }

    /// Plays the game `number`, from 0.
    fn play(
        &self,
        number: usize,
        model: &Engine,
        opponent: &Engine,
        launch: &Launch,
        mut solver: Solver,
    ) -> Result<GameRecord, Error> {
        let (round, ours, book) = (number / 2, Side::BOTH[number % 2], brief::book());
        let limits = Limits { max_plies: self.max_plies, watchdog_ms: 3_600_000, ..brief::LIMITS };
        let engines = BySide::from_fn(|side| if side == ours { model } else { opponent }.clone());
        let spec = GameSpec {
            round: round as u32 + 1,
            opening: book[round % book.len()].clone(),
            ..GameSpec::new(self.pool(), engines, TimeControl::Depth(self.depth), limits)
        };
        let mut engine = EnginePlayer::new(launch.clone(), opponent.clone(), limits).patient();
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
    plan: &RolloutPlan,
    home: &Path,
    config: &models::Config,
    options: CallOptions,
) -> Result<RolloutResults, Error> {
    let target = plan.target.target(home, config)?;
    let (prompt, clients) = (&target.first_prompt(), target.connect(None)?);
    let (jail, store) = (Jail::new()?, &Store::open(home)?);
    let opponent = engines::stockfish(store, &jail)?.engine;
    let launch = engines::launch(store, &jail, &opponent)?;
    let player = json!([target.spec.settings.identity(), FORMAT, prompt]);
    let player = Digest::of(player.to_string());
    let _lock = Lock::take(store, &format!("rollouts-{player:.16}"), "the same rollouts")?;
    let ledger = Ledger::open(store)?;
    let model = Engine::new(format!("{}-{player:.6}", target.label), Program::Absent, "");
    store.add_guest(&model)?;

    let engines = vec![model.name.clone(), opponent.name.clone()];
    let filter = Filter { engines, ..Filter::of_pool(&plan.pool()) };
    let stored = || store.last_games(&filter, u32::MAX, 0);
    let (finished, mut usage) = (stored()?.len(), Spending::default());
    for number in 0..finished.max(plan.games as usize) {
        // Each game stores its calls under its own scope, so that it can resume without replaying the others.
        let scope = Digest::of(format!("{player} {} {} {number}", plan.pool(), opponent.name));
        let spent_before = usage.cost_usd.unwrap_or(0.0);
        let caller = Caller::new(&clients, &options, &ledger, scope, spent_before)?;
        if number >= finished {
            let solver = Solver { caller, prompt, stopped: None };
            store.add_game(plan.play(number, &model, &opponent, &launch, solver)?)?;
        }
        usage = usage.plus(ledger.spending(scope)?);
    }
    let (games, mut record) = (stored()?, Record::default());
    for game in &games {
        let side = if game.white == model.name { Side::White } else { Side::Black };
        if let Some(result) = game.result {
            record.add(result.half_points(side), 1);
        }
    }
    Ok(RolloutResults { games, record, usage })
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
        let answer = match self.caller.ask(Phase::Evaluation, &[(self.prompt, &position)], false) {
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
