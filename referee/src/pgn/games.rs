//! Telling the games of a PGN text apart, both for rating it and for importing it.
//!
//! A blank line may stand inside a game, a title between two, and a list of results may be nothing
//! but tags.

use std::{
    io::{self, BufRead, BufReader, Read},
    mem,
};

use records::{BySide, GameResult, Side, Termination};

use super::syntax::{self, Movetext, Token, san};

const MAX_LINE_BYTES: usize = 64 << 20;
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
    #[error("game {0}: a comment is never closed, and runs on into the next game")]
    OpenComment(u64),
    #[error("game {0}: its Result tag and the result after its moves differ")]
    TwoResults(u64),
    #[error("game {0}: it goes on after its result; each game's tags must begin a line")]
    RunsOn(u64),
    #[error(
        "game {0}, the last, has no result after its moves, as if the file were cut short; end it or remove it"
    )]
    Cut(u64),
    #[error("it has more than {MAX_PLAYERS} players")]
    TooManyPlayers,
    #[error("it holds no game with White and Black tags; if it is compressed, unpack it first")]
    Empty,
}

/// A part of a game. Words and comments are those of the main line.
pub enum Part<'a> {
    Tag(Tag<'a>),
    /// A move if [`san`] reads it, and otherwise an unknown word.
    Word(&'a [u8]),
    Comment(&'a [u8]),
    /// `is_cut` says that the text breaks off in this game, whatever `result` its tags give.
    End {
        result: Option<GameResult>,
        is_cut: bool,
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
    /// The value without any backslash that stands before a quote or another backslash. The ids of
    /// imported games hash this text.
    pub fn unescaped(&self) -> Vec<u8> {
        let is_escape = |at| matches!(self.value[at..], [b'\\', b'\\' | b'"', ..]);
        (0..self.value.len()).filter(|&at| !is_escape(at)).map(|at| self.value[at]).collect()
    }

    /// The player that it names, unless it is empty or `?`.
    pub fn player(&self, game: u64) -> Result<Option<String>, PgnError> {
        let bytes = self.unescaped();
        let garbled = |_| PgnError::Encoding { game, name: String::from_utf8_lossy(&bytes).into() };
        let name = str::from_utf8(&bytes).map_err(garbled)?.trim();
        Ok((!matches!(name, "" | "?")).then(|| name.to_owned()))
    }
}

/// Streams a text in UTF-8, and gives `visit` each part of each game with the game's number.
pub fn read_games<E: From<PgnError>>(
    text: impl Read,
    mut visit: impl FnMut(u64, Part) -> Result<(), E>,
) -> Result<(), E> {
    let game = Seen { is_closed: true, ..Seen::default() };
    let mut splitter = Splitter { game, ..Splitter::default() };
    let (mut text, mut line) = (BufReader::with_capacity(64 << 10, text), Vec::new());
    loop {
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
    while line.len() <= MAX_LINE_BYTES {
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
}

impl Splitter {
    fn take_line<E: From<PgnError>>(
        &mut self,
        mut line: &[u8],
        visit: &mut impl FnMut(u64, Part) -> Result<(), E>,
    ) -> Result<(), E> {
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
                Token::Word => {
                    let word = self.take_word(&line[..length])?;
                    visit(self.number, Part::Word(word))?;
                }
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
            let Seen { players, has_moves, is_closed, result } = self.game;
            let is_repeated = side.is_some_and(|side| players[side])
                || players.white && players.black && name == self.first_tag;
            if has_moves || is_closed || is_repeated {
                if self.number > 0 {
                    self.last_was_closed = Some(is_closed);
                    visit(self.number, Part::End { result, is_cut: false })?;
                }
                self.number += 1;
                (self.game, self.movetext.open_variations) = Default::default();
                name.clone_into(&mut self.first_tag);
            }
            if let Some(side) = side {
                (self.game.players[side], self.has_players) = (true, true);
            } else if name.eq_ignore_ascii_case(b"result") {
                self.game.result = result_tag(value);
            }
            visit(self.number, Part::Tag(Tag { name, value, side }))?;
        }
        Ok(rest)
    }

    /// Returns the word without a move number that touches it, as in `1e4`.
    fn take_word<'a>(&mut self, mut word: &'a [u8]) -> Result<&'a [u8], PgnError> {
        if matches!(word[0], b'1'..=b'9') {
            word = &word[word.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        }
        if self.game.is_closed && san(word).is_some() {
            return Err(PgnError::RunsOn(self.number));
        }
        // Only the first move is parsed here, which is what makes rating a file fast.
        self.game.has_moves = self.game.has_moves || san(word).is_some();
        Ok(word)
    }

    fn take_result(&mut self, written: Option<GameResult>) -> Result<(), PgnError> {
        let was_closed = mem::replace(&mut self.game.is_closed, true);
        match written {
            Some(_) if was_closed => Err(PgnError::RunsOn(self.number)),
            Some(written) if *self.game.result.get_or_insert(written) != written => {
                Err(PgnError::TwoResults(self.number))
            }
            _ => Ok(()),
        }
    }

    /// The end of the last game. Some files never put a result after the moves, so a last game without
    /// one counts as cut short only if the game before it had one, or if the text breaks off inside a
    /// tag or a comment.
    fn last_end(&self) -> Result<Part<'static>, PgnError> {
        let Seen { has_moves, result, is_closed, .. } = self.game;
        let breaks_off = self.ends_in_tag || self.movetext.is_in_comment;
        let is_cut = !is_closed && (breaks_off || self.last_was_closed.unwrap_or(has_moves));
        if self.has_players { Ok(Part::End { result, is_cut }) } else { Err(PgnError::Empty) }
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

fn result_tag(text: &[u8]) -> Option<GameResult> {
    let text = str::from_utf8(text).ok()?;
    let (white, black) = text.split_once(['-', '–', '—', ':']).unwrap_or((text, text));
    let is_half = |points| matches!(points, "1/2" | "½" | "0.5" | "0,5");
    match (white.trim(), black.trim()) {
        ("1", "0") => Some(GameResult::WhiteWins),
        ("0", "1") => Some(GameResult::BlackWins),
        (white, black) => (is_half(white) && is_half(black)).then_some(GameResult::Draw),
    }
}
