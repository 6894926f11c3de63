//! Telling the games of a PGN text apart, both for rating it and for importing it.
//!
//! A blank line may stand inside a game, a title between two, and a list of results may be nothing
//! but tags.

use std::{
    io::{self, BufRead, BufReader, Read},
    mem,
};

use encoding_rs::Encoding;
use records::{BySide, GameResult, Side, Termination};
use unicode_normalization::UnicodeNormalization;

use super::{
    names::{NameCheck, decode},
    syntax::{self, Movetext, Token, is_move},
};

/// The most text that may pass before the next game begins.
const MAX_GAME_BYTES: usize = 64 << 20;
const MAX_TAG_BYTES: usize = 32 << 10;
/// The fit's time grows with the cube of the players.
pub const MAX_PLAYERS: usize = 2000;

/// Why a PGN file cannot be read. Games are numbered from 1.
#[derive(Debug, thiserror::Error)]
pub enum PgnError {
    #[error("game {game}: {cause}")]
    Read { game: u64, cause: io::Error },
    #[error("game {game}: the name `{name}` is not UTF-8")]
    Encoding { game: u64, name: String },
    #[error(
        "game {game}: the name `{name}` is not UTF-8, though an earlier one is; the file mixes \
         encodings, so retype that name in an editor, or convert each of its parts to UTF-8"
    )]
    MixedEncodings { game: u64, name: String },
    #[error(
        "game {game}: the name `{name}` is UTF-8, and would be garbled; if other names are not, the \
         file mixes encodings, so convert each of its parts to UTF-8"
    )]
    AlreadyUtf8 { game: u64, name: String },
    #[error("game {0}: a comment is never closed, and runs on into the next game")]
    OpenComment(u64),
    #[error("game {0}: it goes on after its result; each game's tags must begin a line")]
    RunsOn(u64),
    #[error("it has more than {MAX_PLAYERS} players")]
    TooManyPlayers,
    #[error(
        "it holds no game with White and Black tags; if it is compressed other than as gzip, zstd or zip, unpack it first"
    )]
    Empty,
}

/// Why a game's result cannot be trusted. The rest of its file can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is the last and has no result after its moves, as if the file were cut short")]
    Cut,
    #[error("its Result tag and the result after its moves differ")]
    TwoResults,
}

/// A part of a game. Words and comments are those of the main line.
pub enum Part<'a> {
    Tag(Tag<'a>),
    /// A move, or any word that PGN has no meaning for.
    Word(&'a [u8]),
    Comment(&'a [u8]),
    End {
        result: Option<GameResult>,
        flaw: Option<Flaw>,
    },
}

pub struct Tag<'a> {
    pub name: &'a [u8],
    /// With its escapes.
    pub value: &'a [u8],
    /// The side whose player it names, if it names one.
    pub side: Option<Side>,
}

impl Tag<'_> {
    /// The value without its escapes. A backslash before anything but a quote or a backslash is plain text.
    pub fn text(&self) -> String {
        let (mut bytes, mut rest) = (Vec::new(), self.value);
        while let [b'\\', byte @ (b'\\' | b'"'), after @ ..] | [byte, after @ ..] = rest {
            bytes.push(*byte);
            rest = after;
        }
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }

    /// What the id of an imported game hashes of this tag. Homes hold such ids, so it must never change.
    pub fn text_for_id(&self) -> String {
        let inner_quote =
            syntax::unescaped_quotes(self.value).next().filter(|_| self.side.is_none());
        let value = &self.value[..inner_quote.unwrap_or(self.value.len())];
        let is_escape = |at| matches!(value[at..], [b'\\', b'\\' | b'"', ..]);
        let bytes: Vec<_> =
            (0..value.len()).filter(|&at| !is_escape(at)).map(|at| value[at]).collect();
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }

    /// The player that it names, in Unicode's composed form, unless it is empty or `?`.
    pub fn player(&self) -> Option<String> {
        Some(self.text().nfc().collect()).filter(|name: &String| !matches!(&**name, "" | "?"))
    }
}

/// Streams a text, and gives `visit` each part of each game with the game's number. The text is in UTF-8
/// unless it has a byte order mark or an `encoding` is given.
pub fn read_games<E: From<PgnError>>(
    bytes: impl Read,
    encoding: Option<&'static Encoding>,
    mut visit: impl FnMut(u64, Part) -> Result<(), E>,
) -> Result<(), E> {
    let game = Seen { is_closed: true, ..Seen::default() };
    let mut splitter = Splitter { game, names: NameCheck::new(encoding), ..Splitter::default() };
    let (mut text, mut line) =
        (BufReader::with_capacity(64 << 10, decode(bytes, encoding)), Vec::new());
    loop {
        // Lines that lie whole in the buffer and end in a plain line feed need no copy.
        let (ready, mut taken) = (text.buffer(), 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', ready).take_while(|&at| ready[at] == b'\n') {
            splitter.take_line(&ready[taken..=end], &mut visit)?;
            taken = end + 1;
        }
        text.consume(taken);
        read_line(&mut text, &mut line).map_err(|cause| splitter.unreadable(cause))?;
        if line.is_empty() {
            return visit(splitter.number, splitter.last_end()?);
        }
        splitter.take_line(&line, &mut visit)?;
    }
}

/// Reads one line, and makes its end a line feed whether the text has LF, CR or CR LF.
fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    line.clear();
    while line.len() <= MAX_GAME_BYTES {
        let ready = text.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', ready);
        let length = end.map_or(ready.len(), |at| at + 1);
        line.extend(&ready[..length]);
        text.consume(length);
        if let Some(last @ b'\r') = line.last_mut() {
            *last = b'\n';
            let has_line_feed = text.fill_buf()?.starts_with(b"\n");
            text.consume(has_line_feed.into());
        }
        if end.is_some() || length == 0 {
            return Ok(());
        }
    }
    Err(io::Error::other("a line is longer than 64 MiB"))
}

#[derive(Default)]
struct Splitter {
    movetext: Movetext,
    names: NameCheck,
    /// The number of the game being read, and what has been seen of it.
    number: u64,
    game: Seen,
    /// The name of its first tag, with which the next game is likely to begin too.
    first_tag: Vec<u8>,
    /// Whether the game before it had a result after its moves.
    last_was_closed: Option<bool>,
    /// Whether this paragraph has got past its tags.
    is_past_tags: bool,
    /// Whether this paragraph is text between games.
    is_aside: bool,
    has_players: bool,
    ends_in_tag: bool,
}

#[derive(Default)]
struct Seen {
    players: BySide<bool>,
    has_moves: bool,
    result: Option<GameResult>,
    /// Whether a result or `*` has come after its moves.
    is_closed: bool,
    has_two_results: bool,
    /// Whether its Result tag is `0-0`. That word after its moves is then its result, and not castling.
    is_lost_by_both: bool,
    /// Whether its last word so far is such a `0-0`. It is a move after all if another follows.
    ends_in_zeros: bool,
    bytes: usize,
}

impl Splitter {
    fn take_line<E: From<PgnError>>(
        &mut self,
        mut line: &[u8],
        visit: &mut impl FnMut(u64, Part) -> Result<(), E>,
    ) -> Result<(), E> {
        self.game.bytes += line.len();
        if self.game.bytes > MAX_GAME_BYTES {
            return Err(self.unreadable(io::Error::other("no game begins within 64 MiB")).into());
        }
        if self.movetext.is_in_comment {
            if line.starts_with(b"[White \"") {
                return Err(PgnError::OpenComment(self.number.max(1)).into());
            }
        } else if matches!(line[0], b'\n' | b'[') || !self.is_past_tags {
            line = self.take_tags(line, visit)?;
            self.is_aside = self.game.is_closed;
            self.is_past_tags = !line.is_empty() && line[0] != b'%';
        }
        if line.starts_with(b"%") && !self.movetext.is_in_comment {
            return Ok(());
        }
        while let [first, rest @ ..] = line {
            if first.is_ascii_whitespace() && !self.movetext.is_in_comment {
                line = rest;
                continue;
            }
            let (token, length) = self.movetext.token(line);
            match token {
                _ if self.is_aside => {}
                Token::Word => self.take_word(&line[..length], visit)?,
                Token::Comment => visit(self.number, Part::Comment(&self.movetext.comment))?,
                Token::Result(written) => self.take_result(written)?,
                Token::Number | Token::Skipped => {}
            }
            line = &line[length..];
        }
        Ok(())
    }

    /// Takes the tags with which a line begins, and returns the rest of it.
    fn take_tags<'a, E: From<PgnError>>(
        &mut self,
        line: &'a [u8],
        visit: &mut impl FnMut(u64, Part) -> Result<(), E>,
    ) -> Result<&'a [u8], E> {
        // A later byte order mark hides the tag after it. The ids of imported games depend on that.
        let unmarked = line.strip_prefix("\u{feff}".as_bytes()).filter(|_| self.number == 0);
        let mut rest = unmarked.unwrap_or(line).trim_ascii_start();
        while let Some(syntax::TagText { name, value, length, .. }) = syntax::tag(rest) {
            if length > MAX_TAG_BYTES && value.is_some() {
                return Err(self.unreadable(io::Error::other("unterminated tag")).into());
            }
            self.ends_in_tag = value.is_none() && !line.ends_with(b"\n");
            rest = rest[length..].trim_ascii_start();
            let Some(value) = value else { continue };
            let side = match name {
                name if name.eq_ignore_ascii_case(b"white") => Some(Side::White),
                name if name.eq_ignore_ascii_case(b"black") => Some(Side::Black),
                _ => None,
            };
            let Seen { players, has_moves, result, has_two_results, .. } = self.game;
            let is_closed = self.game.is_closed || self.game.ends_in_zeros;
            let is_repeated = side.is_some_and(|side| players[side])
                || players.white && players.black && name == self.first_tag;
            if has_moves || is_closed || is_repeated {
                if self.number > 0 {
                    self.last_was_closed = Some(is_closed);
                    let flaw = has_two_results.then_some(Flaw::TwoResults);
                    visit(self.number, Part::End { result, flaw })?;
                }
                self.number += 1;
                (self.game, self.movetext.open_variations) = Default::default();
                name.clone_into(&mut self.first_tag);
            }
            if let Some(side) = side {
                (self.game.players[side], self.has_players) = (true, true);
                self.names.check(self.number, value)?;
            } else if name.eq_ignore_ascii_case(b"result") {
                self.game.result = result_tag(value);
                self.game.is_lost_by_both = value.trim_ascii() == b"0-0";
            }
            visit(self.number, Part::Tag(Tag { name, value, side }))?;
        }
        Ok(rest)
    }

    fn take_word<E: From<PgnError>>(
        &mut self,
        word: &[u8],
        visit: &mut impl FnMut(u64, Part) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.game.is_closed {
            return if is_move(word) { Err(PgnError::RunsOn(self.number).into()) } else { Ok(()) };
        }
        // Only the first move is parsed here, which is what makes rating a file fast.
        self.game.has_moves = self.game.has_moves || is_move(word);
        let may_be_result = self.game.is_lost_by_both && word == b"0-0";
        if mem::replace(&mut self.game.ends_in_zeros, may_be_result) {
            visit(self.number, Part::Word(b"0-0"))?;
        }
        if may_be_result { Ok(()) } else { visit(self.number, Part::Word(word)) }
    }

    fn take_result(&mut self, written: Option<GameResult>) -> Result<(), PgnError> {
        let was_closed = mem::replace(&mut self.game.is_closed, true);
        match written {
            Some(_) if was_closed => Err(PgnError::RunsOn(self.number)),
            Some(written) => {
                self.game.has_two_results = *self.game.result.get_or_insert(written) != written;
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// The end of the last game. Some files never put a result after the moves, so a last game without
    /// one counts as cut short only if the game before it had one, or if the text breaks off inside a
    /// tag or a comment.
    fn last_end(&self) -> Result<Part<'static>, PgnError> {
        let Seen { has_moves, result, has_two_results, .. } = self.game;
        let is_closed = self.game.is_closed || self.game.ends_in_zeros;
        let breaks_off = self.ends_in_tag || self.movetext.is_in_comment;
        let is_cut = !is_closed && (breaks_off || self.last_was_closed.unwrap_or(has_moves));
        let flaw = is_cut.then_some(Flaw::Cut).or(has_two_results.then_some(Flaw::TwoResults));
        if self.has_players { Ok(Part::End { result, flaw }) } else { Err(PgnError::Empty) }
    }

    fn unreadable(&self, cause: io::Error) -> PgnError {
        PgnError::Read { game: self.number + u64::from(self.game.is_closed), cause }
    }
}

/// The forfeit that a `Termination` tag stands for, if it does for one.
pub fn forfeit(tag: &[u8]) -> Option<Termination> {
    let causes = [
        ("time forfeit", Termination::Timeout),
        ("illegal move", Termination::IllegalMove),
        ("rules infraction", Termination::Forfeit),
        ("abandoned", Termination::Forfeit),
        ("stalled connection", Termination::Forfeit),
    ];
    causes.into_iter().find(|(words, _)| tag.eq_ignore_ascii_case(words.as_bytes())).map(|c| c.1)
}

fn result_tag(value: &[u8]) -> Option<GameResult> {
    match value.trim_ascii() {
        b"1/2" | b"0.5" | b"0,5" | b"\xc2\xbd" => Some(GameResult::Draw),
        text => syntax::result(text).filter(|&(_, length)| length == text.len()).map(|it| it.0),
    }
}
