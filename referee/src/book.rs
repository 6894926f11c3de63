//! Reading opening books: PGN, EPD or FEN lines, and lines of moves.
//!
//! The movetext is read here and not by a general PGN reader, which passes over what it cannot
//! parse and keeps no line numbers: a book with a mistyped move must be refused, never garbled.

use records::Opening;
use shakmaty::san::SanPlus;

use crate::{Board, IllegalLine};

/// The size of the largest book that is read.
pub const MAX_BOOK_BYTES: u64 = 256 << 20;

/// Why a book was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BookError {
    #[error("line {line}: {cause}")]
    Illegal { line: usize, cause: IllegalLine },
    #[error("line {line}: {what}")]
    Malformed { line: usize, what: &'static str },
    #[error("it holds no openings")]
    Empty,
}

/// Reads every opening of a book. The format is told from the text, not from a file's name.
pub fn read_book(text: &str) -> Result<Vec<Opening>, BookError> {
    let mut reader = Reader::default();
    for line in text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        reader.line += 1;
        // Files that were joined carry a byte order mark in the middle too.
        reader.read_line(line.trim_start_matches('\u{feff}').trim())?;
    }
    if let Some(line) = reader.comment_opened {
        return Err(BookError::Malformed { line, what: "a comment is never closed" });
    }
    reader.end_opening()?;
    if reader.openings.is_empty() { Err(BookError::Empty) } else { Ok(reader.openings) }
}

#[derive(Default)]
struct Reader {
    openings: Vec<Opening>,
    line: usize,
    current: Option<Current>,
    /// The line on which the brace comment that we are in began.
    comment_opened: Option<usize>,
    /// How many variations deep we are.
    variations: usize,
}

/// The opening being read.
struct Current {
    board: Board,
    first_line: usize,
    /// PGN runs on over lines; any other opening is one line.
    is_pgn: bool,
}

impl Reader {
    fn read_line(&mut self, line: &str) -> Result<(), BookError> {
        if self.comment_opened.is_some() {
            return self.read_moves(line);
        }
        if line.starts_with('[') {
            return self.read_tags(line);
        }
        if self.current.as_ref().is_some_and(|current| !current.is_pgn) {
            self.end_opening()?;
        }
        let line = line.trim_matches('"');
        if line.split_whitespace().any(|word| word.matches('/').count() == 7)
            && !line.contains('{')
            && !starts_comment(line)
        {
            return self.read_position(line);
        }
        self.read_moves(line)
    }

    fn read_tags(&mut self, line: &str) -> Result<(), BookError> {
        if self.current.as_ref().is_some_and(|current| !current.is_pgn || current.board.plies() > 0)
            || line.starts_with("[Event ")
        {
            self.end_opening()?;
        }
        let Some((tags, moves)) = line.rsplit_once("\"]").or_else(|| line.rsplit_once(']')) else {
            return Err(self.malformed("a tag is never closed"));
        };
        if let Some(at) = tags.to_ascii_uppercase().find("[FEN ") {
            self.begin(tags[at..].split('"').nth(1))?;
        }
        self.current()?.is_pgn = true;
        self.read_moves(moves)
    }

    /// A FEN, or an EPD with its operations, perhaps followed by `moves` as in UCI.
    fn read_position(&mut self, line: &str) -> Result<(), BookError> {
        self.end_opening()?;
        let (position, moves) = line
            .split_once(" moves ")
            .filter(|(position, _)| !position.contains('"'))
            .unwrap_or((line, ""));
        let words = position.split(|c: char| c.is_whitespace() || c == ';' || c == ',');
        let words: Vec<_> =
            words.filter(|word| !word.is_empty()).skip_while(|word| !word.contains('/')).collect();
        let is_number = |word: &&str| word.parse::<u32>().is_ok();
        let Some((fields, rest)) = words.split_at_checked(4) else {
            return Err(self.malformed("a position needs at least four fields"));
        };
        let counter = |place: usize, operation, default| {
            let plain = rest.iter().copied().take_while(is_number).nth(place);
            let named = rest.iter().copied().skip_while(|&word| word != operation).nth(1);
            plain.or(named).unwrap_or(default)
        };
        let (halfmoves, fullmoves) = (counter(0, "hmvc", "0"), counter(1, "fmvn", "1"));
        self.begin(Some(&format!("{} {halfmoves} {fullmoves}", fields.join(" "))))?;
        self.read_moves(moves)
    }

    fn read_moves(&mut self, mut rest: &str) -> Result<(), BookError> {
        loop {
            if self.comment_opened.is_some() {
                let Some((_, after)) = rest.split_once('}') else { return Ok(()) };
                (self.comment_opened, rest) = (None, after);
            }
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            if rest.is_empty() || starts_comment(rest) {
                return Ok(());
            }
            let ends_word = |c: char| c.is_whitespace() || "{}();,".contains(c);
            let (word, after) = rest.split_at(rest.find(ends_word).unwrap_or(rest.len()).max(1));
            rest = after;
            match word {
                "{" => self.comment_opened = Some(self.line),
                "(" => self.variations += 1,
                ")" if self.variations > 0 => self.variations -= 1,
                _ if self.variations > 0 => {}
                _ => self.read_word(word)?,
            }
        }
    }

    fn read_word(&mut self, word: &str) -> Result<(), BookError> {
        match word {
            "*" | "1-0" | "0-1" | "1/2-1/2" | "½-½" => return self.end_opening(),
            "startpos" => return self.current().map(drop),
            "position" | "moves" | "e.p." => return Ok(()),
            _ if word.starts_with('$') => return Ok(()),
            _ => {}
        }
        let mut text = word;
        if let Some((number, after)) =
            word.split_once('.').filter(|(n, _)| n.bytes().all(|b| b.is_ascii_digit()))
        {
            let under_way = self.current.as_ref().is_some_and(|current| current.board.plies() > 0);
            if number == "1" && !after.starts_with('.') && under_way {
                self.end_opening()?;
            }
            self.current()?.is_pgn = true;
            text = after.trim_start_matches('.');
        }
        let text = text.trim_end_matches(['!', '?']);
        if text.is_empty() {
            return Ok(());
        }
        let line = self.line;
        play(&mut self.current()?.board, text).map_err(|cause| BookError::Illegal { line, cause })
    }

    fn current(&mut self) -> Result<&mut Current, BookError> {
        if self.current.is_none() {
            self.begin(None)?;
        }
        Ok(self.current.as_mut().expect("an opening was begun"))
    }

    fn begin(&mut self, fen: Option<&str>) -> Result<(), BookError> {
        let board = Board::new(&Opening { fen: fen.map(str::to_owned), moves: Vec::new() })
            .map_err(|cause| BookError::Illegal { line: self.line, cause })?;
        self.current = Some(Current { board, first_line: self.line, is_pgn: false });
        Ok(())
    }

    fn end_opening(&mut self) -> Result<(), BookError> {
        let Some(Current { board, first_line: line, .. }) = self.current.take() else {
            return Ok(());
        };
        if self.variations > 0 {
            return Err(BookError::Malformed { line, what: "a variation is never closed" });
        }
        if board.termination().is_some() {
            return Err(BookError::Malformed { line, what: "the game is over before it starts" });
        }
        self.openings.push(board.to_opening());
        Ok(())
    }

    fn malformed(&self, what: &'static str) -> BookError {
        BookError::Malformed { line: self.line, what }
    }
}

fn starts_comment(text: &str) -> bool {
    text.starts_with(['#', ';', '%']) || text.starts_with("//")
}

/// Plays a move written in standard algebraic or in UCI notation.
fn play(board: &mut Board, text: &str) -> Result<(), IllegalLine> {
    let san = text.replace("0-0-0", "O-O-O").replace("0-0", "O-O").parse::<SanPlus>();
    match san.ok().and_then(|san| san.san.to_move(board.position()).ok()) {
        Some(legal) => {
            board.play(legal);
            Ok(())
        }
        None => board.play_uci(&text.to_ascii_lowercase()).map_err(|_| board.illegal(text)),
    }
}
