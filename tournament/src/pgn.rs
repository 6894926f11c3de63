//! Rating the games of a PGN file, whoever refereed them.

use std::{
    hash::BuildHasher,
    io::{self, Read},
    ops::ControlFlow::{self, Break, Continue},
};

use foldhash::{HashMap, fast::FixedState};
use pgn_reader::{RawComment, RawTag, Visitor};
use records::{BySide, GameResult, Side};
use serde::Serialize;

use crate::{
    Error, Standings, View,
    crosstable::{Crosstable, Outcome, Seat},
    pgn_text::{forfeit, reader, result, runs_into_next_game},
    standings::playing_anchors,
};

/// The fit's time grows with the cube of the players.
pub(crate) const MAX_PLAYERS: usize = 2000;

/// Why a PGN file cannot be rated. Games are numbered from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum PgnError {
    #[error("game {game}: {cause}")]
    Read { game: u64, cause: io::Error },
    #[error(
        "game {game}: the name `{name}` is not UTF-8; say what the file is in with --encoding, such as latin1"
    )]
    Encoding { game: u64, name: String },
    #[error("game {0}: a comment is never closed, and runs on into the next game")]
    OpenComment(u64),
    #[error("game {0}: its Result tag and the result after its moves differ")]
    TwoResults(u64),
    #[error(
        "game {0}, the last, has no result after its moves, as if the file were cut short; end it or remove it"
    )]
    Cut(u64),
    #[error("it has more than {MAX_PLAYERS} players")]
    TooManyPlayers,
    #[error("it holds no game with White and Black tags; if it is compressed, unpack it first")]
    Empty,
}

/// The games of a file that were not rated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Those without a result.
    pub unfinished: u64,
    /// Those that do not name two different players.
    pub unnamed: u64,
}

/// Rates the games of a PGN text in UTF-8. A player with the name of one of the benchmark's anchors
/// is pinned, unless the view has pins of its own.
pub fn standings_of_pgn(text: impl Read, view: &View) -> Result<(Standings, LeftOut), Error> {
    let Tally { table, left_out, .. } = tally(text, view)?;
    let known = vec![None; table.players.len()];
    Ok((Standings::fit(&table, &known, playing_anchors(&table), view)?, left_out))
}

fn tally(text: impl Read, view: &View) -> Result<Tally, PgnError> {
    let mut tally = Tally { table: Crosstable::new(view.without_forfeits), ..Tally::default() };
    let mut reader = reader(text);
    loop {
        match reader.read_game(&mut tally) {
            Ok(Some(read)) => read?,
            Ok(None) if tally.table.players.is_empty() => return Err(PgnError::Empty),
            Ok(None) => return Ok(tally),
            Err(cause) => return Err(PgnError::Read { game: tally.games + 1, cause }),
        }
    }
}

#[derive(Default)]
struct Tally {
    table: Crosstable,
    left_out: LeftOut,
    /// The games read to their end.
    games: u64,
    /// The seat of each name as it is written. A name such as `?` has none.
    seats: HashMap<Vec<u8>, Option<Seat>>,
}

#[derive(Default)]
struct Game {
    /// Whether each player's tag was seen, and whom it named.
    seats: BySide<Option<Option<Seat>>>,
    result: Option<GameResult>,
    round: Option<u32>,
    forfeit: bool,
}

type Verdict = Result<(), PgnError>;

impl Tally {
    fn seat(&mut self, value: RawTag) -> Result<Option<Seat>, PgnError> {
        if let Some(&seat) = self.seats.get(value.as_bytes()) {
            return Ok(seat);
        }
        let name = value.decode_utf8().map_err(|_| PgnError::Encoding {
            game: self.games + 1,
            name: value.decode_utf8_lossy().into_owned(),
        })?;
        let seat = Some(name.trim()).filter(|name| !matches!(*name, "" | "?"));
        let seat = seat.map(|name| self.table.seat(name));
        if self.table.players.len() > MAX_PLAYERS {
            return Err(PgnError::TooManyPlayers);
        }
        self.seats.insert(value.as_bytes().to_vec(), seat);
        Ok(seat)
    }

    fn count(&mut self, Game { seats, result, round, forfeit }: Game) {
        // Text between games, such as a title, reads as a game with nothing in it.
        if seats.white.is_none() && seats.black.is_none() && result.is_none() {
            return;
        }
        self.games += 1;
        match (seats.white.flatten().zip(seats.black.flatten()), result) {
            (Some((white, black)), Some(result)) if white != black => {
                self.table.add(Outcome { seats: BySide { white, black }, result, round, forfeit });
            }
            (Some(_), None) => self.left_out.unfinished += 1,
            _ => self.left_out.unnamed += 1,
        }
    }
}

impl Visitor for Tally {
    type Tags = Game;
    type Movetext = Game;
    type Output = Verdict;

    fn begin_tags(&mut self) -> ControlFlow<Verdict, Game> {
        Continue(Game::default())
    }

    fn tag(&mut self, game: &mut Game, name: &[u8], value: RawTag) -> ControlFlow<Verdict> {
        let is = |wanted: &[u8]| name.trim_ascii().eq_ignore_ascii_case(wanted);
        let text = value.as_bytes().trim_ascii();
        let side = [(b"white", Side::White), (b"black", Side::Black)].into_iter();
        if let Some((_, side)) = side.into_iter().find(|(tag, _)| is(*tag)) {
            // Games without even a result token are nothing but tags, one block after another.
            if game.seats[side].is_some() {
                self.count(std::mem::take(game));
            }
            match self.seat(value) {
                Ok(seat) => game.seats[side] = Some(seat),
                Err(error) => return Break(Err(error)),
            }
        } else if is(b"result") {
            game.result = result(text);
        } else if is(b"round") && text.iter().any(u8::is_ascii_digit) {
            game.round = Some(FixedState::default().hash_one(text) as u32);
        } else if is(b"termination") {
            game.forfeit = forfeit(text).is_some();
        }
        Continue(())
    }

    fn begin_movetext(&mut self, game: Game) -> ControlFlow<Verdict, Game> {
        Continue(game)
    }

    fn comment(&mut self, _: &mut Game, comment: RawComment) -> ControlFlow<Verdict> {
        match runs_into_next_game(comment.as_bytes()) {
            true => Break(Err(PgnError::OpenComment(self.games + 1))),
            false => Continue(()),
        }
    }

    fn outcome(&mut self, game: &mut Game, outcome: pgn_reader::Outcome) -> ControlFlow<Verdict> {
        let is_game = game.seats.white.is_some() || game.seats.black.is_some();
        match result(outcome.as_str().as_bytes()).filter(|_| is_game) {
            Some(result) if *game.result.get_or_insert(result) != result => {
                Break(Err(PgnError::TwoResults(self.games + 1)))
            }
            _ => Continue(()),
        }
    }

    fn end_game(&mut self, game: Game) -> Verdict {
        self.count(game);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    const NAMES: [&str; 3] = ["Zoë \\\"Z\\\"", "=b", "c, {d}"];
    const TOKENS: [&str; 4] = ["0-1", "1/2-1/2", "1-0", "*"];
    const MOVES: [&str; 5] = [
        "",
        "1. e4 {1-0 [%clk 0:01:00]\n\nstill a comment} e5 ",
        "1. e4 (1. d4 {)} (1. c4) 0-1) e5 $1 ; 1-0 {\n",
        "% 0-1\n1. O-O 0-0-0 ",
        "1. e4 e5\n2. Nf3\n",
    ];

    fn error(text: &[u8]) -> String {
        tally(text, &View::default()).err().unwrap().to_string()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn a_file_gives_its_results_however_it_was_saved(
            games in vec((0..3usize, 1..3usize, 0..4u8, select(&MOVES), 0..3u8), 1..12),
            start in select(&["", "\u{feff}", "My tournament, 1-0 to me\n\n", "\n\n"]),
            line_end in select(&["\n", "\r\n", "\r", " \n"]),
            gap in select(&["\n", "\n\n", "\n\n\n"]),
            lower_case: bool,
        ) {
            let (mut text, mut unfinished) = (start.to_owned(), 0);
            let mut expected = Crosstable::default();
            for (white, step, kind, moves, told) in games {
                let (black, token) = ((white + step) % 3, TOKENS[usize::from(kind)]);
                text += &format!("[White \"{}\"]\n[Black \"{}\"]\n", NAMES[white], NAMES[black]);
                text += &match told {
                    0 => format!("[Result \"{token}\"]\n\n{moves}{token}{gap}"),
                    1 => format!("\n{moves}{token}{gap}"),
                    _ => format!("[Result \"{token}\"]{gap}"),
                };
                let [white, black] = [white, black].map(|at| expected.seat(NAMES[at]));
                match token.parse() {
                    Ok(result) => expected.add(Outcome { seats: BySide { white, black }, result, round: None, forfeit: false }),
                    Err(_) => unfinished += 1,
                }
            }
            let text = if lower_case { text.to_lowercase() } else { text }.replace('\n', line_end);
            let read = tally(text.as_bytes(), &View::default()).unwrap();
            prop_assert_eq!(read.table.results(), expected.results());
            prop_assert_eq!(read.left_out, LeftOut { unfinished, unnamed: 0 });
        }
    }

    #[test]
    fn what_would_garble_a_rating_is_refused_by_game() {
        let game = "[White \"a\"]\n[Black \"b\"]\n[Result \"1-0\"]\n\n1. e4 {good} 1-0\n\n";
        let second_is = |bad: String| error((game.to_owned() + &bad + game).as_bytes());
        assert!(second_is(game.replace('}', "")).starts_with("game 2: a comment is never closed"));
        assert!(second_is(game.replace("} 1-0", "} 0-1")).starts_with("game 2: its Result tag"));
        assert!(error(b"[White \"Zo\xeb\"]\n").contains("--encoding"));
        assert!(error(b"name,elo\na,1500\n").contains("no game"));
        let crowd: String = (0..2000).map(|n| game.replace("\"a\"", &format!("\"{n}\""))).collect();
        assert!(error(crowd.as_bytes()).contains("more than 2000 players"));
    }
}
