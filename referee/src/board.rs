//! The rules of chess: a position with its history.

use records::{GameRecord, Opening, Side, Termination};
use shakmaty::{
    Bitboard, CastlingMode, Chess, Color, EnPassantMode, Move, Position, PositionError, attacks,
    fen::Fen, san::SanPlus, uci::UciMove, zobrist::Zobrist128,
};

use crate::WrittenMove;

/// A position or a move that the rules of chess do not allow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IllegalLine {
    #[error("`{fen:.100}` is not a legal position: {reason}")]
    Position { fen: String, reason: String },
    #[error("`{text:.40}` is not a legal move in {fen}")]
    Move { text: String, fen: String },
}

/// A position and the moves that led to it.
#[derive(Clone, Debug)]
pub struct Board {
    start_fen: Option<String>,
    start: Chess,
    position: Chess,
    moves: Vec<Move>,
    /// The moves as UCI's `position` lists them, each after a space.
    move_list: String,
    /// The positions since the last capture or pawn move, the present one included.
    seen: Vec<Zobrist128>,
}

impl Board {
    /// The board after an opening.
    pub fn new(opening: &Opening) -> Result<Board, IllegalLine> {
        let start = opening.fen.as_deref().map(read_fen).transpose()?.unwrap_or_default();
        let mut board = Board {
            start_fen: (start != Chess::default()).then(|| fen(&start)),
            seen: vec![start.zobrist_hash(EnPassantMode::Legal)],
            position: start.clone(),
            start,
            moves: Vec::new(),
            move_list: String::new(),
        };
        opening.moves.iter().try_for_each(|text| board.play_uci(text))?;
        Ok(board)
    }

    /// The board at the end of a game.
    pub fn after(game: &GameRecord) -> Result<Board, IllegalLine> {
        let mut board = Board::new(&game.spec.opening)?;
        game.moves.iter().try_for_each(|played| board.play_uci(&played.uci))?;
        Ok(board)
    }

    pub fn position(&self) -> &Chess {
        &self.position
    }

    pub fn fen(&self) -> String {
        fen(&self.position)
    }

    /// Whose move it is.
    pub fn side(&self) -> Side {
        self.position.turn().fold_wb(Side::White, Side::Black)
    }

    pub fn plies(&self) -> u32 {
        self.moves.len() as u32
    }

    /// The moves in standard algebraic notation, numbered: `1. e4`, `e5`, `2. Nf3`.
    pub fn numbered_moves(&self) -> Vec<String> {
        let mut position = self.start.clone();
        let write = |(ply, &played): (usize, &Move)| {
            let number = match position.turn() {
                Color::White => format!("{}. ", position.fullmoves()),
                Color::Black if ply == 0 => format!("{}... ", position.fullmoves()),
                Color::Black => String::new(),
            };
            format!("{number}{}", SanPlus::from_move_and_play_unchecked(&mut position, played))
        };
        self.moves.iter().enumerate().map(write).collect()
    }

    pub fn to_opening(&self) -> Opening {
        let moves = self.move_list.split_whitespace().map(str::to_owned).collect();
        Opening { fen: self.start_fen.clone(), moves }
    }

    pub fn play_uci(&mut self, text: &str) -> Result<(), IllegalLine> {
        let legal = text.parse().ok().and_then(|uci: UciMove| uci.to_move(&self.position).ok());
        self.play(legal.ok_or_else(|| self.illegal(text))?);
        Ok(())
    }

    /// The legal moves in UCI notation, sorted.
    pub fn legal_moves(&self) -> Vec<String> {
        let legal = self.position.legal_moves().into_iter();
        let mut moves: Vec<_> =
            legal.map(|legal| UciMove::from_standard(legal).to_string()).collect();
        moves.sort();
        moves
    }

    /// The one legal move that `word` can mean, however it is spelt, in UCI notation.
    pub fn read_move(&self, word: &str) -> Option<String> {
        let legal = WrittenMove::parse(word)?.in_position(&self.position)?;
        Some(UciMove::from_standard(legal).to_string())
    }

    /// Plays the move that [`read_move`](Self::read_move) finds, and returns it in UCI notation.
    pub fn play_written(&mut self, word: &str) -> Result<String, IllegalLine> {
        let legal =
            WrittenMove::parse(word).and_then(|written| written.in_position(&self.position));
        let legal = legal.ok_or_else(|| self.illegal(word))?;
        self.play(legal);
        Ok(UciMove::from_standard(legal).to_string())
    }

    fn illegal(&self, text: &str) -> IllegalLine {
        IllegalLine::Move { text: text.to_owned(), fen: self.fen() }
    }

    /// Plays a move that is known to be legal.
    pub(crate) fn play(&mut self, legal: Move) {
        self.position.play_unchecked(legal);
        self.moves.push(legal);
        self.move_list.push(' ');
        UciMove::from_standard(legal).append_to_string(&mut self.move_list);
        if legal.is_zeroing() {
            self.seen.clear();
        }
        self.seen.push(self.position.zobrist_hash(EnPassantMode::Legal));
    }

    pub(crate) fn start_fen(&self) -> Option<&str> {
        self.start_fen.as_deref()
    }

    pub(crate) fn move_list(&self) -> &str {
        &self.move_list
    }

    /// How the rules end the game here, if they do. Mate outranks every draw.
    pub fn termination(&self) -> Option<Termination> {
        let present = self.seen.last();
        if !has_legal_move(&self.position) {
            let mated = self.position.is_check();
            Some(if mated { Termination::Checkmate } else { Termination::Stalemate })
        } else if self.position.is_insufficient_material() {
            Some(Termination::InsufficientMaterial)
        } else if self.seen.iter().filter(|&seen| Some(seen) == present).count() >= 3 {
            Some(Termination::Repetition)
        } else {
            (self.position.halfmoves() >= 100).then_some(Termination::FiftyMoves)
        }
    }

    /// Whether `side` has the material to mate by some series of legal moves.
    pub(crate) fn can_mate(&self, side: Side) -> bool {
        !self.position.has_insufficient_material(Color::from_white(side == Side::White))
    }
}

/// Most positions have a pawn that can step forward and cannot be pinned, which saves listing the moves.
fn has_legal_move(position: &Chess) -> bool {
    let (board, turn) = (position.board(), position.turn());
    let king = board.king_of(turn).expect("a legal position has both kings");
    let pawns = board.pawns() & position.us() & !attacks::queen_attacks(king, Bitboard::EMPTY);
    let steps = pawns.shift(turn.fold_wb(8, -8)) & !board.occupied();
    (steps.any() && !position.is_check()) || !position.legal_moves().is_empty()
}

fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

fn read_fen(text: &str) -> Result<Chess, IllegalLine> {
    let illegal = |reason: String| IllegalLine::Position { fen: text.to_owned(), reason };
    let fen: Fen = text.parse().map_err(|error| illegal(format!("{error}")))?;
    fen.clone().into_position(CastlingMode::Standard).map_err(|error: PositionError<Chess>| {
        illegal(match fen.into_position::<Chess>(CastlingMode::Chess960) {
            Ok(_) => {
                "its castling rights are those of Chess960, which is not played here".to_owned()
            }
            Err(_) => error.to_string(),
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_pawn_that_is_pinned_or_blocked_or_leaves_a_check_is_no_move() {
        for fen in [
            "k7/1p1N4/8/8/8/8/8/4K1BB b - - 0 1",
            "kb5R/8/1K6/8/6p1/6P1/8/8 b - - 0 1",
            "k6R/8/1K6/7p/8/8/8/8 b - - 0 1",
        ] {
            let position = read_fen(fen).unwrap();
            assert!(!has_legal_move(&position), "{fen}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_position_has_a_move_exactly_if_one_is_listed(choices in vec(any::<Index>(), 300)) {
            let mut position = Chess::default();
            for choice in choices {
                let legal = position.legal_moves();
                prop_assert_eq!(has_legal_move(&position), !legal.is_empty());
                if legal.is_empty() {
                    break;
                }
                position.play_unchecked(*choice.get(&legal));
            }
        }
    }
}
