//! `play_games`: a short match, refereed as rated games are.

use std::time::Duration;

use brief::{LIMITS, SPARRING_CONTROLS};
use harness::{Executable, Opponent};
use llm::ToolFault;
use play::RandomOpenings;
use records::{
    BySide, CheckReport, GameRecord, GameSpec, Machine, Opening, Pool, Side, Termination,
    TimeControl,
};
use referee::{Answer, EnginePlayer, Failure, Log, Player, TimeUsed, Turn};

use crate::{
    Contender, Session, opponent,
    report::{self, Match, Played, Stopped},
};

/// More forfeits than this would teach nothing new.
const MOST_FORFEITS: usize = 4;
/// One game may be void this often before the machine is given up on.
const MOST_VOIDS: u32 = 5;

/// Plays the match, and returns its report and what it costs of the budget.
pub fn play(
    session: &Session,
    build: &Executable,
    opponent: Opponent,
    pairs: u32,
    left: Duration,
) -> Result<(String, Duration), ToolFault> {
    let stockfish = engines::find_stockfish()?;
    let analyst =
        engines::start_stockfish(session.launch(stockfish.clone(), &TimeUsed::default()))?;
    let mut meter =
        Meter { session, time_used: TimeUsed::default(), refunded: Duration::ZERO, left };
    let mut own = session.contender("your engine", build, &meter.time_used);
    let check = examine(&mut own)?;
    if !referee::shook_hands(&check) {
        return Ok((report::cannot_start(&check), meter.cost()));
    }
    let (theirs, rating) = match opponent {
        Opponent::Previous(build) => {
            let mut previous = session.contender("previous", &build, &meter.time_used);
            examine(&mut previous)?;
            (previous, None)
        }
        Opponent::Rated(wanted) => {
            let stockfish = (&*stockfish, analyst.name().unwrap_or_default());
            let (rung, rating) = opponent::rung_near(session, stockfish, wanted, &meter.time_used);
            (rung, Some(rating))
        }
    };
    // Every call leaves less of the budget, so every call has other openings.
    let mut openings = RandomOpenings::from_the_start(left.as_millis() as u64, analyst);
    let mut result = Match { check, rating, games: Vec::new(), stopped: None };
    'pairs: for &control in SPARRING_CONTROLS.iter().cycle().take(pairs as usize) {
        let opening = openings.next(Side::White)?;
        for side in Side::BOTH {
            if result.forfeits().count() >= MOST_FORFEITS {
                result.stopped = Some(Stopped::Forfeits);
                break 'pairs;
            }
            let contenders = BySide::from_fn(|it| if it == side { &own } else { &theirs });
            match meter.play(contenders, &opening, control)? {
                Some(record) => result.games.push(Played::new(side, record)),
                None => {
                    result.stopped = Some(Stopped::Budget);
                    break 'pairs;
                }
            }
        }
    }
    Ok((report::games(&result), meter.cost()))
}

/// Runs the admission check, which also finds the form of `position` that rated games would send.
fn examine(contender: &mut Contender) -> Result<CheckReport, Failure> {
    let (check, form) =
        referee::check(&contender.launch, &contender.engine, LIMITS, LIMITS.grace_ms)?;
    contender.engine.position_form = form;
    Ok(check)
}

/// Keeps games within the budget.
struct Meter<'a> {
    session: &'a Session<'a>,
    time_used: TimeUsed,
    /// The time of void games, which is not the model's to pay.
    refunded: Duration,
    left: Duration,
}

impl Meter<'_> {
    fn cost(&self) -> Duration {
        (self.time_used.total() - self.refunded).mul_f64(self.session.price())
    }

    fn must_stop(&self) -> bool {
        self.cost() >= self.left || self.session.stop.is_set()
    }

    /// A game that is not void, or `None` if the budget runs out first.
    fn play(
        &mut self,
        contenders: BySide<&Contender>,
        opening: &Opening,
        control: TimeControl,
    ) -> Result<Option<GameRecord>, ToolFault> {
        let engines = BySide::from_fn(|side| contenders[side].engine.clone());
        let spec = GameSpec {
            opening: opening.clone(),
            ..GameSpec::new(Pool::STANDARD, engines, control, LIMITS)
        };
        let mut reason = String::new();
        for _ in 0..MOST_VOIDS {
            let before = self.time_used.total();
            let mut players = BySide::from_fn(|side| {
                let Contender { engine, launch } = contenders[side];
                MeteredPlayer {
                    player: EnginePlayer::new(launch.clone(), engine.clone(), LIMITS),
                    meter: self,
                }
            });
            let sides =
                BySide::<&mut dyn Player> { white: &mut players.white, black: &mut players.black };
            let game = referee::play(spec.clone(), sides, Machine::default())?;
            drop(players);
            if self.session.stop.is_set() {
                return Err("the games were interrupted".into());
            } else if game.termination != Termination::Void {
                return Ok(Some(game));
            } else if self.must_stop() {
                return Ok(None);
            }
            self.refunded += self.time_used.total() - before;
            reason = game.faults.into_iter().map(|fault| fault.detail).collect();
        }
        Err(reason.into())
    }
}

/// An engine whose game becomes void once the meter says stop.
struct MeteredPlayer<'a> {
    player: EnginePlayer,
    meter: &'a Meter<'a>,
}

impl MeteredPlayer<'_> {
    fn may_go_on(&self) -> Result<(), Failure> {
        if self.meter.must_stop() { Err(Failure::void("the match was stopped")) } else { Ok(()) }
    }
}

impl Player for MeteredPlayer<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        self.may_go_on().and_then(|()| self.player.start(log))
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        self.may_go_on().and_then(|()| self.player.think(turn, log))
    }

    fn finish(&mut self, log: &mut Log) {
        self.player.finish(log);
    }
}
