//! Reading opening books: PGN, EPD or FEN lines, and lines of moves.
//!
//! A book with a mistyped move must be refused, never garbled, so no unknown word is passed over.

#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;

use records::Opening;
use shakmaty::Position;

use self::words::{cells, is_gap, looks_like_move, may_be_move, starts_comment};
use crate::{
    Board, IllegalLine, is_null_move,
    pgn::syntax::{self, Movetext, Token, other_variant},
};

/// The size of the largest book that is read, in MiB.
pub const MAX_BOOK_MIB: u64 = 256;
/// The most openings and moves that a book may hold together, which bounds the memory that it takes.
const MAX_BOOK_ITEMS: usize = 10_000_000;
/// How far to look for the end of a word. No move is as long.
const MAX_WORD_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BookError {
    #[error("line {line}: {cause}")]
    Illegal { line: usize, cause: IllegalLine },
    #[error("line {line}: `{word:.40}` is not a move; put # before a title, a heading or a name")]
    NotAMove { line: usize, word: String },
    #[error("line {line}: move {expected} is numbered {found}")]
    Misnumbered { line: usize, expected: u32, found: u32 },
    #[error("line {line}: {what}")]
    Malformed { line: usize, what: &'static str },
    #[error("line {line}: the opening is {variant:.40}, which is not played here")]
    Variant { line: usize, variant: String },
    #[error(
        "it is not text; if it is a Polyglot book, which is not read, give the PGN or EPD that it was made from"
    )]
    Binary,
    #[error("it holds no openings")]
    Empty,
    #[error("line {line}: it holds over {most} openings and moves in all; use a part of it")]
    TooLong { line: usize, most: usize },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BookLines {
    pub openings: Vec<Opening>,
    /// The first line of each opening from which no game can be played, and why it cannot.
    pub left_out: Vec<(usize, &'static str)>,
}

/// Reads every opening of a book. The format is told from the text, not from a file's name.
pub fn read_book(text: &str) -> Result<BookLines, BookError> {
    if text.contains('\0') {
        return Err(BookError::Binary);
    }
    read_at_most(text, MAX_BOOK_ITEMS)
}

fn read_at_most(text: &str, most_items: usize) -> Result<BookLines, BookError> {
    let mut reader = Reader { most_items, ..Reader::default() };
    for line in text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        reader.line += 1;
        // Files that were joined carry a byte order mark in the middle too.
        reader.read_line(line.trim_start_matches('\u{feff}').trim())?;
    }
    if reader.movetext.is_in_comment {
        let line = reader.comment_opened;
        return Err(BookError::Malformed { line, what: "a comment is never closed" });
    }
    reader.end_opening()?;
    match (reader.book.openings.is_empty(), reader.book.left_out.first()) {
        (true, Some(&(line, what))) => Err(BookError::Malformed { line, what }),
        (true, None) => Err(BookError::Empty),
        (false, _) => Ok(reader.book),
    }
}

#[derive(Default)]
struct Reader {
    book: BookLines,
    /// The openings and moves so far.
    items: usize,
    most_items: usize,
    line: usize,
    current: Option<Current>,
    movetext: Movetext,
    /// The lines on which the open comment and the outermost open variation began.
    comment_opened: usize,
    variation_opened: usize,
}

/// The opening being read.
struct Current {
    board: Board,
    first_line: usize,
    /// The names of its tags, in upper case.
    tags: HashSet<String>,
    /// PGN runs on over lines; any other opening is one line.
    is_pgn: bool,
    /// The moves after a null move are passed over.
    has_null_move: bool,
}

impl Current {
    fn has_moves(&self) -> bool {
        self.board.plies() > 0 || self.has_null_move
    }
}

impl Reader {
    fn read_line(&mut self, line: &str) -> Result<(), BookError> {
        if self.movetext.is_in_comment {
            return self.read_moves(line);
        }
        if self.current.as_ref().is_some_and(|current| !current.is_pgn) {
            self.end_opening()?;
        }
        // Excel is told a file's separator by a first line such as `sep=;`.
        let is_hint = self.line == 1 && line.starts_with("sep=");
        if is_hint || starts_comment(line.trim_start_matches(is_gap)) {
            Ok(())
        } else if line.starts_with('[') {
            self.read_tags(line)
        } else if let Some(position) = words::from_position(line) {
            self.read_position(position)
        } else {
            self.read_moves(line)
        }
    }

    fn read_tags(&mut self, mut rest: &str) -> Result<(), BookError> {
        while let Some(tag) = syntax::tag(rest.as_bytes()) {
            let name = String::from_utf8_lossy(tag.name).trim().to_ascii_uppercase();
            if !tag.is_whole || !name.starts_with(char::is_alphanumeric) {
                return Err(self.malformed("a tag must look like [Event \"Test\"]"));
            }
            // A game may be tags alone, so a name that comes again begins the next one too.
            let is_over = |game: &Current| game.has_moves() || game.tags.contains(&name);
            if self.current.as_ref().is_some_and(is_over) {
                self.end_opening()?;
            }
            let value = String::from_utf8_lossy(tag.value.unwrap_or_default());
            if name == "FEN" {
                self.current()?.board = self.board(Some(value.trim()))?;
            } else if let Some(variant) = other_variant(&value).filter(|_| name == "VARIANT") {
                return Err(BookError::Variant { line: self.line, variant: variant.to_owned() });
            }
            let current = self.current()?;
            current.tags.insert(name);
            current.is_pgn = true;
            rest = rest[tag.length..].trim_start();
        }
        self.read_moves(rest)
    }

    /// A FEN, or an EPD with its operations, perhaps followed by moves.
    fn read_position(&mut self, line: &str) -> Result<(), BookError> {
        self.end_opening()?;
        let (fen, moves) = words::split_position(line)
            .ok_or_else(|| self.malformed("a position needs at least four fields"))?;
        self.current()?.board = self.board(Some(&fen))?;
        self.read_moves(moves)
    }

    fn read_moves(&mut self, mut rest: &str) -> Result<(), BookError> {
        while !rest.is_empty() {
            let mut cell = rest;
            if !self.movetext.is_in_comment {
                rest = self.skip_gap(rest);
                if rest.is_empty() || starts_comment(rest) {
                    break;
                }
                let near = &rest[..rest.floor_char_boundary(MAX_WORD_BYTES)];
                cell = near.split_once(is_gap).map_or(near, |(cell, _)| cell);
                self.comment_opened = self.line;
            }
            if self.movetext.open_variations == 0 {
                self.variation_opened = self.line;
            }
            let (token, length) = self.movetext.token(cell.as_bytes());
            match token {
                Token::Number => self.read_number(&rest[..length])?,
                Token::Word => self.read_word(&rest[..length])?,
                Token::Result(_) => self.end_opening()?,
                Token::Comment | Token::Skipped => {}
            }
            rest = &rest[length..];
        }
        Ok(())
    }

    /// A semicolon begins a comment, unless a move follows it as in a spreadsheet's next cell. In
    /// PGN, which has such comments, it must also touch the word before it.
    fn skip_gap<'a>(&self, text: &'a str) -> &'a str {
        let rest = text.trim_start_matches(is_gap);
        let is_pgn = self.current.as_ref().is_some_and(|current| current.is_pgn);
        let may_separate = rest.starts_with(';') && (!is_pgn || text.starts_with([';', '"']));
        if may_separate && cells(rest).next().is_some_and(may_be_move) {
            return rest.trim_start_matches(|c| is_gap(c) || c == ';');
        }
        rest
    }

    fn read_word(&mut self, word: &str) -> Result<(), BookError> {
        match word {
            "startpos" => return self.begin_anew(),
            "position" | "moves" => return Ok(()),
            _ => self.count_item()?,
        }
        // A mark such as `±` or `+-` stands beside a move.
        if !word.contains(|c: char| c.is_alphanumeric() || c == ')') && !is_null_move(word) {
            return if self.current.is_some() { Ok(()) } else { Err(self.not_a_move(word)) };
        }
        let (line, current) = (self.line, self.current()?);
        current.has_null_move |= is_null_move(word);
        if current.has_null_move {
            return Ok(());
        }
        match current.board.play_written(word) {
            Ok(_) => Ok(()),
            Err(cause) if looks_like_move(word) => Err(BookError::Illegal { line, cause }),
            Err(_) => Err(self.not_a_move(word)),
        }
    }

    fn not_a_move(&self, word: &str) -> BookError {
        BookError::NotAMove { line: self.line, word: word.to_owned() }
    }

    fn read_number(&mut self, word: &str) -> Result<(), BookError> {
        let Ok(found) = word.trim_end_matches('.').parse() else { return self.read_word(word) };
        let is_blacks = word.ends_with("..");
        if found == 1 && !is_blacks {
            self.begin_anew()?;
        }
        let line = self.line;
        let current = self.current()?;
        current.is_pgn = true;
        // The number in a FEN is often left at 1, whatever the moves after it say.
        let expected = current.board.position().fullmoves().get();
        if found != expected && current.board.start_fen().is_none() && !current.has_null_move {
            return Err(BookError::Misnumbered { line, expected, found });
        }
        Ok(())
    }

    /// Begins an opening, unless the present one has no move yet.
    fn begin_anew(&mut self) -> Result<(), BookError> {
        if self.current.as_ref().is_some_and(Current::has_moves) {
            self.end_opening()?;
        }
        self.current().map(drop)
    }

    fn current(&mut self) -> Result<&mut Current, BookError> {
        if self.current.is_none() {
            self.count_item()?;
            let (board, first_line) = (self.board(None)?, self.line);
            self.current = Some(Current {
                board,
                first_line,
                tags: HashSet::new(),
                is_pgn: false,
                has_null_move: false,
            });
        }
        Ok(self.current.as_mut().expect("an opening was begun"))
    }

    fn count_item(&mut self) -> Result<(), BookError> {
        self.items += 1;
        if self.items > self.most_items {
            return Err(BookError::TooLong { line: self.line, most: self.most_items });
        }
        Ok(())
    }

    fn board(&self, fen: Option<&str>) -> Result<Board, BookError> {
        Board::new(&Opening { fen: fen.map(str::to_owned), moves: Vec::new() })
            .map_err(|cause| BookError::Illegal { line: self.line, cause })
    }

    fn end_opening(&mut self) -> Result<(), BookError> {
        if self.movetext.open_variations > 0 {
            let line = self.variation_opened;
            return Err(BookError::Malformed { line, what: "a variation is never closed" });
        }
        let Some(Current { board, first_line: line, has_null_move, .. }) = self.current.take()
        else {
            return Ok(());
        };
        match (has_null_move, board.termination()) {
            (true, _) => self.book.left_out.push((line, "it has a null move")),
            (_, Some(_)) => self.book.left_out.push((line, "the game is over before it starts")),
            _ => self.book.openings.push(board.to_opening()),
        }
        Ok(())
    }

    fn malformed(&self, what: &'static str) -> BookError {
        BookError::Malformed { line: self.line, what }
    }
}
