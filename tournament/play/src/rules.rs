//! How games are played, and which pool that puts them in.

use std::path::Path;

use records::{Backend, Digest, Limits, Opening, Pool, PoolKind, TimeControl, WasmRules};

use crate::Error;

/// The most games that can be played at once here. A native game needs a core of its own, but
/// sharing one does not disturb virtual time.
pub fn most_jobs(backend: Backend) -> usize {
    sandbox::cores().len() * if backend.is_native() { 1 } else { 4 }
}

/// Where games start.
#[derive(Clone, Debug)]
pub struct Book {
    openings: Vec<Opening>,
}

impl Book {
    /// A book of these openings. With none, every game starts from the standard position.
    pub fn new(mut openings: Vec<Opening>) -> Book {
        if openings.is_empty() {
            openings.push(Opening::default());
        }
        Book { openings }
    }

    /// The book in a file: PGN, EPD, or lines of moves. It comes with the line of each opening
    /// that is left out, and the reason, in words.
    pub fn read(path: &Path) -> Result<(Book, Vec<String>), Error> {
        let refuse =
            |why: &dyn ToString| Error::Book { path: path.to_owned(), why: why.to_string() };
        let text = store::read_text(path, referee::MAX_BOOK_MIB).map_err(|why| refuse(&why))?;
        let lines = referee::read_book(&text).map_err(|why| refuse(&why))?;
        let left_out = lines.left_out.iter().map(|(line, why)| format!("line {line}: {why}"));
        Ok((Book::new(lines.openings), left_out.collect()))
    }

    /// The opening of a pairing's round. Each pairing goes through the whole book in an order of
    /// its own before it repeats a line.
    pub(crate) fn opening(&self, seed: u64, mut names: [&str; 2], round: u32) -> &Opening {
        names.sort_unstable();
        let random = Digest::of(format!("{seed}\n{}\n{}", names[0], names[1])).bytes();
        let length = self.openings.len() as u64;
        let number = |bytes: &[u8]| {
            bytes.iter().fold(0, |sum, &byte| (sum * 256 + u64::from(byte)) % length)
        };
        let stride = (number(&random[..8])..).find(|&stride| gcd(stride, length) == 1).unwrap_or(1);
        &self.openings[((number(&random[8..16]) + stride * u64::from(round)) % length) as usize]
    }

    /// What sets it apart from the benchmark's own book, if anything does.
    fn difference(&self) -> Option<String> {
        if self.openings == [Opening::default()] {
            return Some("no-openings".to_owned());
        }
        (self.openings != brief::book()).then(|| {
            let line = |line: &Opening| {
                format!("{} {}\n", line.fen.as_deref().unwrap_or(""), line.moves.join(" "))
            };
            format!("book:{:.8}", Digest::of(self.openings.iter().map(line).collect::<String>()))
        })
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// How games are played. The default is the benchmark's rules.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The controls that each pairing rotates through. There must be at least one.
    pub controls: Vec<TimeControl>,
    pub book: Book,
    pub limits: Limits,
    /// Decides the order of the openings, and a wasm engine's random numbers.
    pub seed: u64,
    pub backend: Backend,
}

impl Default for Rules {
    fn default() -> Rules {
        let controls = brief::TIME_CONTROLS.to_vec();
        let (book, backend) = (Book::new(brief::book()), Backend::Native);
        Rules { controls, book, limits: brief::LIMITS, seed: 0, backend }
    }
}

impl Rules {
    /// Makes a user's rules ready to play. Repeated controls are dropped, and none at all means the
    /// standard ones. It fails if an opening is as long as a game may be.
    pub fn checked(mut self) -> Result<Rules, Error> {
        let mut seen = std::collections::BTreeSet::new();
        self.controls.retain(|&control| seen.insert(control));
        if self.controls.is_empty() {
            self.controls = brief::TIME_CONTROLS.to_vec();
        }
        match self.book.openings.iter().map(|opening| opening.moves.len()).max() {
            Some(plies) if plies >= self.limits.max_plies as usize => {
                Err(Error::LongOpening(plies))
            }
            _ => Ok(self),
        }
    }

    /// The pool of a round robin under these rules: the standard one, or one named for the ways in
    /// which they differ, so that unlike games are never rated together by accident.
    pub fn pool(&self) -> Pool {
        let standard = self.controls.iter().all(|control| brief::TIME_CONTROLS.contains(control));
        Pool::new(PoolKind::Tournament, self.backend, self.differences(!standard))
    }

    /// The pool of a match under these rules. Each choice of controls is a test of its own.
    pub fn match_pool(&self) -> Pool {
        let differences = self.differences(self.controls != brief::TIME_CONTROLS);
        Pool::new(PoolKind::Match, self.backend, differences)
    }

    /// How virtual time is counted in a round, if it is.
    pub(crate) fn wasm(&self, round: u32) -> Option<WasmRules> {
        let seed = self.seed.wrapping_mul(1 << 32 | 1).wrapping_add(round.into());
        // Kept to 53 bits, which any reader of JSON holds exactly.
        (!self.backend.is_native()).then(|| sandbox::wasm::rules(seed % (1 << 53)))
    }

    fn differences(&self, with_controls: bool) -> Vec<String> {
        let mut controls = if with_controls { self.controls.clone() } else { Vec::new() };
        controls.sort();
        let (ours, standard) = (self.limits, brief::LIMITS);
        // In a wasm game the watchdog only voids, and so decides no result.
        let watchdog_ms = if self.backend.is_native() { ours } else { standard }.watchdog_ms;
        let limits = [
            ("max-plies", ours.max_plies, standard.max_plies),
            ("grace", ours.grace_ms, standard.grace_ms),
            ("handshake", ours.handshake_ms, standard.handshake_ms),
            ("move-timeout", watchdog_ms, standard.watchdog_ms),
            ("memory", ours.memory_mib, standard.memory_mib),
        ];
        let limits = limits.into_iter().filter(|(_, ours, standard)| ours != standard);
        (controls.iter().map(TimeControl::to_string))
            .chain(self.book.difference())
            .chain(limits.map(|(name, value, _)| format!("{name}:{value}")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_pairing_sees_every_opening_before_any_twice() {
        for length in [1, 2, 12, 97, 1000] {
            let book = Book::new(brief::book()[..length].to_vec());
            let rounds = 1..=length as u32;
            let seen: HashSet<_> = rounds.map(|round| book.opening(7, ["a", "b"], round)).collect();
            assert_eq!(seen.len(), length);
            assert_eq!(book.opening(7, ["a", "b"], 3), book.opening(7, ["b", "a"], 3));
        }
    }

    #[test]
    fn only_the_benchmarks_rules_make_standard_games() {
        let rules =
            |controls: &[TimeControl]| Rules { controls: controls.to_vec(), ..Rules::default() };
        let quick = rules(&[TimeControl::MoveTime(50)]);
        assert_eq!(Rules { seed: 9, ..Rules::default() }.pool().to_string(), "standard");
        assert_eq!(quick.pool().to_string(), "standard");
        assert_eq!(quick.match_pool().to_string(), "match,movetime:50");
        assert_eq!(Rules::default().match_pool().to_string(), "match");
        assert_eq!(
            rules(&[TimeControl::Nodes(9), TimeControl::MoveTime(50)]).pool().to_string(),
            "movetime:50,nodes:9"
        );
        let hasty = Rules { limits: Limits { watchdog_ms: 5, ..brief::LIMITS }, ..quick.clone() };
        assert_eq!(hasty.pool().to_string(), "move-timeout:5");
        assert_eq!(Rules { backend: Backend::Wasm, ..hasty }.pool().to_string(), "wasm");
        let limits = Limits { max_plies: 60, ..brief::LIMITS };
        assert_eq!(
            Rules { limits, book: Book::new(vec![]), ..quick }.pool().to_string(),
            "no-openings,max-plies:60"
        );
    }
}
