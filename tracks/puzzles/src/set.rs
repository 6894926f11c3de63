//! A set of puzzles that is small enough to be held and asked.

use std::{collections::HashSet, fs::File, io::Read, path::Path};

use records::Digest;
use serde::{Deserialize, Serialize};

use crate::{Error, Position, Puzzle, source};

pub(crate) const MAX_PUZZLES: usize = 100_000;

/// Puzzles from one file.
#[derive(Clone, Debug)]
pub struct Set {
    /// The puzzles, each of them legal, in the file's order.
    pub puzzles: Vec<Puzzle>,
    pub fingerprint: Fingerprint,
    /// The lines that repeat an earlier puzzle, and are left out.
    pub repeated_lines: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub name: String,
    /// The hash of the file.
    pub sha256: Digest,
    /// The hash of its positions, moves, ratings and themes, which stays when a spreadsheet saves it.
    pub content: Digest,
    pub puzzles: usize,
}

impl Set {
    /// The test set that ships, mined from games of the bundled samples.
    pub fn mined_test() -> Set {
        Set::read("mined-test.csv", &include_bytes!("../data/mined-test.csv")[..])
            .expect("it is legal")
    }

    /// The training set that ships, from other games.
    pub fn mined_train() -> Set {
        Set::read("mined-train.csv", &include_bytes!("../data/mined-train.csv")[..])
            .expect("it is legal")
    }

    pub fn open(path: &Path) -> Result<Set, Error> {
        let mut set =
            Set::read(&path.display().to_string(), File::open(path).map_err(Error::file(path))?)?;
        set.fingerprint.name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(set)
    }

    /// Reads a file's bytes. A puzzle that comes twice is taken once, since it would count twice.
    pub fn read(name: &str, bytes: impl Read) -> Result<Set, Error> {
        let (mut puzzles, mut lines, mut repeated_lines) = (Vec::new(), HashSet::new(), Vec::new());
        let sha256 = source::for_each_row(name, bytes, |row| {
            let (puzzle, _) = row.puzzle()?;
            if puzzles.len() + repeated_lines.len() == MAX_PUZZLES {
                return Err(format!(
                    "a set holds at most {MAX_PUZZLES}; `chessbench puzzles draw` makes one"
                ));
            }
            if lines.insert(line(&puzzle)) {
                puzzles.push(puzzle)
            } else {
                repeated_lines.push(row.line)
            }
            Ok(())
        })?;
        if puzzles.is_empty() {
            return Err(Error::data(name, "it holds no puzzle"));
        }
        let describe = |it: &Puzzle| {
            format!("{} {} {}\n", line(it), it.rating.unwrap_or(0), it.themes.join(" "))
        };
        let content = Digest::of(puzzles.iter().map(describe).collect::<String>());
        let fingerprint =
            Fingerprint { name: name.to_owned(), sha256, content, puzzles: puzzles.len() };
        Ok(Set { puzzles, fingerprint, repeated_lines })
    }

    /// Every position, puzzle by puzzle.
    pub fn positions(&self) -> Vec<Position> {
        self.puzzles.iter().flat_map(Puzzle::positions).collect()
    }

    /// `puzzles` as a file that [`read`](Self::read) takes. No cell can be taken for a formula.
    pub fn csv(puzzles: &[Puzzle]) -> Vec<u8> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        let mut write = |row: [String; 6]| {
            let row = row
                .iter()
                .map(|cell| cell.trim_start_matches(['=', '+', '-', '@', ' ', '\t', '\r']));
            csv.write_record(row).expect("a vector takes any write");
        };
        write(["PuzzleId", "FEN", "Moves", "Rating", "Themes", "GameUrl"].map(str::to_owned));
        for Puzzle { id, fen, moves, rating, themes, game } in puzzles.iter().cloned() {
            let rating = rating.map(|rating| rating.to_string()).unwrap_or_default();
            write([id, fen, moves.join(" "), rating, themes.join(" "), game]);
        }
        csv.into_inner().expect("a vector takes any write")
    }
}

fn line(puzzle: &Puzzle) -> String {
    format!("{} {}", puzzle.fen, puzzle.moves.join(" "))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn a_set_is_the_same_however_it_was_saved_and_a_bad_row_is_named(
            delimiter in select(&[",", ";", "\t"][..]), end in select(&["\n", "\r\n", "\r"][..]),
            title in select(&["", "\u{feff}", "My puzzles, 2026\n\n", "sep=;\n"][..]),
            order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(), quoted: bool, shout: bool, form in 0..3usize,
            rating in select(&["1603", "1603.0", "1,603", "1.603", "1,603.00", "1.603,00", " 1603 "][..]),
        ) {
            let mut puzzles = Set::mined_test().puzzles[..3].to_vec();
            puzzles.iter_mut().for_each(|puzzle| puzzle.rating = Some(1603));
            let save = |last_moves: &str| {
                let cell = |text: &str| if quoted || text.contains(',') { format!("\"{text}\"") } else { text.to_owned() };
                let row = |cells: [&str; 5]| order.iter().map(|&at: &usize| cell(cells[at])).collect::<Vec<_>>().join(delimiter);
                let header = row(["PuzzleId", "FEN", "Moves", "Rating", "Themes"]);
                let mut rows = vec![if shout { header.to_uppercase() } else { header }, delimiter.repeat(4)];
                for (at, it) in puzzles.iter().enumerate() {
                    let moves = it.moves.join(" ") + if at == 2 { last_moves } else { "" };
                    rows.push(row([&it.id, &it.fen, &moves, rating, &it.themes.join(" ")]));
                }
                let text = format!("{title}{}\n\n", rows.join("\n")).replace('\n', end);
                match form {
                    0 => text.into_bytes(),
                    1 => zstd::encode_all(text.as_bytes(), 1).unwrap(),
                    _ => "\u{feff}".encode_utf16().chain(text.trim_start_matches('\u{feff}').encode_utf16()).flat_map(u16::to_le_bytes).collect(),
                }
            };
            let clean = Set::read("clean", &Set::csv(&puzzles)[..]).unwrap();
            prop_assert_eq!(Set::read("it", &save("")[..]).unwrap().fingerprint.content, clean.fingerprint.content);
            let error = Set::read("it", &save(" a1a1 a1a1")[..]).unwrap_err().to_string();
            let line = 5 + title.matches('\n').count();
            prop_assert!(error.starts_with(&format!("it, line {line}: `a1a1` is not a legal move")), "{}", error);
        }
    }

    #[test]
    fn a_file_without_a_header_is_read_in_lichess_order_and_an_endless_row_is_refused() {
        let Puzzle { fen, moves, .. } = Set::mined_test().puzzles.remove(0);
        let row = format!("id,{fen},{},900,80,90,100,fork short,url\n", moves.join(" "));
        let puzzle = Set::read("it", row.as_bytes()).unwrap().puzzles.remove(0);
        assert_eq!(
            (puzzle.rating, puzzle.themes),
            (Some(900), vec!["fork".to_owned(), "short".to_owned()])
        );
        let endless = row.as_bytes().chain(&b"\""[..]).chain(std::io::repeat(b'\n'));
        assert!(Set::read("it", endless).unwrap_err().to_string().contains("never closed"));
    }
}
