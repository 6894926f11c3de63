//! Writing games as PGN.

use records::{
    GameRecord, MoveRecord, PositionForm, Score, Side, Termination, TimeControl, steers_terminal,
};

use crate::{Board, IllegalLine};

const LINE_WIDTH: usize = 79;

/// A game as PGN, ending in a blank line. `id` becomes the `GameId` tag.
///
/// Each move's comment is `SCORE/DEPTH SECONDS`, with the score from the mover's side, and then
/// `[%clk H:MM:SS.mmm]` under a clock control.
pub fn pgn(game: &GameRecord, id: &str) -> Result<String, IllegalLine> {
    let board = Board::after(game)?;
    let result = game.result.map_or("*".to_owned(), |result| result.to_string());

    let mut pieces = Vec::new();
    let opening = game.spec.opening.moves.iter().map(|_| None);
    for (san, played) in
        board.numbered_moves().into_iter().zip(opening.chain(game.moves.iter().map(Some)))
    {
        pieces.push(san);
        pieces.extend(played.map_or(Some("{book}".to_owned()), move_comment));
    }
    pieces.extend(format!("{{{}}}", ending_comment(game)).split(' ').map(str::to_owned));
    pieces.push(result.clone());

    Ok(format!("{}\n{}\n\n", tags(game, &board, id, result), wrap(&pieces)))
}

fn tags(game: &GameRecord, board: &Board, id: &str, result: String) -> String {
    let (spec, mut tags) = (&game.spec, String::new());
    let mut tag = |name: &str, value: String| tags += &format!("[{name} \"{}\"]\n", escape(&value));
    tag("Event", format!("chessbench {}", spec.pool));
    tag("Site", "?".to_owned());
    let started = |form, unknown: &str| {
        game.known_start().map_or(unknown.to_owned(), |start| start.strftime(form).to_string())
    };
    tag("Date", started("%Y.%m.%d", "????.??.??"));
    tag("Round", spec.round.to_string());
    tag("White", spec.engines.white.name.to_string());
    tag("Black", spec.engines.black.name.to_string());
    tag("Result", result);
    if let Some(fen) = board.start_fen() {
        tag("SetUp", "1".to_owned());
        tag("FEN", fen.to_owned());
    }
    tag("GameId", id.to_owned());
    tag("UTCTime", started("%H:%M:%S", "??:??:??"));
    tag("TimeControl", time_control(spec.control));
    tag("Control", spec.control.to_string());
    tag("Termination", termination(game.termination).to_owned());
    tag("Cause", game.termination.to_string());
    tag("PlyCount", game.plies().to_string());
    if let Some(origin) = &game.origin {
        tag("RefereedElsewhere", origin.label.clone());
    }
    for side in Side::BOTH {
        if let Some(name) = &game.id_names[side] {
            tag(&format!("{side}Engine"), name.clone());
        }
        if spec.control_of(side) != spec.control {
            tag(&format!("{side}Control"), spec.control_of(side).to_string());
        }
        if spec.engines[side].position_form == PositionForm::BareFen {
            tag(&format!("{side}Positions"), "bare FEN".to_owned());
        }
    }
    tags
}

fn time_control(control: TimeControl) -> String {
    let seconds = |ms: u32| f64::from(ms) / 1e3;
    match control {
        TimeControl::MoveTime(ms) => format!("{}/move", seconds(ms)),
        TimeControl::Clock { initial_ms, increment_ms } => {
            format!("{}+{}", seconds(initial_ms), seconds(increment_ms))
        }
        TimeControl::Nodes(_) | TimeControl::Depth(_) => "-".to_owned(),
        TimeControl::Unknown => "?".to_owned(),
    }
}

/// The value that the PGN standard has for a termination.
fn termination(termination: Termination) -> &'static str {
    use Termination::*;
    match termination {
        Timeout | TimeoutVsInsufficientMaterial => "time forfeit",
        IllegalMove | MalformedMove | NoMove => "rules infraction",
        MaxPlies | Adjudicated => "adjudication",
        BothFailed | Void => "unterminated",
        other if other.is_forfeit() => "abandoned",
        _ => "normal",
    }
}

fn move_comment(played: &MoveRecord) -> Option<String> {
    let score = match played.score {
        Some(Score::Cp(cp)) => format!("{:+.2}", f64::from(cp) / 100.0),
        Some(Score::Mate(moves)) if moves > 0 => format!("+M{moves}"),
        Some(Score::Mate(moves)) => format!("-M{}", moves.unsigned_abs()),
        None => String::new(),
    };
    let depth = played.depth.map(|depth| format!("/{depth}")).unwrap_or_default();
    let clock = played.clock_us.map(|us| {
        let (seconds, ms) = (us / 1_000_000, us / 1_000 % 1_000);
        format!(" [%clk {}:{:02}:{:02}.{ms:03}]", seconds / 3600, seconds / 60 % 60, seconds % 60)
    });
    let time = (played.charged_us > 0).then(|| format!(" {:.3}s", played.charged_us as f64 / 1e6));
    let comment = [score, depth, time.unwrap_or_default(), clock.unwrap_or_default()].concat();
    (!comment.is_empty()).then(|| format!("{{{}}}", comment.trim_start()))
}

fn ending_comment(game: &GameRecord) -> String {
    let mut comment = game.termination.words().to_owned();
    for fault in &game.faults {
        let who = fault.side.map_or("Referee".to_owned(), |side| side.to_string());
        comment += &format!(". {who}: {}", fault.detail);
    }
    // Braces would end the comment; at the start of a line, a bracket or a percent sign would
    // look like a tag or an escape to simple readers.
    comment.replace(|c: char| "{}[]%".contains(c) || steers_terminal(c), "?")
}

fn escape(value: &str) -> String {
    value.replace(steers_terminal, "?").replace('\\', "\\\\").replace('"', "\\\"")
}

fn wrap(pieces: &[String]) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for piece in pieces {
        if column > 0 {
            let fits = column + 1 + piece.len() <= LINE_WIDTH;
            text.push(if fits { ' ' } else { '\n' });
            column = if fits { column + 1 } else { 0 };
        }
        text += piece;
        column += piece.len();
    }
    text
}

#[cfg(test)]
mod tests {
    use records::{BySide, Engine, Fault, GameSpec, Limits, Pool, Program};

    use super::*;

    #[test]
    fn nothing_that_an_engine_says_can_steer_a_terminal() {
        let engines = BySide::from_fn(|_| Engine::new("e", Program::Absent, "e"));
        let spec =
            GameSpec::new(Pool::STANDARD, engines, TimeControl::MoveTime(1), Limits::default());
        let (mut game, said) = (GameRecord::new(spec, None, Termination::Void), "a\u{202e}b\x1bc");
        game.id_names.white = Some(said.to_owned());
        let (cause, detail) = (Termination::Void, said.to_owned());
        game.faults.push(Fault { side: None, cause, detail, text: None, fen: String::new() });
        assert_eq!(pgn(&game, "1").unwrap().matches("a?b?c").count(), 2);
    }
}
