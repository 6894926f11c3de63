use std::fmt::Write;

use agents::Archive;
use records::{GameRecord, LogLine, MoveRecord, Pool, Score, Side, Stream};
use referee::Board;
use report::FaultStory;
use serde::Serialize;
use serde_json::{Value, json};
use store::GameId;

use crate::{Error, chart::Axis, site::Site, steps::Steps};

/// The score in centipawns that is drawn halfway to the edge of the graph, which is mate.
const HALFWAY_CP: f64 = 300.0;

/// Raw lines that follow each other at one ply, of one side and stream.
#[derive(Serialize)]
struct Lines {
    ply: u32,
    stream: Stream,
    offence: bool,
    text: String,
}

#[derive(Serialize)]
struct Page {
    #[serde(flatten)]
    about: Value,
    steps: Steps,
    log: Vec<Lines>,
}

impl Site {
    pub fn pgn(&self, id: GameId) -> Result<Vec<u8>, Error> {
        let mut game = self.store.game_without_log(id)?;
        let names = [&mut game.id_names.white, &mut game.id_names.black].into_iter().flatten();
        for text in game.faults.iter_mut().map(|fault| &mut fault.detail).chain(names) {
            *text = self.paths.hide(text).into_owned();
        }
        Ok(referee::pgn(&game, &id.to_string())?.into_bytes())
    }

    pub fn game(&self, id: GameId) -> Result<Vec<u8>, Error> {
        let game = self.store.game(id)?;
        let spec = &game.spec;
        let opening_plies = spec.opening.moves.len();
        let about_move =
            |ply: usize| ply.checked_sub(opening_plies + 1).map(|at| about(&game.moves[at]));
        let steps = Steps::new(&Board::after(&game)?.to_opening(), about_move)?;
        let stories: Vec<_> =
            game.faults.iter().map(|fault| FaultStory::new(&game, fault)).collect();
        let remark = || {
            game.log
                .iter()
                .rposition(|line| line.stream == Stream::Note)
                .filter(|_| !game.faults.is_empty())
        };
        let offence = stories.iter().flatten().map(|story| story.line).next().or_else(remark);
        let faults = game.faults.iter().zip(&stories).map(|(fault, story)| {
            let (who, story) = (fault.side.map(|side| &spec.engines[side].name), story.as_ref().map(|it| &it.sentence));
            json!({"who": who, "words": fault.cause.words(), "detail": fault.detail, "text": fault.text, "story": story})
        });
        let about = json!({
            "id": id, "white": spec.engines.white.name, "black": spec.engines.black.name,
            "id_names": game.id_names, "result": report::result(game.result),
            "ending": game.termination.words(), "control": spec.control, "pool": spec.pool,
            "round": spec.round, "cpu": game.machine.cpu,
            "started": game.known_start().map(|at| at.strftime("%Y-%m-%d %H:%M UTC").to_string()),
            "imported_as": game.origin.as_ref().map(|origin| &origin.label),
            "faults": faults.collect::<Vec<_>>(), "has_offence": offence.is_some(),
            "has_reasons": spec.pool == Pool::AGENTS && self.series_game_with_id(&Archive::open_to_read(&self.store)?, id)?.is_some(),
            "graphs": graphs(&game), "repro": report::Repro::new(&game).ok(),
        });
        self.render("game.html", "../", Page { about, steps, log: log(&game, offence) })
    }
}

/// Such as `+0.25, depth 12, 0.050 s`.
fn about(played: &MoveRecord) -> String {
    let seconds = |us: u64| us as f64 / 1e6;
    let parts = [
        played.score.map(|score| match score {
            Score::Cp(cp) => format!("{:+.2}", f64::from(cp) / 100.0),
            Score::Mate(moves) if moves > 0 => format!("mates in {moves}"),
            Score::Mate(moves) => format!("mated in {}", moves.unsigned_abs()),
        }),
        played.depth.map(|depth| format!("depth {depth}")),
        (played.charged_us > 0).then(|| format!("{:.3} s", seconds(played.charged_us))),
        played.clock_us.map(|us| format!("{:.1} s left", seconds(us))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Each side's scores, and its clock or, with no clock, its time for each move.
fn graphs(game: &GameRecord) -> Vec<Value> {
    let book = game.spec.opening.moves.len();
    let graph = |title: &str, labels: [String; 2], height: &dyn Fn(&MoveRecord) -> Option<f64>| {
        let lines = Side::BOTH.map(|side| {
            let own = (book + 1..).zip(&game.moves).filter(|(_, played)| played.side == side);
            let points = own
                .filter_map(|(ply, played)| Some(format!("{ply},{:.1}", 100.0 - height(played)?)));
            points.collect::<Vec<_>>().join(" ")
        });
        let has_line = lines.iter().any(|line| line.contains(' '));
        has_line.then(|| json!({"title": title, "labels": labels, "lines": lines}))
    };
    let lead = |played: &MoveRecord| {
        let own = match played.score? {
            Score::Cp(cp) => f64::from(cp) / (f64::from(cp).abs() + HALFWAY_CP),
            Score::Mate(1..) => 1.0,
            Score::Mate(_) => -1.0,
        };
        Some(50.0 + own * if played.side == Side::White { 50.0 } else { -50.0 })
    };
    let labels = ["White wins", "Black wins"].map(String::from);
    let scores = graph("Score, as each engine saw it", labels, &lead);
    let has_clock = game.moves.iter().any(|played| played.clock_us.is_some());
    let seconds = |played: &MoveRecord| {
        let us =
            if has_clock { played.clock_us } else { Some(played.charged_us).filter(|&us| us > 0) };
        us.map(|us| us as f64 / 1e6)
    };
    let axis = Axis::over(game.moves.iter().filter_map(seconds).chain([0.0]), 5);
    let labels = [format!("{} s", axis.top()), "0 s".to_owned()];
    let title = if has_clock { "Time on the clock" } else { "Time for each move" };
    let times = graph(title, labels, &|played| Some(axis.at(seconds(played)?)));
    scores.into_iter().chain(times).collect()
}

/// `offence` is the place in the log of the line that is marked.
fn log(game: &GameRecord, offence: Option<usize>) -> Vec<Lines> {
    let mut groups = Vec::<Lines>::new();
    for (index, LogLine { at_us, ply, side, stream, text }) in game.log.iter().enumerate() {
        let (ply, stream, offence) = (*ply, *stream, offence == Some(index));
        if groups
            .last()
            .is_none_or(|last| (last.ply, last.stream, last.offence) != (ply, stream, offence))
        {
            groups.push(Lines { ply, stream, offence, text: String::new() });
        }
        let group = groups.last_mut().expect("there is a group");
        let (letter, text) =
            (if *side == Side::White { 'W' } else { 'B' }, String::from_utf8_lossy(text));
        let (seconds, ms) = (at_us / 1_000_000, at_us / 1000 % 1000);
        writeln!(group.text, "{seconds:3}.{ms:03} {letter} {} {text}", stream.mark())
            .expect("a string takes any write");
    }
    groups
}
