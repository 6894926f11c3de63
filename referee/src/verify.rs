//! Comparing a wasm game with its replay.

use std::fmt;

use records::{GameRecord, LogLine, MoveRecord, Stream};
use serde::Serialize;

/// The first place at which a replay departs from a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// How many plies had been played, the opening's included.
    pub ply: u32,
    /// What differs: `move`, `clock`, `report`, `line` or `ending`.
    pub what: &'static str,
    pub stored: String,
    pub replayed: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Difference { ply, what, stored, replayed } = self;
        write!(f, "the {what} after ply {ply} is stored as `{stored}`, and replays as `{replayed}`")
    }
}

/// Compares every move, clock reading and raw line, and the ending. Only the figures that a native
/// engine gives for `time` and `nps` may differ.
pub fn first_difference(stored: &GameRecord, replayed: &GameRecord) -> Option<Difference> {
    type Aspect = fn(&GameRecord) -> Vec<Fact>;
    let aspects: [(&str, Aspect); 5] = [
        ("move", |game| of_moves(game, |played| format!("{} by {}", played.uci, played.side))),
        ("clock", |game| of_moves(game, clock)),
        ("report", |game| of_moves(game, report)),
        ("line", |game| game.log.iter().map(|line| (line.ply, raw_line(game, line))).collect()),
        ("ending", |game| vec![(game.plies(), ending(game))]),
    ];
    aspects
        .into_iter()
        .filter_map(|(what, aspect)| compare(what, &aspect(stored), &aspect(replayed)))
        .min_by_key(|difference| difference.ply)
}

/// Something that a record says, in words, with its ply.
type Fact = (u32, String);

fn compare(what: &'static str, stored: &[Fact], replayed: &[Fact]) -> Option<Difference> {
    let agreed = stored.iter().zip(replayed).take_while(|(one, other)| one == other).count();
    let (stored, replayed) = (stored.get(agreed), replayed.get(agreed));
    let ply = stored.iter().chain(&replayed).map(|(ply, _)| *ply).min()?;
    let text = |fact: Option<&Fact>| fact.map_or("nothing", |(_, text)| text).to_owned();
    Some(Difference { ply, what, stored: text(stored), replayed: text(replayed) })
}

fn of_moves(game: &GameRecord, describe: fn(&MoveRecord) -> String) -> Vec<Fact> {
    (game.spec.opening.moves.len() as u32..).zip(game.moves.iter().map(describe)).collect()
}

fn clock(played: &MoveRecord) -> String {
    let left = played.clock_us.map(|us| format!(", {us} us left")).unwrap_or_default();
    format!("{} us charged, {} us excused{left}", played.charged_us, played.excused_us)
}

fn report(MoveRecord { score, depth, nodes, .. }: &MoveRecord) -> String {
    serde_json::json!({"score": score, "depth": depth, "nodes": nodes}).to_string()
}

fn ending(game: &GameRecord) -> String {
    let GameRecord { result, termination, faults, id_names, .. } = game;
    serde_json::json!([result, termination, faults, id_names]).to_string()
}

fn raw_line(game: &GameRecord, line: &LogLine) -> String {
    let mut text = line.text.escape_ascii().to_string();
    let is_native = game.spec.engines[line.side].program.backend().is_native();
    if is_native && line.stream == Stream::Stdout && text.starts_with("info ") {
        let mut words: Vec<_> = text.split(' ').collect();
        for at in 1..words.len() {
            if matches!(words[at - 1], "time" | "nps") {
                words[at] = "*";
            }
        }
        text = words.join(" ");
    }
    format!("{} us {} {} {text}", line.at_us, line.side, line.stream.mark())
}
