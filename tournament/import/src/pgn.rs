//! The games of a PGN file, with their moves.

use std::{
    collections::{BTreeMap, HashMap},
    io::Read,
    mem,
};

use records::{BySide, Fault, GameResult, MoveRecord, Opening, Score, Termination, TimeControl};
use referee::{
    Board, WrittenMove, is_null_move,
    pgn::{Encoding, Flaw, Part, Tag, forfeit, other_variant, read_games},
};

use crate::{
    Error,
    foreign::{ForeignGame, Visit, fingerprint},
};

/// No game of chess is longer.
const MAX_PLIES: usize = 18_000;
const MAX_TAGS: usize = 200;

/// A game that cannot be stored, by its number in the file, and why.
pub(crate) type LeftOut<'a> = &'a mut dyn FnMut(u64, String);

/// Visits each game that can be stored. One that cannot is given to `left_out`, and the rest go on.
pub(crate) fn for_each_game(
    text: impl Read,
    encoding: Option<&'static Encoding>,
    visit: Visit,
    left_out: LeftOut,
) -> Result<(), Error> {
    // How often each game has occurred. Engines do play the very same game twice.
    let (mut seen, mut game) = (HashMap::new(), Ok::<Game, String>(Game::default()));
    read_games(text, encoding, |number, part| {
        let Part::End { result, flaw } = part else {
            if let Ok(Err(why)) = game.as_mut().map(|game| game.take(part)) {
                game = Err(why);
            }
            return Ok(());
        };
        match mem::replace(&mut game, Ok(Game::default())).and_then(|game| game.end(result, flaw)) {
            Ok((game, board)) => {
                let id = fingerprint(&(&game.tags_for_id, result, board.to_opening().moves));
                let count = seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1u32);
                visit(game.into_foreign(format!("{id}/{count}"), &board, result))
            }
            Err(why) => {
                left_out(number, why);
                Ok(())
            }
        }
    })
}

/// The game being read.
#[derive(Default)]
struct Game {
    /// By their names in lower case.
    tags: BTreeMap<String, String>,
    tags_for_id: BTreeMap<String, String>,
    names: BySide<String>,
    /// It is set up when the tags are over.
    board: Option<Board>,
    /// The moves that a comment marks as the book's, and those after them.
    book: Vec<String>,
    moves: Vec<MoveRecord>,
}

/// Whether a word that is not spelt as a move was meant as one, as `Bz5` and `QxB` are. Marks such as
/// `±`, figures and words such as `resigns` were not.
fn is_garbled_move(word: &str) -> bool {
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    has_digit && word.contains(char::is_alphabetic) || word.contains('x') && word.len() <= 4
}

impl Game {
    /// An error says why the game cannot be stored.
    fn take(&mut self, part: Part) -> Result<(), String> {
        match part {
            Part::Tag(tag) => self.take_tag(&tag)?,
            Part::Word(word) => self.take_word(&String::from_utf8_lossy(word))?,
            Part::Comment(text) => self.take_comment(&String::from_utf8_lossy(text)),
            Part::End { .. } => {}
        }
        Ok(())
    }

    fn end(
        mut self,
        result: Option<GameResult>,
        flaw: Option<Flaw>,
    ) -> Result<(Game, Board), String> {
        let board = self.take_board()?;
        match flaw {
            Some(Flaw::Cut) if result.is_none() || board.termination().is_some() => {
                Ok((self, board))
            }
            // A cut game with a result would be counted a second time once the whole file is imported.
            Some(flaw) => Err(flaw.to_string()),
            None => Ok((self, board)),
        }
    }

    fn take_tag(&mut self, tag: &Tag) -> Result<(), String> {
        let (name, text) = (String::from_utf8_lossy(tag.name).to_lowercase(), tag.text());
        if let Some(variant) = other_variant(&text).filter(|_| name == "variant") {
            return Err(format!("it is {variant:.40}, which is not played here"));
        } else if let Some(side) = tag.side {
            self.names[side] = tag.player().unwrap_or_default();
        }
        self.tags_for_id.insert(name.clone(), tag.text_for_id());
        self.tags.insert(name, text);
        if self.tags.len() > MAX_TAGS {
            Err(format!("it has more than {MAX_TAGS} tags"))
        } else {
            Ok(())
        }
    }

    fn take_word(&mut self, word: &str) -> Result<(), String> {
        if is_null_move(word) {
            return Err(format!("`{word}` is a null move, which chess does not have"));
        } else if WrittenMove::parse(word).is_none() {
            return if is_garbled_move(word) {
                Err(format!("`{word:.40}` is not a move"))
            } else {
                Ok(())
            };
        }
        let mut board = self.take_board()?;
        let side = board.side();
        let uci = board.play_written(word).map_err(|illegal| illegal.to_string())?;
        if board.plies() as usize > MAX_PLIES {
            return Err(format!("it has more than {MAX_PLIES} plies"));
        }
        self.board = Some(board);
        self.moves.push(MoveRecord::new(side, uci));
        Ok(())
    }

    fn take_comment(&mut self, text: &str) {
        if text.trim() == "book" {
            self.book.extend(self.moves.drain(..).map(|played| played.uci));
        } else if let Some(played) = self.moves.last_mut() {
            read_comment(text, played);
        }
    }

    fn start(&self) -> Opening {
        Opening { fen: self.tags.get("fen").cloned(), moves: Vec::new() }
    }

    fn take_board(&mut self) -> Result<Board, String> {
        let board = self.board.take().map_or_else(|| Board::new(&self.start()), Ok);
        board.map_err(|cause| cause.to_string())
    }

    fn into_foreign(self, id: String, board: &Board, result: Option<GameResult>) -> ForeignGame {
        let (start, Game { tags, names, book, moves, .. }) = (self.start(), self);
        let tag = |name| tags.get(name).map_or("", |text| text.as_str());
        let mut foreign = ForeignGame::new(id, names, result);
        let game = &mut foreign.game;
        (game.spec.opening, game.moves) = (Opening { moves: book, ..start }, moves);
        game.spec.control = tag("control")
            .parse()
            .ok()
            .or_else(|| control(tag("timecontrol")))
            .unwrap_or(TimeControl::Unknown);
        let (day, time) = (tag("date").replace('.', "-"), tag("utctime"));
        let start = format!("{day}T{time}Z").parse().or_else(|_| format!("{day}T00:00Z").parse());
        game.started = start.unwrap_or_default();
        if let Some(result) = result {
            game.termination = termination(board, result, tag("cause"), tag("termination"));
        }
        if let side @ Some(_) = game.forfeited_by() {
            let (cause, detail) = (game.termination, tag("termination").to_owned());
            game.faults.push(Fault { side, cause, detail, text: None, fen: board.fen() });
        }
        let has_round = tag("round").contains(|c: char| c.is_ascii_digit());
        foreign.pair = has_round.then(|| tag("round").to_owned());
        foreign.origin.notes = tags;
        foreign
    }
}

/// By our own `Cause` tag, else the `Termination` tag, else the board: the first that fits the result.
fn termination(board: &Board, result: GameResult, cause: &str, tag: &str) -> Termination {
    let fits = |ending: &Termination| {
        let is_win = ending.is_forfeit()
            || matches!(ending, Termination::Checkmate | Termination::Resignation);
        let has_result = !matches!(ending, Termination::Void | Termination::BothFailed);
        has_result && is_win == result.loser().is_some()
    };
    let endings = [cause.parse().ok(), forfeit(tag.as_bytes()), board.termination()];
    endings.into_iter().flatten().find(fits).unwrap_or(Termination::Adjudicated)
}

/// `60+0.5`, `300` or `0.05/move`.
fn control(tag: &str) -> Option<TimeControl> {
    let ms = |seconds: &str| u32::try_from(micros(seconds)? / 1000).ok();
    if let Some(seconds) = tag.strip_suffix("/move") {
        return ms(seconds).filter(|&ms| ms > 0).map(TimeControl::MoveTime);
    }
    let (initial, increment) = tag.split_once('+').unwrap_or((tag, "0"));
    let initial_ms = ms(initial).filter(|&ms| ms > 0)?;
    Some(TimeControl::Clock { initial_ms, increment_ms: ms(increment)? })
}

/// Takes what it can from a comment such as `+0.25/12 0.050s [%clk 0:00:59.950]`.
fn read_comment(text: &str, played: &mut MoveRecord) {
    let mut words = text.split([' ', '\n', '\r', ',', ']']).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        match (word, word.split_once('/')) {
            ("[%clk", _) => played.clock_us = words.next().and_then(micros),
            ("[%emt", _) => played.charged_us = words.next().and_then(micros).unwrap_or(0),
            (_, Some((text, depth))) if played.depth.is_none() => {
                (played.score, played.depth) = (score(text), depth.parse().ok());
            }
            _ if played.charged_us == 0 => {
                played.charged_us = word.strip_suffix('s').and_then(micros).unwrap_or(0);
            }
            _ => {}
        }
    }
}

fn score(text: &str) -> Option<Score> {
    if text.contains('M') {
        return text.replace('M', "").parse().ok().map(Score::Mate);
    }
    let pawns = text.parse::<f64>().ok().filter(|pawns| pawns.is_finite())?;
    Some(Score::Cp((pawns * 100.0).round() as i32))
}

/// Seconds, `M:SS` or `H:MM:SS`, up to a year.
fn micros(text: &str) -> Option<u64> {
    let seconds =
        text.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?));
    seconds.filter(|seconds| (0.0..3.2e7).contains(seconds)).map(|it| (it * 1e6).round() as u64)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    fn read(text: String) -> Result<Vec<ForeignGame>, Error> {
        let mut games = Vec::new();
        let visit: Visit = &mut |game| {
            games.push(game);
            Ok(())
        };
        for_each_game(text.as_bytes(), None, visit, &mut |game, why| panic!("game {game}: {why}"))?;
        Ok(games)
    }

    fn played() -> impl Strategy<Value = (Index, u64, u64, Score, u32)> {
        let score = prop_oneof![(-3000..3000).prop_map(Score::Cp), (-9..9).prop_map(Score::Mate)];
        (any::<Index>(), 1..100_000u64, 0..10_000_000u64, score, 1..99u32)
    }

    proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn a_game_that_we_wrote_comes_back(
        choices in vec(played(), 0..80),
        book in 0..9usize,
        initial_ms in 1..100_000u32,
        line_end in prop::sample::select(&["\n", "\r\n", "\r"]),
    ) {
        let names = BySide { white: "Zoë \"Z\"".to_owned(), black: "b {c}".to_owned() };
        let mut game = ForeignGame::new(String::new(), names, Some(GameResult::Draw)).game;
        game.spec.control = TimeControl::Clock { initial_ms, increment_ms: 10 };
        game.termination = Termination::MaxPlies;
        let mut board = Board::new(&Opening::default()).unwrap();
        for (choice, ms, clock, score, depth) in choices {
            let (side, legal) = (board.side(), board.legal_moves());
            let Some(uci) = (!legal.is_empty()).then(|| choice.get(&legal).clone()) else { break };
            board.play_uci(&uci).unwrap();
            let (score, depth, clock_us) = (Some(score), Some(depth), Some(clock * 1000));
            let played = MoveRecord::new(side, uci);
            game.moves.push(MoveRecord { charged_us: ms * 1000, clock_us, score, depth, ..played });
        }
        let book = book.min(game.moves.len());
        game.spec.opening.moves = game.moves.drain(..book).map(|played| played.uci).collect();
        let text = referee::pgn(&game, "1").unwrap().repeat(2).replace('\n', line_end);
        let games = read(format!("My match{line_end}{line_end}{text}")).unwrap();
        prop_assert_eq!(games.iter().map(|read| &read.game).collect::<Vec<_>>(), [&game, &game]);
        prop_assert_ne!(&games[0].origin.id, &games[1].origin.id);
    }
    }

    #[test]
    fn a_games_id_is_the_hash_of_a_text_that_no_release_may_change() {
        let games = read("[White \"a\"]\n[Black \"b\"]\n\n1. e4 1-0".to_owned()).unwrap();
        let hash = records::Digest::of(r#"[{"black":"b","white":"a"},"1-0",["e2e4"]]"#);
        assert_eq!(games[0].origin.id, format!("{hash:.32}/1"));
    }

    #[test]
    fn tags_and_moves_are_read_as_the_ids_of_stored_games_require() {
        let tags = [r#"[Event "the "big" one"]"#, r#"[Site "a\\\\b \"c\" d\e"]"#].join("\n");
        let moves = "1e4 e5!? 2.Nf3$1 ± Nc6 ; a6\n% a6\n3.Bb5...a6 4.0–0 5.1-0";
        let games = read(format!("{tags}\n[White \"a\n[Black \"b\"]\n\n{moves}")).unwrap();
        let ForeignGame { game, origin, .. } = &games[0];
        assert_eq!(
            Vec::from_iter(origin.notes.values()),
            ["b", r#"the "big" one"#, r#"a\\b "c" d\e"#, "a"]
        );
        let hashed = r#"[{"black":"b","event":"the","site":"a\\b \"c\" d\\e","white":"a"},"1-0",["e2e4","e7e5","g1f3","b8c6","f1b5","a7a6","e1g1"]]"#;
        assert_eq!(origin.id, format!("{:.32}/1", records::Digest::of(hashed)));
        let played = Vec::from_iter(game.moves.iter().map(|played| played.uci.as_str()));
        assert_eq!(played, ["e2e4", "e7e5", "g1f3", "b8c6", "f1b5", "a7a6", "e1g1"]);
        assert_eq!(game.result, Some(GameResult::WhiteWins));

        let joined = read("\u{feff}[Event \"e\"]\n[White \"a\"]\n\n1-0\n\n".repeat(2)).unwrap();
        assert_eq!([0, 1].map(|game| joined[game].origin.notes.len()), [2, 1]);
    }

    #[test]
    fn the_ending_comes_from_the_tags_or_the_board_and_fits_the_result() {
        let mate = "1. f3 e5 2. g4 Qh4#";
        for (tags, moves, expected) in [
            ("", format!("{mate} 0-1"), Termination::Checkmate),
            ("", "1. e4 1-0".to_owned(), Termination::Adjudicated),
            ("", "1. e4 *".to_owned(), Termination::Void),
            ("[Termination \"Time forfeit\"]", "1-0".to_owned(), Termination::Timeout),
            ("[Termination \"time forfeit\"]", "1/2-1/2".to_owned(), Termination::Adjudicated),
            ("[Cause \"void\"]", "1-0".to_owned(), Termination::Adjudicated),
            ("[Cause \"resignation\"]", "1-0".to_owned(), Termination::Resignation),
            (
                "",
                "{Short}\n\n1. f3 (1. e4\n\nd5) e5\n\n2. g4 Qh4#\n\n0-1".to_owned(),
                Termination::Checkmate,
            ),
        ] {
            let games = read(format!("[White \"a\"]\n[Black \"b\"]\n{tags}\n\n{moves}\n")).unwrap();
            assert_eq!(games[0].game.termination, expected, "{tags} {moves}");
        }
    }
}
