//! The fast score: how quickly an engine loses ground to Stockfish in a few short games.
//!
//! A game's result is one bit for seconds of play, while Stockfish's opinion grades every move. Nothing
//! that the engine says is used, except for its moves.

use std::{
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use brief::LIMITS;
use play::{PlayContext, RandomOpenings};
use rating::{Effort, STANDARD_SPEED};
use records::{
    BySide, Engine, GameRecord, GameSpec, Machine, Pool, Side, StopFlag, Termination, TimeControl,
};
use referee::{EnginePlayer, Launch, Player};

use crate::{Error, Score, judge::Judge, reward};

/// The control of the games that are measured, and the engine's moves in each at most.
const MEASURED: (TimeControl, usize) = (TimeControl::MoveTime(50), 20);
/// The same for one game before those, which shows only that the engine can keep to a clock.
const ON_A_CLOCK: (TimeControl, usize) =
    (TimeControl::Clock { initial_ms: 2000, increment_ms: 100 }, 4);
/// No game begins once the engine has made this many measured moves, or played this many games.
const MOVES: usize = 180;
const MOST_GAMES: u64 = 40;
/// Nor does one begin this long after the check began, as on a slow machine, if this many were played.
const TIME: Duration = Duration::from_secs(17);
const LEAST_GAMES: u64 = 4;
const MOST_VOIDS: u32 = 10;

/// Checks the engine and plays its games, all on one reserved core.
pub fn try_out(
    PlayContext { store, jail, stop, .. }: PlayContext,
    stockfish: PathBuf,
    mut engine: Engine,
    mut score: Score,
) -> Result<Score, Error> {
    let (found, core) = (engines::launch(store, jail, &engine)?, engines::reserve_core(store)?);
    let launch = Launch { core: Some(core.index), ..found };
    let stockfish = Launch { executable: stockfish, ..launch.clone() };
    let on_the_core = || {
        core.pin_this_thread()?;
        let deadline = Instant::now() + TIME;
        let (check, form) = referee::check(&launch, &engine, LIMITS, LIMITS.grace_ms)
            .map_err(|void| Error::Unscored(void.detail))?;
        engine.position_form = form;
        score.checked(&check);
        if referee::forfeiting_checks(&check).next().is_none() {
            let analyst = engines::start_stockfish(stockfish.clone())?;
            score.stockfish = analyst.name().map(str::to_owned);
            let (judge, openings) =
                (Judge::new(stockfish), RandomOpenings::beyond_the_book(score.seed, analyst));
            Games { launch, engine, judge, openings, stop, voids: 0 }
                .measure(&mut score, deadline)?;
        }
        Ok(score)
    };
    thread::scope(|scope| scope.spawn(on_the_core).join().expect("the games do not panic"))
}

struct Games<'a> {
    launch: Launch,
    engine: Engine,
    judge: Judge,
    openings: RandomOpenings,
    stop: &'a StopFlag,
    voids: u32,
}

impl Games<'_> {
    /// Plays until there are enough moves or the engine forfeits, and gives `score` its reward.
    fn measure(&mut self, score: &mut Score, deadline: Instant) -> Result<(), Error> {
        let (mut moves, mut loss, mut thinking_us, mut speed) = (0, 0, 0, 0);
        let has_time = |games| games < LEAST_GAMES || Instant::now() < deadline;
        while moves < MOVES && score.games < MOST_GAMES && has_time(score.games) {
            let side = Side::BOTH[score.games as usize % 2];
            let (control, length) = if score.games == 0 { ON_A_CLOCK } else { MEASURED };
            let game = self.play(side, control, length)?;
            score.games += 1;
            if let Some(fault) = game.faults.iter().find(|fault| fault.side == Some(side)) {
                score.forfeited(fault);
                score.reward = reward::forfeiting(moves as f64 / MOVES as f64);
                return Ok(());
            }
            if control == MEASURED.0 {
                let own_moves = game.moves.iter().filter(|played| played.side == side).count();
                let result = game.result.filter(|_| game.termination != Termination::Resignation);
                loss += self.judge.gain(!side, result);
                moves += own_moves;
                thinking_us += own_moves as u64 * game.thinking().time_us[side].unwrap_or(0);
                speed = speed.max(game.machine.speed);
            }
        }
        let moves = moves.max(1) as f64;
        let effort =
            Effort::new(thinking_us as f64 / 1000.0 / moves, speed as f64 / STANDARD_SPEED);
        score.loss_per_move = Some(f64::from(loss) / moves);
        score.reward = reward::losing(f64::from(loss) / moves, effort);
        Ok(())
    }

    /// A game that is not void, in which the engine has `side`. As in a rated game, its process is new.
    fn play(
        &mut self,
        side: Side,
        control: TimeControl,
        length: usize,
    ) -> Result<GameRecord, Error> {
        let opening = (self.openings.next(!side))
            .map_err(|failure| Error::Unscored(format!("Stockfish failed: {}", failure.detail)))?;
        let engines =
            BySide::from_fn(|it| if it == side { self.engine.clone() } else { Judge::engine() });
        let spec = GameSpec { opening, ..GameSpec::new(Pool::STANDARD, engines, control, LIMITS) };
        self.judge.moves = length;
        while !self.stop.is_set() {
            let game = self.referee(spec.clone(), side, referee::measure_machine());
            let is_its_own = |fault: &&records::Fault| fault.side == Some(side);
            let mut others = game.faults.iter().filter(|fault| !is_its_own(fault));
            let Some(ours) = others.find(|fault| fault.cause != Termination::Resignation) else {
                return Ok(game);
            };
            self.voids += 1;
            if self.voids >= MOST_VOIDS {
                return Err(Error::Unscored(ours.detail.clone()));
            }
        }
        Err(Error::Interrupted)
    }

    fn referee(&mut self, spec: GameSpec, side: Side, machine: Machine) -> GameRecord {
        let mut player = EnginePlayer::new(self.launch.clone(), self.engine.clone(), LIMITS);
        let players: BySide<&mut dyn Player> = match side {
            Side::White => BySide { white: &mut player, black: &mut self.judge },
            Side::Black => BySide { white: &mut self.judge, black: &mut player },
        };
        referee::play(spec, players, machine).expect("the opening is legal")
    }
}
