//! The commands that put an engine in the spot where it forfeited.

use records::{EngineName, GameRecord, Side, Stream};
use serde::Serialize;

/// `game --repro --json`.
#[derive(Serialize)]
pub struct Repro<'a> {
    pub engine: &'a EngineName,
    pub side: Side,
    /// All that the engine was sent, up to the command at which it failed.
    pub lines: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoRepro {
    #[error(
        "no engine forfeited this game; `chessbench games --forfeits` lists the forfeited games"
    )]
    NoForfeit,
    #[error("this game came without the commands that its engines were sent")]
    NoLog,
}

impl Repro<'_> {
    /// The earlier searches are kept, since a fault often depends on what they left behind.
    pub fn new(game: &GameRecord) -> Result<Repro<'_>, NoRepro> {
        let side = game.faults.iter().find_map(|fault| fault.side).ok_or(NoRepro::NoForfeit)?;
        let sent = game.log.iter().filter(|line| line.side == side && line.stream == Stream::Stdin);
        let mut lines: Vec<_> =
            sent.map(|line| String::from_utf8_lossy(&line.text).into_owned()).collect();
        lines.retain(|line| line != "quit");
        let engine = &game.spec.engines[side].name;
        if lines.is_empty() { Err(NoRepro::NoLog) } else { Ok(Repro { engine, side, lines }) }
    }
}
