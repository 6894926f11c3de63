//! What rating a PGN file and importing one both need to read it.

use std::io::{self, Read};

use pgn_reader::Reader;
use records::{GameResult, Termination};

const MAX_TAG_BYTES: usize = 16 << 10;

pub(crate) fn reader(text: impl Read) -> Reader<impl Read> {
    let text = LineFeeds { text, after_return: false };
    Reader::build(text).set_supported_tag_line_length(MAX_TAG_BYTES).finish()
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

pub(crate) fn runs_into_next_game(comment: &[u8]) -> bool {
    comment.split(|&byte| byte == b'\n').skip(1).any(|line| line.starts_with(b"[White \""))
}

/// The forfeit that a `Termination` tag stands for, if it does for one.
pub(crate) fn forfeit(tag: &[u8]) -> Option<Termination> {
    let causes = [
        ("time forfeit", Termination::Timeout),
        ("illegal move", Termination::IllegalMove),
        ("rules infraction", Termination::Forfeit),
        ("abandoned", Termination::Forfeit),
        ("stalled connection", Termination::Forfeit),
    ];
    causes.into_iter().find(|(words, _)| tag.eq_ignore_ascii_case(words.as_bytes())).map(|c| c.1)
}

pub(crate) fn result(text: &[u8]) -> Option<GameResult> {
    match str::from_utf8(text).ok()? {
        "1-0" | "1–0" | "1:0" => Some(GameResult::WhiteWins),
        "0-1" | "0–1" | "0:1" => Some(GameResult::BlackWins),
        "1/2-1/2" | "1/2–1/2" | "1/2" | "½-½" | "½–½" | "0.5-0.5" => Some(GameResult::Draw),
        _ => None,
    }
}
