use serde::{Deserialize, Serialize};

/// Every way in which a game can end.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Termination {
    /// A win on the board.
    Checkmate,
    /// A draw: the side to move has no move.
    Stalemate,
    /// A draw: neither side can mate.
    InsufficientMaterial,
    /// A draw: a position occurred for the third time.
    Repetition,
    /// A draw: fifty moves passed without a capture or a pawn move.
    FiftyMoves,
    /// A draw: the game reached its greatest length.
    MaxPlies,
    /// A draw: a flag fell, but the opponent cannot mate.
    TimeoutVsInsufficientMaterial,
    /// A win: a team of agents gave up.
    Resignation,
    /// Only in imported games: a resignation, an agreed draw or another referee's decision.
    Adjudicated,

    /// A forfeit: a well-formed move that the rules forbid.
    IllegalMove,
    /// A forfeit: an answer that is not a move.
    MalformedMove,
    /// A forfeit: a null or empty answer, though there were legal moves.
    NoMove,
    /// A forfeit: no answer before the flag fell.
    Timeout,
    /// A forfeit: the engine died during the game.
    Crash,
    /// A forfeit: the engine died at its memory limit.
    MemoryLimit,
    /// A forfeit: the engine closed its input or output and kept running.
    Disconnected,
    /// A forfeit: the engine died before it was ready.
    FailedToStart,
    /// A forfeit: the engine did not get ready in time.
    HandshakeTimeout,
    /// A forfeit, only in imported games: the source names none of these causes.
    Forfeit,

    /// No result: neither engine got ready. The game is not played again.
    BothFailed,
    /// No result: the referee or its machine was at fault. The game is played again.
    Void,
}

impl Termination {
    /// Whether the game was lost by a fault of the loser's, and not on the board.
    pub fn is_forfeit(self) -> bool {
        use Termination::*;
        match self {
            IllegalMove | MalformedMove | NoMove | Timeout | Crash | MemoryLimit | Disconnected
            | FailedToStart | HandshakeTimeout | Forfeit => true,
            Checkmate
            | Stalemate
            | InsufficientMaterial
            | Repetition
            | FiftyMoves
            | MaxPlies
            | TimeoutVsInsufficientMaterial
            | Resignation
            | Adjudicated
            | BothFailed
            | Void => false,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Termination::Checkmate => "checkmate",
            Termination::Stalemate => "stalemate",
            Termination::InsufficientMaterial => "insufficient material",
            Termination::Repetition => "threefold repetition",
            Termination::FiftyMoves => "fifty-move rule",
            Termination::MaxPlies => "length limit",
            Termination::TimeoutVsInsufficientMaterial => {
                "out of time, but the opponent cannot mate"
            }
            Termination::Resignation => "resignation",
            Termination::Adjudicated => "resigned, agreed or adjudicated",
            Termination::IllegalMove => "illegal move",
            Termination::MalformedMove => "malformed move",
            Termination::NoMove => "no move given",
            Termination::Timeout => "out of time",
            Termination::Crash => "crash",
            Termination::MemoryLimit => "out of memory",
            Termination::Disconnected => "disconnected",
            Termination::FailedToStart => "failed to start",
            Termination::HandshakeTimeout => "no handshake",
            Termination::Forfeit => "cause not given",
            Termination::BothFailed => "neither engine started",
            Termination::Void => "void",
        }
    }
}
