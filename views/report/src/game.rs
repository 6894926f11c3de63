//! One game: its moves, its clocks, and what went wrong in it.

use jiff::Timestamp;
use records::{
    BySide, Engine, Fault, GameRecord, GameSpec, Limits, LogLine, Machine, MoveRecord, Opening,
    Origin, PositionForm, Side, Stream, WasmRules,
};
use referee::{Board, IllegalLine};
use serde::Serialize;
use shakmaty::{File, Position, Rank, Square};
use store::{GameId, GameSummary};

use crate::{FaultStory, Repro, Table};

/// How many raw lines are shown with a fault, and how much of each.
const FAULT_LINES: usize = 12;
const FAULT_LINE_CHARS: usize = 160;

#[derive(Serialize)]
pub struct GameJson<'a> {
    #[serde(flatten)]
    summary: GameSummary,
    started: Option<Timestamp>,
    machine: &'a Machine,
    engines: &'a BySide<Engine>,
    id_names: &'a BySide<Option<String>>,
    limits: Limits,
    opening: &'a Opening,
    fen: String,
    faults: &'a [Fault],
    moves: &'a [MoveRecord],
    origin: &'a Option<Origin>,
    wasm: &'a Option<WasmRules>,
    time_percent: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<Vec<LogLineJson>>,
}

#[derive(Serialize)]
struct LogLineJson {
    at_us: u64,
    ply: u32,
    side: Side,
    stream: Stream,
    text: String,
}

impl<'a> GameJson<'a> {
    pub fn new(
        summary: GameSummary,
        game: &'a GameRecord,
        with_log: bool,
    ) -> Result<Self, IllegalLine> {
        let line = |line @ &LogLine { at_us, ply, side, stream, .. }: &LogLine| LogLineJson {
            at_us,
            ply,
            side,
            stream,
            text: text(line),
        };
        Ok(GameJson {
            summary,
            started: game.known_start(),
            machine: &game.machine,
            engines: &game.spec.engines,
            id_names: &game.id_names,
            limits: game.spec.limits,
            opening: &game.spec.opening,
            fen: Board::after(game)?.fen(),
            faults: &game.faults,
            moves: &game.moves,
            origin: &game.origin,
            wasm: &game.spec.wasm,
            time_percent: game.spec.time_percent,
            log: with_log.then(|| game.log.iter().map(line).collect()),
        })
    }
}

/// The raw log, with the engines' bytes exactly as they came.
pub fn raw_log(game: &GameRecord) -> Vec<u8> {
    game.log.iter().flat_map(|line| [prefix(line).as_bytes(), &line.text, b"\n"].concat()).collect()
}

/// The raw log as text, without a line end after its last line.
pub fn log(game: &GameRecord) -> String {
    game.log.iter().map(|line| prefix(line) + &text(line)).collect::<Vec<_>>().join("\n")
}

/// The game in words: its moves, its last position, its clocks, and each fault with the lines before it.
pub fn describe(id: GameId, game: &GameRecord) -> Result<String, IllegalLine> {
    let board = Board::after(game)?;
    let mut parts = vec![
        format!("{}\n{}", heading(id, game), where_played(id, game)),
        textwrap::fill(&board.numbered_moves().join(" ").replace(". ", "."), 100),
        format!("{}\n{}", diagram(&board), board.fen()),
    ];
    if game.moves.iter().any(|played| played.charged_us > 0) {
        parts.push(clocks(game).to_string());
    }
    for fault in &game.faults {
        parts.extend([blame(game, fault), last_lines(game, fault.side)]);
    }
    if !game.log.is_empty() {
        parts.push(format!("The whole raw log: chessbench game {id} --uci"));
    }
    if let Ok(Repro { engine, .. }) = Repro::new(game) {
        parts.push(format!("To reproduce the fault of {engine}: chessbench game {id} --repro"));
    }
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n\n"))
}

fn heading(id: GameId, game: &GameRecord) -> String {
    let GameSpec { engines, control, pool, round, .. } = &game.spec;
    let (white, black) = (&engines.white.name, &engines.black.name);
    let (result, ending) = (crate::result(game.result), game.termination.words());
    let started = game.known_start().map(|at| at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string());
    let (plies, started) = (game.plies(), started.as_deref().unwrap_or("date unknown"));
    format!(
        "Game {id}: {white} - {black}  {result}  ({ending})\n\
         {control}, pool {pool}, round {round}, {plies} plies, {started}"
    )
}

/// Where it was played, and in what kind of time.
fn where_played(id: GameId, game: &GameRecord) -> String {
    let Machine { cpu, speed, worker } = &game.machine;
    if let Some(origin) = &game.origin {
        return format!("Refereed elsewhere, and imported as `{}`", origin.label);
    }
    if *speed == 0 {
        return "The machine was not measured".to_owned();
    }
    let by = worker.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    let time = match (game.spec.time_percent, &game.spec.wasm) {
        (Some(percent), _) => format!(", so the engines had {percent}% of the time"),
        (_, Some(_)) => format!(", in virtual time; `chessbench verify {id}` replays it"),
        _ => String::new(),
    };
    let millions = *speed as f64 / 1e6;
    format!("Played{by} on {cpu}, whose core ran perft at {millions:.0} million nodes/s{time}")
}

fn blame(game: &GameRecord, fault: &Fault) -> String {
    let who = match fault.side {
        Some(side) => format!("{} ({side})", game.spec.engines[side].name),
        None => "No engine's fault".to_owned(),
    };
    let story = FaultStory::new(game, fault).map(|story| story.sentence);
    let story = story.or_else(|| Some(format!("Text: {}", fault.text.as_ref()?)));
    let offending = story.map(|text| format!("\n{text}")).unwrap_or_default();
    format!("{who}: {}: {}{offending}", fault.cause.words(), fault.detail)
}

fn diagram(board: &Board) -> String {
    let rank = |rank: Rank| {
        let piece = |file| board.position().board().piece_at(Square::from_coords(file, rank));
        let square = |file| [' ', piece(file).map_or('.', |piece| piece.char())];
        let squares: String = File::ALL.into_iter().flat_map(square).collect();
        format!("{} {squares}\n", rank.char())
    };
    Rank::ALL.into_iter().rev().map(rank).collect::<String>() + "   a b c d e f g h\n"
}

fn clocks(game: &GameRecord) -> Table {
    let mut table = Table::new(&[
        "Side", "Engine", ">Moves", ">Used", ">Longest", ">Overrun", ">Excused", ">Clock",
    ]);
    let seconds = |us: u64| format!("{:.3} s", us as f64 / 1e6);
    for side in Side::BOTH {
        let engine = &game.spec.engines[side];
        let form =
            if engine.position_form == PositionForm::BareFen { " (sent bare FENs)" } else { "" };
        let moves: Vec<_> = game.moves.iter().filter(|played| played.side == side).collect();
        let charged = || moves.iter().map(|played| played.charged_us);
        let (used, longest) = (seconds(charged().sum()), seconds(charged().max().unwrap_or(0)));
        let overrun = seconds(game.worst_overrun(side).as_micros() as u64);
        let excused = seconds(moves.iter().map(|played| played.excused_us).sum());
        let clock = moves.last().and_then(|played| played.clock_us).map_or("-".to_owned(), seconds);
        let name = format!("{}{form}", engine.name);
        table.row(&[&side, &name, &moves.len(), &used, &longest, &overrun, &excused, &clock]);
    }
    table
}

/// The last raw lines of one side, or of both. A long line keeps both its ends.
fn last_lines(game: &GameRecord, side: Option<Side>) -> String {
    let lines: Vec<_> =
        game.log.iter().filter(|line| side.is_none_or(|side| side == line.side)).collect();
    let shorten = |line: &&LogLine| {
        let chars: Vec<char> = text(line).chars().collect();
        let half = FAULT_LINE_CHARS / 2;
        let shown = match chars.len() > FAULT_LINE_CHARS {
            true => [&chars[..half], &[' ', '…', ' '], &chars[chars.len() - half..]].concat(),
            false => chars,
        };
        prefix(line) + &String::from_iter(shown)
    };
    let last = &lines[lines.len().saturating_sub(FAULT_LINES)..];
    last.iter().map(shorten).collect::<Vec<_>>().join("\n")
}

fn prefix(line: &LogLine) -> String {
    format!("{:10.6} {} {} ", line.at_us as f64 / 1e6, line.side, line.stream.mark())
}

fn text(line: &LogLine) -> String {
    String::from_utf8_lossy(&line.text).into_owned()
}
