//! The two compressed blobs that hold a game.
//!
//! A log is stored as lines of `MICROSECONDS PLY SIDE+MARK TEXT`, such as `1520 8 w< readyok`,
//! where the time counts from the line before. The text is the raw bytes. One that holds a line feed
//! is stored as several lines.
//!
//! Each blob is one zstd frame with a checksum, so it begins with zstd's magic number. A later format
//! can give another layout another beginning, and need not rewrite the games that are stored.

use std::{cell::RefCell, io::Write, iter};

use records::{GameRecord, LogLine, Side, Stream};
use zstd::{
    bulk::{Compressor, Decompressor},
    zstd_safe,
};

use crate::Error;

const MOST_UNPACKED: usize = 256 << 20;
const STREAMS: [Stream; 4] = [Stream::Stdin, Stream::Stdout, Stream::Stderr, Stream::Note];

thread_local! {
    // These are kept, because setting one up takes nearly as long as unpacking a record.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new({
        let mut compressor = Compressor::new(3).expect("3 is a zstd level");
        compressor.include_checksum(true).expect("zstd has checksums");
        compressor
    });
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// A game that is ready to be stored. If it came from a worker it keeps its blobs, because making them
/// again would be most of a coordinator's work.
#[derive(Clone, Debug)]
pub struct EncodedGame {
    game: GameRecord,
    record: Option<Vec<u8>>,
    log: Option<Vec<u8>>,
}

impl From<GameRecord> for EncodedGame {
    fn from(game: GameRecord) -> EncodedGame {
        EncodedGame { game, record: None, log: None }
    }
}

impl EncodedGame {
    /// The game. One that has been unpacked shows no log here.
    pub fn game(&self) -> &GameRecord {
        &self.game
    }

    /// Another record, with the log that this one was unpacked with.
    pub fn with_record(&self, game: GameRecord) -> EncodedGame {
        EncodedGame { game, record: None, log: self.log.clone() }
    }
}

/// The record without its log, and the log.
pub(crate) fn encode(EncodedGame { mut game, record, log }: EncodedGame) -> (Vec<u8>, Vec<u8>) {
    let lines = std::mem::take(&mut game.log);
    let json = || serde_json::to_vec(&game).expect("the engines were registered as JSON");
    (
        record.unwrap_or_else(|| compress(&json())),
        log.unwrap_or_else(|| compress(&write_log(&lines))),
    )
}

/// Encodes games for sending. Each blob follows its length, which takes four bytes.
pub fn pack(games: impl IntoIterator<Item = impl Into<EncodedGame>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for blob in games.into_iter().flat_map(|game| <[Vec<u8>; 2]>::from(encode(game.into()))) {
        bytes.extend((blob.len() as u32).to_le_bytes());
        bytes.extend(blob);
    }
    bytes
}

/// The games that [`pack`] was given, unless the bytes are damaged or unpack to over 256 MiB. Of a log
/// only the frame is checked: reading it would be most of a coordinator's work, and no result depends on it.
pub fn unpack(mut bytes: &[u8]) -> Option<Vec<EncodedGame>> {
    let (mut room, mut games) = (MOST_UNPACKED, Vec::new());
    let mut next = |bytes: &mut &[u8]| {
        let (length, rest) = bytes.split_first_chunk()?;
        let blob;
        (blob, *bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        room = room.checked_sub(unpacked_size(blob)?)?;
        Some(blob.to_vec())
    };
    while !bytes.is_empty() {
        let (record, log) = (next(&mut bytes)?, next(&mut bytes)?);
        games.push(EncodedGame {
            game: decode_record(&record).ok()?,
            record: Some(record),
            log: Some(log),
        });
    }
    Some(games)
}

pub(crate) fn decode_record(blob: &[u8]) -> Result<GameRecord, Error> {
    let json = String::from_utf8(decompress(blob)?).map_err(Error::damaged)?;
    serde_json::from_str(&json).map_err(Error::damaged)
}

/// A log that cannot be read becomes one line that says so, and its game still opens.
pub(crate) fn decode_log(blob: &[u8]) -> Vec<LogLine> {
    decompress(blob).ok().and_then(|bytes| read_log(&bytes)).unwrap_or_else(|| {
        let text = b"this game's raw log is damaged, and cannot be read".to_vec();
        vec![LogLine { at_us: 0, ply: 0, side: Side::White, stream: Stream::Note, text }]
    })
}

/// The size that a blob says it has unpacked, if it is one whole frame.
fn unpacked_size(blob: &[u8]) -> Option<usize> {
    let is_whole = zstd_safe::find_frame_compressed_size(blob) == Ok(blob.len());
    zstd_safe::get_frame_content_size(blob).ok()??.try_into().ok().filter(|_| is_whole)
}

fn decompress(blob: &[u8]) -> Result<Vec<u8>, Error> {
    let (size, mut bytes) = (
        unpacked_size(blob).ok_or_else(|| Error::damaged("a game is not one zstd frame"))?,
        Vec::new(),
    );
    bytes.try_reserve_exact(size).map_err(Error::damaged)?;
    DECOMPRESSOR
        .with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(blob, &mut bytes))
        .map_err(Error::damaged)?;
    Ok(bytes)
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    COMPRESSOR
        .with_borrow_mut(|compressor| compressor.compress(bytes))
        .expect("compressing in memory cannot fail")
}

fn side_letter(side: Side) -> u8 {
    match side {
        Side::White => b'w',
        Side::Black => b'b',
    }
}

fn write_log(log: &[LogLine]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut previous = 0;
    for line in log {
        let (side, mark) = (char::from(side_letter(line.side)), line.stream.mark());
        for text in line.text.split(|&byte| byte == b'\n') {
            let gap = line.at_us.wrapping_sub(previous);
            write!(bytes, "{gap} {} {side}{mark} ", line.ply).expect("a vector takes any write");
            bytes.extend(text);
            bytes.push(b'\n');
            previous = line.at_us;
        }
    }
    bytes
}

fn read_log(mut bytes: &[u8]) -> Option<Vec<LogLine>> {
    let mut at_us = 0u64;
    let lines = iter::from_fn(move || {
        let end = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..end).filter(|line| !line.is_empty())
    });
    lines
        .map(move |line| {
            let mut fields = line.strip_suffix(b"\n")?.splitn(4, |&byte| byte == b' ');
            at_us = at_us.wrapping_add(str::from_utf8(fields.next()?).ok()?.parse().ok()?);
            let ply = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
            let &[letter, mark] = fields.next()? else { return None };
            let side = Side::BOTH.into_iter().find(|&side| side_letter(side) == letter)?;
            let stream = STREAMS.into_iter().find(|stream| stream.mark() == char::from(mark))?;
            Some(LogLine { at_us, ply, side, stream, text: fields.next()?.to_vec() })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn line() -> impl Strategy<Value = LogLine> {
        let text = vec(any::<u8>().prop_filter("no line feed", |&byte| byte != b'\n'), 0..40);
        (any::<u64>(), any::<u32>(), select(&Side::BOTH), select(&STREAMS), text)
            .prop_map(|(at_us, ply, side, stream, text)| LogLine { at_us, ply, side, stream, text })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_log_comes_back_exactly(log in vec(line(), 0..20)) {
            prop_assert_eq!(decode_log(&compress(&write_log(&log))), log);
        }
    }

    #[test]
    fn a_damaged_log_says_so() {
        let mut flipped = compress(b"7 3 b# one\n");
        *flipped.last_mut().unwrap() ^= 1;
        for blob in [flipped, compress(b"no log\n"), Vec::new()] {
            assert!(decode_log(&blob)[0].text.ends_with(b"cannot be read"));
        }
    }

    #[test]
    fn a_line_feed_in_a_text_makes_two_lines_and_spoils_nothing() {
        let (side, stream) = (Side::Black, Stream::Note);
        let line = |text: &str| LogLine { at_us: 7, ply: 3, side, stream, text: text.into() };
        let written = write_log(&[line("one\ntwo"), line("three")]);
        assert_eq!(written, b"7 3 b# one\n0 3 b# two\n0 3 b# three\n");
        assert_eq!(decode_log(&compress(&written)), ["one", "two", "three"].map(line));
    }
}
