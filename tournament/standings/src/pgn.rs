//! Rating the games of a PGN file, whoever refereed them.

use std::{hash::BuildHasher, io::Read, mem};

use foldhash::{HashMap, fast::FixedState};
use records::{BySide, GameResult};
use referee::pgn::{Encoding, Flaw, MAX_PLAYERS, Part, PgnError, Tag, forfeit, read_games};
use serde::Serialize;

use crate::{
    Crosstable, Error, FitOptions, PlayerId, Standings, crosstable::FinishedGame,
    standings::playing_anchors,
};

/// The games of a file that were not rated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// Those without a result or with two different ones, and a last one that breaks off.
    pub unfinished: u64,
    /// Those that do not name two different players.
    pub unnamed: u64,
    /// The numbers of the first hundred, of either kind.
    pub games: Vec<u64>,
}

/// Rates the games of a PGN text. A player with the name of one of the benchmark's anchors
/// is pinned, unless `asked` has pins of its own.
pub fn standings_of_pgn(
    text: impl Read,
    encoding: Option<&'static Encoding>,
    asked: &FitOptions,
) -> Result<(Standings, LeftOut), Error> {
    let PgnTally { table, left_out, .. } = tally(text, encoding, asked)?;
    let known = vec![None; table.players.len()];
    Ok((Standings::fit(&table, &known, playing_anchors(&table), asked)?, left_out))
}

fn tally(
    text: impl Read,
    encoding: Option<&'static Encoding>,
    asked: &FitOptions,
) -> Result<PgnTally, Error> {
    let mut tally =
        PgnTally { table: Crosstable::new(asked.without_forfeits), ..PgnTally::default() };
    read_games(text, encoding, |game, part| {
        match part {
            Part::Tag(tag) => tally.take_tag(&tag)?,
            Part::End { result, flaw } => tally.end_game(game, result, flaw),
            Part::Word(_) | Part::Comment(_) => {}
        }
        Ok::<_, PgnError>(())
    })?;
    Ok(tally)
}

#[derive(Default)]
struct PgnTally {
    table: Crosstable,
    left_out: LeftOut,
    /// The id of each name as it is written. A name such as `?` has none.
    ids: HashMap<Vec<u8>, Option<PlayerId>>,
    game: Game,
}

/// What the tags of the game being read have said.
#[derive(Default)]
struct Game {
    ids: BySide<Option<PlayerId>>,
    round: Option<u32>,
    forfeit: bool,
}

impl PgnTally {
    fn id(&mut self, tag: &Tag) -> Result<Option<PlayerId>, PgnError> {
        if let Some(&id) = self.ids.get(tag.value) {
            return Ok(id);
        }
        let id = tag.player().map(|name| self.table.id(&name));
        if self.table.players.len() > MAX_PLAYERS {
            return Err(PgnError::TooManyPlayers);
        }
        self.ids.insert(tag.value.to_vec(), id);
        Ok(id)
    }

    fn take_tag(&mut self, tag: &Tag) -> Result<(), PgnError> {
        let (name, text) = (tag.name, tag.value.trim_ascii());
        if let Some(side) = tag.side {
            self.game.ids[side] = self.id(tag)?;
        } else if name.eq_ignore_ascii_case(b"round") && text.iter().any(u8::is_ascii_digit) {
            self.game.round = Some(FixedState::default().hash_one(text) as u32);
        } else if name.eq_ignore_ascii_case(b"termination") {
            self.game.forfeit = forfeit(text).is_some();
        }
        Ok(())
    }

    fn end_game(&mut self, number: u64, result: Option<GameResult>, flaw: Option<Flaw>) {
        let Game { ids, round, forfeit } = mem::take(&mut self.game);
        match (ids.white.zip(ids.black), result) {
            _ if flaw.is_some() => self.left_out.unfinished += 1,
            (Some((white, black)), Some(result)) if white != black => {
                let ids = BySide { white, black };
                return self.table.add(FinishedGame { ids, result, round, forfeit });
            }
            (Some(_), None) => self.left_out.unfinished += 1,
            _ => self.left_out.unnamed += 1,
        }
        if self.left_out.games.len() < 100 {
            self.left_out.games.push(number);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    const NAMES: [&str; 3] = ["Zoë \\\"Z\\\"", "=b", "c, {d}"];
    const TOKENS: [&str; 4] = ["0-1", "1/2-1/2", "1-0", "*"];
    const MOVES: [&str; 6] = [
        "",
        "1. e4 {1-0 [%clk 0:01:00]\n\nstill a comment} e5 ",
        "1. e4 (1. d4 {)} (1. c4) 0-1) e5 $1 ; 1-0 {\n",
        "% 0-1\n1. O-O 0-0-0 ",
        "1. e4 e5\n2. Nf3\n",
        "{A preface}\n\n1. e4 (1. d4\n\n0-1) e5\n\n",
    ];

    fn error(text: &[u8]) -> String {
        tally(text, None, &FitOptions::default()).err().unwrap().to_string()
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
            let last = games.len() - 1;
            for (number, (white, step, kind, moves, told)) in games.into_iter().enumerate() {
                let (black, token) = ((white + step) % 3, TOKENS[usize::from(kind)]);
                text += &format!("[White \"{}\"]\n[Black \"{}\"]\n", NAMES[white], NAMES[black]);
                text += &match told {
                    0 => format!("[Result \"{token}\"]\n\n{moves}{token}{gap}"),
                    1 => format!("\n{moves}{token}{gap}"),
                    _ if number == last => format!("[Result \"{token}\"]\n{token}"),
                    _ => format!("[Result \"{token}\"]{gap}"),
                };
                let [white, black] = [white, black].map(|at| expected.id(NAMES[at]));
                match token.parse() {
                    Ok(result) => expected.add(FinishedGame { ids: BySide { white, black }, result, round: None, forfeit: false }),
                    Err(_) => unfinished += 1,
                }
            }
            let text = if lower_case { text.to_lowercase() } else { text }.replace('\n', line_end);
            let read = tally(text.as_bytes(), None, &FitOptions::default()).unwrap();
            prop_assert_eq!(read.table.results(), expected.results());
            prop_assert_eq!((read.left_out.unfinished, read.left_out.unnamed), (unfinished, 0));
        }
    }

    #[test]
    fn wherever_a_file_is_cut_its_last_game_is_not_rated() {
        let game = "[Event \"e\"]\n[White \"a\"]\n[Black \"b\"]\n[Result \"1/2-1/2\"]\n\n1. e4 {good} (1. d4) e5 1/2-1/2";
        for length in 0..=game.len() {
            let text = format!("{game}\n\n{}", &game[..length]);
            let read = tally(text.as_bytes(), None, &FitOptions::default()).unwrap();
            let is_whole = length == game.len();
            let unfinished = u64::from(!is_whole && length >= "[Event \"e\"".len());
            assert_eq!(read.table.players[0].finished, 1 + u64::from(is_whole), "{text}");
            assert_eq!(
                (read.left_out.unfinished, read.left_out.unnamed),
                (unfinished, 0),
                "{text}"
            );
        }
    }

    #[test]
    fn games_that_are_nothing_but_tags_keep_their_own_rounds_and_results() {
        let games = [(1, "1 - 0", "a", "b"), (1, "½:½", "b", "a"), (2, "0-1", "a", "b")];
        let text = games.map(|(round, result, white, black)| {
            format!("[Round \"{round}\"]\n[Result \"{result}\"]\n[White \"{white}\"]\n[Black \"{black}\"]\n\n")
        });
        let mut expected = rating::Results::new(2);
        expected.add_pair(0, 1, 2, 1, 1);
        expected.add_game(0, 1, 0, 1);
        let read = tally(text.concat().as_bytes(), None, &FitOptions::default()).unwrap();
        assert_eq!((read.table.results(), read.left_out), (expected, LeftOut::default()));
    }

    #[test]
    fn what_would_garble_a_rating_is_refused_by_game() {
        let game = "[White \"a\"]\n[Black \"b\"]\n[Result \"1-0\"]\n\n1. e4 {good} 1-0\n\n";
        let second_is = |bad: String| error((game.to_owned() + &bad + game).as_bytes());
        assert!(second_is(game.replace('}', "")).starts_with("game 2: a comment is never closed"));
        let two_results = game.to_owned() + &game.replace("} 1-0", "} 0-1") + game;
        let read = tally(two_results.as_bytes(), None, &FitOptions::default()).unwrap();
        assert_eq!(read.left_out, LeftOut { unfinished: 1, unnamed: 0, games: vec![2] });
        assert!(
            second_is(game.replace('\n', " ").repeat(2)).starts_with("game 2: it goes on after")
        );
        assert!(error(b"[White \"Zo\xeb\"]\n").contains("is not UTF-8"));
        assert!(error(b"name,elo\na,1500\n").contains("no game"));
        assert!(error(&vec![0; 65 << 20]).contains("a line is longer than 64 MiB"));
        let crowd: String = (0..2000).map(|n| game.replace("\"a\"", &format!("\"{n}\""))).collect();
        assert!(error(crowd.as_bytes()).contains("more than 2000 players"));
    }
}
