//! Streaming the rows of a puzzle file, as Lichess writes it or as a spreadsheet saves it.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use records::Digest;
use sha2::{Digest as _, Sha256};
use store::LimitedReader;

use crate::{Error, Puzzle};

/// The header is looked for in this much of a file, and no row may be much longer.
const HEAD_BYTES: u64 = 256 << 10;
/// Our columns: their names in letters alone, and their places in a file without a header.
const COLUMNS: [(&str, usize); 6] =
    [("puzzleid", 0), ("fen", 1), ("moves", 2), ("rating", 3), ("themes", 7), ("gameurl", 8)];

/// One row, of which nothing is parsed until it is asked for.
pub(crate) struct RawRow<'a> {
    pub line: u64,
    record: &'a ByteRecord,
    columns: [Option<usize>; 6],
}

impl RawRow<'_> {
    fn field(&self, column: usize) -> &[u8] {
        self.columns[column].and_then(|at| self.record.get(at)).unwrap_or_default().trim_ascii()
    }

    pub fn fen(&self) -> &[u8] {
        self.field(1)
    }

    pub fn moves(&self) -> &[u8] {
        self.field(2)
    }

    /// How many moves the solver has.
    pub fn length(&self) -> Result<usize, String> {
        match words(self.moves()).count() {
            0 => Err("it has no moves".to_owned()),
            moves => Ok(moves.div_ceil(2)),
        }
    }

    /// A spreadsheet may have written 1603 as `1603.0`, `1,603`, `1.603,00` or `1.603E+03`.
    pub fn rating(&self) -> Result<Option<u32>, String> {
        let text = String::from_utf8_lossy(self.field(3));
        let marks = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'];
        let zeros = |text: &str| text.bytes().all(|digit| digit == b'0');
        let plain = match text.split(marks).collect::<Vec<_>>()[..] {
            _ if text.contains(['e', 'E']) => {
                let number = text.replace(',', ".").parse::<f64>().ok();
                number.filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as u32)
            }
            [thousands, rest, ref decimals @ ..] if thousands.len() == 1 && rest.len() == 3 => {
                format!("{thousands}{rest}").parse().ok().filter(|_| zeros(&decimals.concat()))
            }
            [whole, ref decimals @ ..] => whole.parse().ok().filter(|_| zeros(&decimals.concat())),
            [] => None,
        };
        match plain.filter(|&rating| rating < 10_000) {
            None if !text.is_empty() => Err(format!(
                "`{text:.20}` is not a rating; write a whole number below 10000, or nothing"
            )),
            rating => Ok(rating),
        }
    }

    pub fn has_theme(&self, theme: &str) -> bool {
        words(self.field(4)).any(|word| word.eq_ignore_ascii_case(theme.as_bytes()))
    }

    /// The puzzle, which is checked, and whether it ends in mate.
    pub fn puzzle(&self) -> Result<(Puzzle, bool), String> {
        let text = |column| String::from_utf8_lossy(self.field(column)).into_owned();
        let list = |text: String| text.split_whitespace().map(str::to_owned).collect();
        let (fen, moves) = (text(1), list(text(2).to_lowercase()));
        let id = Some(text(0)).filter(|id| !id.is_empty());
        let id = id.unwrap_or_else(|| format!("{:.8}", Digest::of(text(1) + &text(2))));
        let puzzle =
            Puzzle { id, fen, moves, rating: self.rating()?, themes: list(text(4)), game: text(5) };
        puzzle.ends_in_mate().map(|mate| (puzzle, mate))
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Visits each row of a CSV file, which may be compressed, and returns the file's hash.
pub(crate) fn for_each_row(
    file: &str,
    bytes: impl Read,
    visit: impl FnMut(&RawRow) -> Result<(), String>,
) -> Result<Digest, Error> {
    let mut hashed = BufReader::with_capacity(1 << 16, Hashed { bytes, hasher: Sha256::new() });
    let read = store::read_unpacked(&mut hashed, |plain| read_rows(file, plain, visit));
    read.map_err(|error| Error::data(file, error))??;
    Ok(Digest::from(<[u8; 32]>::from(hashed.into_inner().hasher.finalize())))
}

fn read_rows(
    file: &str,
    plain: impl Read,
    mut visit: impl FnMut(&RawRow) -> Result<(), String>,
) -> Result<(), Error> {
    let mut rest = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
    let mut head = Vec::new();
    rest.by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(|error| Error::data(file, error))?;
    let layout = Layout::find(&head).map_err(|problem| Error::data(file, problem))?;
    // An endless row would be held in memory whole. A quote that is never closed makes one.
    let problem = "no row ends within 512 KiB; look for a quote that is never closed";
    let room = &Cell::new(2 * HEAD_BYTES);
    let text = LimitedReader { bytes: (&head[layout.start..]).chain(rest), room, problem };
    let mut reader = csv::ReaderBuilder::new();
    let mut reader =
        reader.has_headers(false).flexible(true).delimiter(layout.delimiter).from_reader(text);
    let (mut record, mut line) = (ByteRecord::new(), layout.lines_before);
    while reader.read_byte_record(&mut record).map_err(|error| Error::data(file, error))? {
        // The reader counts line feeds, which a file with bare carriage returns lacks, and it has
        // counted that of a row's own end only if no carriage return came before it.
        let at_next = reader.position().line() - u64::from(!layout.has_returns);
        line = (line + 1).max(layout.lines_before + at_next);
        if record.iter().any(|field| !field.trim_ascii().is_empty()) {
            room.set(2 * HEAD_BYTES);
            let row = RawRow { line, record: &record, columns: layout.columns };
            visit(&row).map_err(|problem| Error::data(format!("{file}, line {line}"), problem))?;
        }
    }
    Ok(())
}

struct Layout {
    /// Where the rows begin.
    start: usize,
    lines_before: u64,
    has_returns: bool,
    delimiter: u8,
    columns: [Option<usize>; 6],
}

impl Layout {
    /// Looks for the header, or for a first row in Lichess's order, below any title.
    fn find(head: &[u8]) -> Result<Layout, &'static str> {
        let has_returns = head.contains(&b'\r');
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut start = 0;
        for (lines_before, line) in (0..).zip(head.split_inclusive(|&byte| byte == line_end)) {
            for delimiter in *b",;\t|" {
                let fields: Vec<_> = line.split(|&byte| byte == delimiter).collect();
                let names: Vec<_> = fields.iter().copied().map(letters).collect();
                let columns =
                    COLUMNS.map(|(name, _)| names.iter().position(|it| it == name.as_bytes()));
                if columns[1].is_some() && columns[2].is_some() {
                    let (start, lines_before) = (start + line.len(), lines_before + 1);
                    return Ok(Layout { start, lines_before, has_returns, delimiter, columns });
                }
                if fields.len() > 2 && fields[1].iter().filter(|&&byte| byte == b'/').count() == 7 {
                    let columns = COLUMNS.map(|(_, place)| Some(place));
                    return Ok(Layout { start, lines_before, has_returns, delimiter, columns });
                }
            }
            start += line.len();
        }
        Err(
            "it has no header with the columns FEN and Moves; give a CSV file of puzzles, as Lichess writes them",
        )
    }
}

fn letters(field: &[u8]) -> Vec<u8> {
    field.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect()
}

struct Hashed<R> {
    bytes: R,
    hasher: Sha256,
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|&length| self.hasher.update(&buffer[..length]))
    }
}
