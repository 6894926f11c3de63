//! The one reader of moves as people, programs and models write them.
//!
//! It takes standard and long algebraic notation, UCI and figurines, with any marks after the move. An
//! engine's `bestmove` is not read here: the referee takes only strict UCI from it.

use shakmaty::{CastlingSide, Chess, File, Move, Position, Rank, Role, Square, uci::UciMove};

/// No move is written with more characters than this, marks aside.
const LONGEST: usize = 10;
/// What may stand between the parts of a move, besides an `x`.
const JOINERS: &str = "-–—‑−×:=/→()\u{fe0e}\u{fe0f}";

/// A word that is spelt as a move is. Only a position can tell whether it is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenMove {
    /// `B2c3` is a bishop's move, and is UCI in capitals only if no bishop fits.
    readings: [Option<Reading>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reading {
    Castling(CastlingSide),
    Normal {
        role: Option<Role>,
        file: Option<File>,
        rank: Option<Rank>,
        is_capture: bool,
        to: Square,
        promotion: Option<Role>,
    },
}

impl WrittenMove {
    /// A move number may touch the word, as in `1e4` or `1…e5`.
    pub fn parse(word: &str) -> Option<WrittenMove> {
        let word = word.trim_start_matches(|c: char| "-.…".contains(c) || c.is_whitespace());
        let word = match word.starts_with('0') {
            true => word,
            false => word.trim_start_matches(|c: char| c.is_ascii_digit() || ".…".contains(c)),
        };
        let word =
            word.trim_end_matches(|c: char| !c.is_alphanumeric() && piece_letter(c).is_none());
        let word = ["e.p", "ep"].iter().find_map(|mark| word.strip_suffix(mark)).unwrap_or(word);
        let word = word.trim_end_matches([' ', '+', '#']);

        let (mut letters, mut length, mut is_capture) = ([0; LONGEST], 0, false);
        for c in word.chars() {
            match piece_letter(c).or(c.is_ascii_alphanumeric().then_some(c as u8)) {
                Some(b'x' | b'X') => is_capture = true,
                Some(letter) => {
                    *letters.get_mut(length)? = letter;
                    length += 1;
                }
                None if JOINERS.contains(c) => {}
                None => return None,
            }
        }
        let letters = &mut letters[..length];
        let as_written = castling(letters, word).or_else(|| normal(letters, is_capture));
        letters.make_ascii_lowercase();
        let as_uci = normal(letters, is_capture).filter(|reading| {
            matches!(reading, Reading::Normal { role: None, file: Some(_), rank: Some(_), .. })
        });
        as_written.or(as_uci).map(|_| WrittenMove { readings: [as_written, as_uci] })
    }

    /// The one legal move that it can mean, if there is exactly one.
    pub fn in_position(self, position: &Chess) -> Option<Move> {
        let legal = position.legal_moves();
        self.readings.into_iter().flatten().find_map(|reading| {
            let mut fitting = legal.iter().copied().filter(|&legal| reading.fits(legal));
            fitting.next().filter(|_| fitting.next().is_none())
        })
    }
}

impl Reading {
    fn fits(self, legal: Move) -> bool {
        let Reading::Normal { role, file, rank, is_capture, to, promotion } = self else {
            return legal.castling_side().map(Reading::Castling) == Some(self);
        };
        let UciMove::Normal { from, to: lands_on, .. } = UciMove::from_standard(legal) else {
            return false;
        };
        let names_square = file.is_some() && rank.is_some();
        let is_its_piece = match role {
            Some(role) => legal.role() == role,
            None => names_square || legal.role() == Role::Pawn,
        };
        // A bare `d5` is never a pawn's capture.
        let is_its_way =
            legal.role() != Role::Pawn || file.is_some() || is_capture == legal.is_capture();
        // Castling may be written as the king's move to its new square, or onto its rook.
        let arrives = match legal.is_castle() {
            true => names_square && [lands_on, legal.to()].contains(&to),
            false => lands_on == to,
        };
        is_its_piece
            && is_its_way
            && arrives
            && file.is_none_or(|file| file == from.file())
            && rank.is_none_or(|rank| rank == from.rank())
            && promotion == legal.promotion()
    }
}

/// Whether a word stands for passing the turn, which no game of chess has.
pub fn is_null_move(word: &str) -> bool {
    ["--", "Z0", "0000", "@@@@"].contains(&word)
}

fn piece_letter(figurine: char) -> Option<u8> {
    let place = u32::from(figurine).checked_sub('♔'.into()).filter(|&place| place < 12)?;
    Some(b"KQRBNP"[place as usize % 6])
}

/// Zeros need their dashes, or any `00` would castle.
fn castling(letters: &[u8], word: &str) -> Option<Reading> {
    let is_ring = |letter: &u8| {
        matches!(letter, b'O' | b'o') || *letter == b'0' && word.len() > letters.len()
    };
    match letters.len() {
        2 if letters.iter().all(is_ring) => Some(Reading::Castling(CastlingSide::KingSide)),
        3 if letters.iter().all(is_ring) => Some(Reading::Castling(CastlingSide::QueenSide)),
        _ => None,
    }
}

/// A piece, a file and a rank, each if it is given; the square; and any promotion.
fn normal(letters: &[u8], is_capture: bool) -> Option<Reading> {
    let (letters, promotion) = match letters.split_last()? {
        (last, rest) if last.is_ascii_alphabetic() => {
            (rest, Some(Role::from_char(char::from(*last))?))
        }
        _ => (letters, None),
    };
    let (origin, square) = letters.split_last_chunk::<2>()?;
    let mut origin = origin.iter().copied().map(char::from).peekable();
    // A small `b` is a file, and never a bishop.
    let role = origin.next_if(|&c| "KQRBNPkqrn".contains(c)).and_then(Role::from_char);
    let file = origin.next_if(char::is_ascii_lowercase).map(File::from_char);
    let rank = origin.next_if(char::is_ascii_digit).map(Rank::from_char);
    if origin.next().is_some() || file == Some(None) || rank == Some(None) {
        return None;
    }
    let (file, rank, to) = (file.flatten(), rank.flatten(), Square::from_ascii(square).ok()?);
    Some(Reading::Normal { role, file, rank, is_capture, to, promotion })
}

#[cfg(test)]
mod tests {
    use records::Opening;

    use crate::Board;

    #[test]
    fn a_word_means_its_one_legal_move_or_none() {
        let fen = "r3k3/1P6/8/3pP3/8/2p2N2/1B1P4/R3K2R w KQq d6 0 2";
        let board = Board::new(&Opening { fen: Some(fen.to_owned()), moves: Vec::new() }).unwrap();
        for (meant, words) in [
            ("d2d4", "d4 d2-d4 D2D4 Pd4 ♙d4 2.d4 2d4 d4!? d2–d4 d2→d4"),
            ("b7a8q", "bxa8=Q bxa8Q ba8Q b7xa8Q+ b7a8q b7:a8(Q) bxa8/Q bxa8=♕ B7A8Q"),
            ("e5d6", "exd6 exd6e.p. exd6ep ed6 xd6 e5×d6 exd6+e.p."),
            ("e1g1", "O-O 0-0 o-o OO 0–0 e1g1 e1h1 Ke1-g1 O-O±"),
            ("e1c1", "O-O-O 0-0-0+"),
            ("f3d4", "Nd4 nd4 ♘d4 ♞d4 Nf3-d4 Nfd4 N3d4 f3d4 Nd4± Nd4→"),
            ("b2c3", "Bxc3 Bc3 B2c3 B2C3 b2c3"),
            ("a1a8", "Ra1-a8# Ra1xa8 Rxa8"),
            ("", "b8 bxa8 d6 bxc3 Kg1 Кd4 \u{fffd}d4 Sd4 Bz5 d9 00 -- x O Nf3d4e5 Ra1a1a1a1a1a8"),
        ] {
            for word in words.split(' ') {
                assert_eq!(board.read_move(word).unwrap_or_default(), meant, "{word}");
            }
        }
    }
}
