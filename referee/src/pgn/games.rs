//! Telling the games of a PGN text apart, both for rating it and for importing it.
//!
//! `pgn_reader` gives a paragraph at a time. That is usually a game, but a blank line may stand inside
//! one, a title between two, and a list of results may be nothing but tags.

use std::{
    io::{self, Read},
    mem,
    ops::ControlFlow::{self, Break, Continue},
};

use pgn_reader::{Outcome, RawComment, RawTag, Reader, SanPlus, Skip, Visitor};
use records::{BySide, GameResult, Side, Termination};

const MAX_TAG_BYTES: usize = 16 << 10;
/// The fit's time grows with the cube of the players.
pub const MAX_PLAYERS: usize = 2000;

/// Why a PGN file cannot be read. Games are numbered from 1.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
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

/// Receives the parts of each game in turn. `game` is its number.
pub trait Listener {
    /// Why the listener, or the reader, gives up.
    type Error: From<PgnError>;

    /// Any tag. `side` is the one whose player it names, if it does.
    fn tag(
        &mut self,
        game: u64,
        name: &[u8],
        side: Option<Side>,
        value: RawTag,
    ) -> Result<(), Self::Error>;

    /// A move of the main line.
    fn san(&mut self, _game: u64, _written: SanPlus) -> Result<(), Self::Error> {
        Ok(())
    }

    /// A comment on the main line.
    fn comment(&mut self, _text: &[u8]) {}

    /// The game is over. `is_cut` says that the text breaks off in it, whatever `result` its tags give.
    fn end(
        &mut self,
        game: u64,
        result: Option<GameResult>,
        is_cut: bool,
    ) -> Result<(), Self::Error>;
}

/// Reads a text in UTF-8 to its end.
pub fn read_games<L: Listener>(text: impl Read, listener: &mut L) -> Result<(), L::Error> {
    let text = LineFeeds { text, after_return: false };
    let mut reader = Reader::build(text).set_supported_tag_line_length(MAX_TAG_BYTES).finish();
    let mut splitter = Splitter::new(listener);
    loop {
        match reader.read_game(&mut splitter) {
            Ok(Some(read)) => read?,
            Ok(None) => return splitter.finish(false),
            Err(cause) => {
                let is_unclosed = cause.kind() == io::ErrorKind::InvalidData;
                if is_unclosed && reader.has_more().is_ok_and(|more| !more) {
                    return splitter.finish(true);
                }
                let game = splitter.number + u64::from(splitter.game.is_closed);
                return Err(PgnError::Read { game, cause }.into());
            }
        }
    }
}

struct Splitter<'a, L> {
    listener: &'a mut L,
    /// The number of the game being read, and what has been seen of it.
    number: u64,
    game: Seen,
    /// The name of its first tag, with which the next game is likely to begin too.
    first_tag: Vec<u8>,
    /// Whether the game before it had a result after its moves.
    last_was_closed: Option<bool>,
    /// Whether this paragraph is text between games.
    is_aside: bool,
    has_players: bool,
}

#[derive(Default)]
struct Seen {
    players: BySide<bool>,
    has_moves: bool,
    /// How many variations are open.
    depth: u32,
    result: Option<GameResult>,
    /// Whether a result or `*` has come after its moves.
    is_closed: bool,
}

impl<'a, L: Listener> Splitter<'a, L> {
    fn new(listener: &'a mut L) -> Self {
        Splitter {
            listener,
            number: 0,
            game: Seen { is_closed: true, ..Seen::default() },
            first_tag: Vec::new(),
            last_was_closed: None,
            is_aside: true,
            has_players: false,
        }
    }

    fn take_tag(&mut self, name: &[u8], value: RawTag) -> Result<(), L::Error> {
        let side = match name {
            name if name.eq_ignore_ascii_case(b"white") => Some(Side::White),
            name if name.eq_ignore_ascii_case(b"black") => Some(Side::Black),
            _ => None,
        };
        let Seen { players, has_moves, is_closed, .. } = self.game;
        let is_repeated = side.is_some_and(|side| players[side])
            || players.white && players.black && name == self.first_tag;
        if has_moves || is_closed || is_repeated {
            self.begin_game(name)?;
        }
        if let Some(side) = side {
            (self.game.players[side], self.has_players) = (true, true);
        } else if name.eq_ignore_ascii_case(b"result") {
            self.game.result = result(value.as_bytes());
        }
        self.listener.tag(self.number, name, side, value)
    }

    fn begin_game(&mut self, first_tag: &[u8]) -> Result<(), L::Error> {
        let last = mem::take(&mut self.game);
        if self.number > 0 {
            self.last_was_closed = Some(last.is_closed);
            self.listener.end(self.number, last.result, false)?;
        }
        self.number += 1;
        first_tag.clone_into(&mut self.first_tag);
        Ok(())
    }

    fn take_outcome(&mut self, outcome: Outcome) -> Result<(), PgnError> {
        let written = result(outcome.as_str().as_bytes());
        let was_closed = mem::replace(&mut self.game.is_closed, true);
        match written {
            Some(_) if was_closed => Err(PgnError::RunsOn(self.number)),
            Some(written) if *self.game.result.get_or_insert(written) != written => {
                Err(PgnError::TwoResults(self.number))
            }
            _ => Ok(()),
        }
    }

    fn is_main_line(&self) -> bool {
        !self.is_aside && self.game.depth == 0
    }

    /// Ends the last game. Some files never put a result after the moves, so a last game without one
    /// counts as cut short only if the game before it had one, or if the text `breaks_off` inside a tag
    /// or a comment.
    fn finish(self, breaks_off: bool) -> Result<(), L::Error> {
        if !self.has_players {
            return Err(PgnError::Empty.into());
        }
        let Seen { has_moves, result, is_closed, .. } = self.game;
        let is_cut = !is_closed && (breaks_off || self.last_was_closed.unwrap_or(has_moves));
        self.listener.end(self.number, result, is_cut)
    }
}

type Flow<E> = ControlFlow<Result<(), E>>;

fn flow<E>(step: Result<(), impl Into<E>>) -> Flow<E> {
    step.map_or_else(|error| Break(Err(error.into())), Continue)
}

impl<L: Listener> Visitor for Splitter<'_, L> {
    type Tags = ();
    type Movetext = ();
    type Output = Result<(), L::Error>;

    fn begin_tags(&mut self) -> Flow<L::Error> {
        Continue(())
    }

    fn tag(&mut self, _: &mut (), name: &[u8], value: RawTag) -> Flow<L::Error> {
        flow(self.take_tag(name.trim_ascii(), value))
    }

    fn begin_movetext(&mut self, _: ()) -> Flow<L::Error> {
        self.is_aside = self.game.is_closed;
        Continue(())
    }

    fn san(&mut self, _: &mut (), written: SanPlus) -> Flow<L::Error> {
        if !self.is_main_line() {
            return Continue(());
        }
        self.game.has_moves = true;
        match self.game.is_closed {
            true => flow(Err(PgnError::RunsOn(self.number))),
            false => flow(self.listener.san(self.number, written)),
        }
    }

    fn comment(&mut self, _: &mut (), comment: RawComment) -> Flow<L::Error> {
        let mut later_lines = comment.as_bytes().split(|&byte| byte == b'\n').skip(1);
        if later_lines.any(|line| line.starts_with(b"[White \"")) {
            return flow(Err(PgnError::OpenComment(self.number.max(1))));
        }
        if self.is_main_line() {
            self.listener.comment(comment.as_bytes());
        }
        Continue(())
    }

    // The reader's own skipping would end at a blank line.
    fn begin_variation(&mut self, _: &mut ()) -> ControlFlow<Self::Output, Skip> {
        self.game.depth = self.game.depth.saturating_add(1);
        Continue(Skip(false))
    }

    fn end_variation(&mut self, _: &mut ()) -> Flow<L::Error> {
        self.game.depth = self.game.depth.saturating_sub(1);
        Continue(())
    }

    fn outcome(&mut self, _: &mut (), outcome: Outcome) -> Flow<L::Error> {
        if self.is_main_line() { flow(self.take_outcome(outcome)) } else { Continue(()) }
    }

    fn end_game(&mut self, _: ()) -> Self::Output {
        Ok(())
    }
}

/// Makes every line end a line feed. With bare carriage returns, a file would read as one game.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        if length == 0 || !self.after_return && !buffer[..length].contains(&b'\r') {
            return Ok(length);
        }
        let mut kept = 0;
        for at in 0..length {
            let byte = buffer[at];
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(self.after_return && byte == b'\n'));
            self.after_return = byte == b'\r';
        }
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}

/// The player that a tag names, unless it is empty or `?`.
pub fn player(game: u64, value: RawTag) -> Result<Option<String>, PgnError> {
    let garbled = |_| PgnError::Encoding { game, name: value.decode_utf8_lossy().into_owned() };
    let name = value.decode_utf8().map_err(garbled)?;
    Ok(Some(name.trim()).filter(|name| !matches!(*name, "" | "?")).map(str::to_owned))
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

fn result(text: &[u8]) -> Option<GameResult> {
    let text = str::from_utf8(text).ok()?;
    let (white, black) = text.split_once(['-', '–', '—', ':']).unwrap_or((text, text));
    let is_half = |points| matches!(points, "1/2" | "½" | "0.5" | "0,5");
    match (white.trim(), black.trim()) {
        ("1", "0") => Some(GameResult::WhiteWins),
        ("0", "1") => Some(GameResult::BlackWins),
        (white, black) => (is_half(white) && is_half(black)).then_some(GameResult::Draw),
    }
}
