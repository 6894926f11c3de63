//! What agents are told about a position, a game and their own past.

use records::{GameRecord, Side};
use referee::Board;
use shakmaty::{Position, Square};

use crate::{
    Error, Lineup, Memory,
    memory::AgentMemory,
    team::{Role, Tool},
};

pub(crate) fn move_request(game: u32, board: &Board) -> String {
    let (side, fen, moves) = (board.side(), board.fen(), board.numbered_moves().join(" "));
    let moves = if moves.is_empty() { "none" } else { &moves };
    format!("Game {game}. You have {side}, and it is your move.\nMoves so far: {moves}\nFEN: {fen}")
}

/// How a game went for `side`. `board` is its last position.
pub(crate) fn game_over(game: u32, record: &GameRecord, board: &Board, side: Side) -> String {
    let (how, moves) = (record.termination.words(), board.numbered_moves().join(" "));
    let half_points = record.result.map_or(1, |result| result.half_points(side));
    let outcome = ["lost", "drew", "won"][usize::from(half_points)];
    format!("Game {game} is over. You had {side} and {outcome} ({how}).\n{moves}")
}

/// A request, after what the agent remembers.
pub(crate) fn with_memory(
    request: &str,
    memory: &AgentMemory,
    lineup: &Lineup,
    role: Role,
) -> Result<String, Error> {
    let mut parts = vec![("Your latest requests and results", memory.history()?)];
    if lineup.memory == Memory::Insightful {
        parts.push(("What you have learnt", memory.insights(request)?));
    }
    if lineup.team.tools(role).contains(&Tool::RunScript) {
        let names: Vec<_> = memory.scripts()?.into_keys().collect();
        parts.push(("Your scripts", (!names.is_empty()).then(|| names.join(", "))));
    }
    parts.push(("The request", Some(request.to_owned())));
    Ok(sections(parts))
}

/// The system prompt and the user message that ask an agent to reflect on what it has `done`.
pub(crate) fn reflection(role: Role, done: String, situation: &str) -> (String, String) {
    let system = format!(
        "You are looking back on your own work, in order to do it better. Your brief was: {}\n\nBe honest \
         about mistakes, and draw a lesson that will hold in other situations. Call record_insight.",
        role.prompt()
    );
    let now = Some(situation.to_owned());
    (system, sections(vec![("What you did", Some(done)), ("How things stand now", now)]))
}

fn sections(parts: Vec<(&str, Option<String>)>) -> String {
    let parts =
        parts.into_iter().filter_map(|(heading, text)| Some(format!("# {heading}\n\n{}", text?)));
    parts.collect::<Vec<_>>().join("\n\n")
}

/// Why a move is not legal, and which are.
pub(crate) fn illegal_move(board: &Board, named: &str) -> String {
    let chess = board.position();
    let square = named.get(..2).filter(|_| named.len() >= 4).and_then(|it| it.parse().ok());
    let reason = match square.map(|square: Square| (square, chess.board().piece_at(square))) {
        None => "it does not name two squares".to_owned(),
        Some((square, None)) => format!("there is no piece on {square}"),
        Some((square, Some(piece))) if piece.color != chess.turn() => {
            format!("the piece on {square} is your opponent's")
        }
        Some(_) if chess.is_check() => "you are in check, and it is no way out".to_owned(),
        Some((square, _)) => {
            format!("the piece on {square} cannot go there, or would leave your king in check")
        }
    };
    let legal = board.legal_moves().join(" ");
    format!("`{named:.40}` is not legal: {reason}. The legal moves are: {legal}")
}
