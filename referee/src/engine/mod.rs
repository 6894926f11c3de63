//! The player that is a UCI engine in the jail, native or WebAssembly.

mod lines;
mod link;
mod metered;
mod native;
mod probe;
mod stopwatch;
mod time_used;
mod wasm;

use std::{path::PathBuf, time::Duration};

use records::{Engine, Limits, PositionForm, Termination, WasmRules};
use sandbox::{Jail, Program, wasm::Module};

use self::{
    link::{Broken, Link},
    metered::Meter,
    native::NativeLink,
    wasm::WasmLink,
};
pub use self::{
    probe::{Probe, probe},
    time_used::TimeUsed,
};
use crate::{
    Answer, Failure, Log, Player, Turn,
    clock::millis,
    uci::{self, Info, Message},
};

/// How long an engine may take over `quit` before it is killed.
const QUIT_GRACE: Duration = Duration::from_millis(100);

/// More options than this are not remembered.
const MAX_OPTIONS: usize = 1000;

/// Where and how an engine is run.
#[derive(Clone)]
pub struct Launch {
    /// The jail.
    pub jail: Jail,
    /// The file that holds the engine's program, or its compiled module.
    pub executable: PathBuf,
    /// The core that it is pinned to.
    pub core: Option<usize>,
    /// How virtual time is counted, if the game is played in it.
    pub wasm: Option<WasmRules>,
    /// Where its time is added up.
    pub time_used: TimeUsed,
}

impl Launch {
    /// For a native engine in real time, on any core.
    pub fn new(jail: &Jail, executable: PathBuf) -> Launch {
        Launch {
            jail: jail.clone(),
            executable,
            core: None,
            wasm: None,
            time_used: TimeUsed::default(),
        }
    }
}

/// A UCI engine in the jail. It is started for one game, and is paused whenever it is not its turn.
pub struct EnginePlayer {
    launch: Launch,
    engine: Engine,
    limits: Limits,
    /// The process, until it fails.
    link: Option<Box<dyn Link>>,
    offered_options: Vec<(String, Option<i64>)>,
    last_answer: Option<String>,
    reused: bool,
    patient: bool,
}

impl EnginePlayer {
    /// A player that has yet to be started.
    pub fn new(launch: Launch, engine: Engine, limits: Limits) -> EnginePlayer {
        EnginePlayer {
            launch,
            engine,
            limits,
            link: None,
            offered_options: Vec::new(),
            last_answer: None,
            reused: false,
            patient: false,
        }
    }

    /// Keeps the process from game to game, with `ucinewgame` between. Only for an engine that is
    /// trusted to forget.
    pub fn reused(self) -> EnginePlayer {
        EnginePlayer { reused: true, ..self }
    }

    /// Tolerates a busy machine. Use it where only the result of a search matters, and not its time.
    pub fn patient(self) -> EnginePlayer {
        EnginePlayer { patient: true, ..self }
    }

    /// The least value of one of its options, once it has started.
    pub fn option_minimum(&self, name: &str) -> Option<i64> {
        self.offered_options.iter().find(|offered| offered.0.eq_ignore_ascii_case(name))?.1
    }

    pub(crate) fn offers_option(&self, name: &str) -> bool {
        self.offered_options.iter().any(|offered| offered.0.eq_ignore_ascii_case(name))
    }

    pub(crate) fn set_position_form(&mut self, form: PositionForm) {
        self.engine.position_form = form;
    }

    /// Begins another game in the same process.
    pub(crate) fn new_game(&mut self, log: &mut Log) -> Result<(), Failure> {
        let mut link = self.take_link()?;
        self.get_ready(&mut *link, &[], millis(self.limits.handshake_ms), log)?;
        self.link = Some(link);
        Ok(())
    }

    /// Has the engine search a position that has nothing to do with the last one.
    pub(crate) fn search(
        &mut self,
        turn: Turn,
        first: &[&str],
        log: &mut Log,
        on_info: impl FnMut(&Info),
    ) -> Result<Answer, Failure> {
        self.last_answer = None;
        self.ask_move(turn, first, log, on_info)
    }

    fn spawn(&self) -> Result<Box<dyn Link>, Failure> {
        let memory_bytes = u64::from(self.limits.memory_mib) << 20;
        let (Launch { jail, executable, core, wasm, time_used }, engine) =
            (&self.launch, &self.engine);
        let link: Result<Box<dyn Link>, _> = match (engine.program.backend().is_native(), wasm) {
            (true, _) => {
                let process = jail.spawn(&Program {
                    executable: executable.clone(),
                    name: engine.file_name.clone(),
                    args: engine.args.clone(),
                    readable: engine.readable.clone(),
                    folder: engine.folder.clone(),
                    core: *core,
                    memory_bytes,
                });
                process.map(|process| {
                    Box::new(NativeLink::new(
                        process,
                        memory_bytes,
                        self.patient,
                        time_used.clone(),
                    )) as _
                })
            }
            (false, Some(rules)) => {
                let arguments =
                    [&engine.file_name].into_iter().chain(&engine.args).cloned().collect();
                let (compiled, rules) = (executable.clone(), rules.clone());
                let guest = jail.host(&Module { compiled, arguments, memory_bytes, rules }, *core);
                let watchdog = millis(self.limits.watchdog_ms);
                guest.map(|guest| Box::new(WasmLink::new(guest, memory_bytes, watchdog)) as _)
            }
            (false, None) => return Err(Failure::void("a wasm engine plays only in wasm games")),
        };
        link.map_err(|error| Failure::void(format!("cannot start {}: {error}", engine.name)))
    }

    /// What gives a native engine its virtual time.
    fn meter(&self) -> Option<Meter> {
        let rules =
            self.launch.wasm.as_ref().filter(|_| self.engine.program.backend().is_native())?;
        Some(Meter { nodes_per_ms: rules.nodes_per_ms, watchdog: millis(self.limits.watchdog_ms) })
    }

    fn shake_hands(
        &mut self,
        link: &mut dyn Link,
        log: &mut Log,
    ) -> Result<Option<String>, Failure> {
        let allowed = millis(self.limits.handshake_ms);
        let mut id_name = None;
        self.offered_options.clear();
        let greeted = link.ask(&["uci"], allowed, log, &mut |line| {
            match uci::parse(line) {
                Message::IdName(name) => id_name = Some(name),
                Message::Option(name, minimum) if self.offered_options.len() < MAX_OPTIONS => {
                    self.offered_options.push((name, minimum));
                }
                message => return message == Message::UciOk,
            }
            false
        });
        let spent = greeted.map_err(|broken| self.unready(broken, link, "uciok"))?;
        let options: Vec<_> =
            self.engine.options.iter().map(|(name, value)| uci::set_option(name, value)).collect();
        self.get_ready(link, &options, allowed.saturating_sub(spent.charged), log)?;
        Ok(id_name)
    }

    /// Sends `first`, announces a new game, and waits until the engine is ready for it.
    fn get_ready(
        &mut self,
        link: &mut dyn Link,
        first: &[String],
        allowed: Duration,
        log: &mut Log,
    ) -> Result<(), Failure> {
        self.last_answer = None;
        let commands: Vec<_> =
            first.iter().map(String::as_str).chain(["ucinewgame", "isready"]).collect();
        let ready =
            link.ask(&commands, allowed, log, &mut |line| uci::parse(line) == Message::ReadyOk);
        ready.map(drop).map_err(|broken| self.unready(broken, link, "readyok"))
    }

    fn unready(&self, broken: Broken, link: &dyn Link, awaited: &str) -> Failure {
        let allowed = self.limits.handshake_ms;
        let detail = format!("did not say {awaited} within {allowed} ms of its start");
        let mut failure =
            explain(broken, link, Failure::new(Termination::HandshakeTimeout, detail));
        if failure.cause == Termination::Crash {
            failure.cause = Termination::FailedToStart;
        }
        failure
    }

    /// The process, which the caller puts back unless it fails.
    fn take_link(&mut self) -> Result<Box<dyn Link>, Failure> {
        self.link.take().ok_or_else(|| Failure::void("the engine is not running"))
    }

    fn ask_move(
        &mut self,
        turn: Turn,
        first: &[&str],
        log: &mut Log,
        mut on_info: impl FnMut(&Info),
    ) -> Result<Answer, Failure> {
        let mut link = self.take_link()?;
        let (position, go) = (uci::position(turn.board, self.engine.position_form), uci::go(turn));
        let commands = [first, &["isready", &position, &go]].concat();

        // Whatever comes before `readyok` is left over from the last turn. A search thread can still
        // slip a copy of its last answer in after it; no move is legal twice in a row, so that copy
        // is passed over too, and judged only if nothing follows it.
        let (mut ready, mut repeated) = (false, false);
        let mut answer = Answer::default();
        let allowed = self.meter().map_or(turn.allowed[turn.board.side()], |meter| meter.watchdog);
        let outcome = link.ask(&commands, allowed, log, &mut |line| {
            match uci::parse(line) {
                Message::ReadyOk => ready = true,
                Message::Info(info) if ready => {
                    on_info(&info);
                    note_progress(&mut answer, &info);
                }
                Message::BestMove(text) if ready => {
                    answer.text = text.to_owned();
                    let spare = !repeated && self.last_answer.as_deref() == Some(text);
                    repeated |= spare;
                    return !spare;
                }
                _ => {}
            }
            false
        });
        answer.spent = match outcome {
            Ok(spent) => spent,
            Err(Broken::Late) if repeated => {
                let detail = format!("{} is its last move again", answer.text);
                return Err(Failure::new(Termination::IllegalMove, detail).with_text(&answer.text));
            }
            Err(broken) => {
                let silence = if ready { "gave no move in time" } else { "did not answer isready" };
                return Err(explain(broken, &*link, Failure::new(Termination::Timeout, silence)));
            }
        };
        (self.link, self.last_answer) = (Some(link), Some(answer.text.clone()));
        Ok(answer)
    }
}

impl Player for EnginePlayer {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        let running = self.link.take().filter(|_| self.reused);
        let mut link = running.map_or_else(|| self.spawn(), Ok)?;
        let id_name = self.shake_hands(&mut *link, log);
        let id_name =
            if self.meter().is_some() { id_name.map_err(metered::excuse) } else { id_name }?;
        self.link = Some(link);
        Ok(id_name)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        let Some(meter) = self.meter() else { return self.ask_move(turn, &[], log, |_| {}) };
        let asked = meter.turn(turn, &self.engine);
        let answer = self.ask_move(asked, &[], log, |_| {}).map_err(metered::excuse)?;
        meter.charge(answer, asked, log)
    }

    fn finish(&mut self, log: &mut Log) {
        if let Some(mut link) = self.link.take_if(|_| !self.reused) {
            // The result stands however the engine leaves.
            let _ = link.ask(&["quit"], QUIT_GRACE, log, &mut |_| false);
        }
    }
}

/// The failure behind a broken exchange, with the engine's last words.
fn explain(broken: Broken, link: &dyn Link, if_late: Failure) -> Failure {
    let failure = match broken {
        Broken::Late => if_late,
        Broken::Failed(failure) => failure,
    };
    match link.output().last_words(failure.cause) {
        Some(text) if !failure.is_void() => failure.with_text(&text),
        _ => failure,
    }
}

fn note_progress(answer: &mut Answer, info: &Info) {
    answer.nodes = info.nodes.or(answer.nodes);
    if info.multipv.is_none_or(|line| line <= 1) && (info.score.is_some() || answer.score.is_none())
    {
        answer.score = info.score;
        answer.depth = info.depth.or(answer.depth);
    }
}
