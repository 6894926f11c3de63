//! The games of a PGN file, with their moves.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Read},
    ops::ControlFlow::{self, Break, Continue},
};

use pgn_reader::{RawComment, RawTag, SanPlus, Visitor, shakmaty::uci::UciMove};
use records::{
    BySide, Digest, Fault, GameResult, MoveRecord, Opening, Score, Termination, TimeControl,
};
use referee::Board;

use super::{Foreign, Visit};
use crate::{
    Error, PgnError,
    pgn_text::{forfeit, reader, result, runs_into_next_game},
};

/// No game of chess is longer.
const MAX_PLIES: usize = 18_000;
const MAX_TAGS: usize = 200;

pub(super) fn for_each_game(
    open: &dyn Fn() -> io::Result<Box<dyn Read>>,
    visit: Visit,
) -> Result<(), Error> {
    let text = open().map_err(|cause| Error::Import(cause.to_string()))?;
    let mut reader = reader(text);
    let mut games = Games { number: 1, seen: HashMap::new(), cut: false };
    loop {
        let game = games.number;
        match reader.read_game(&mut games).map_err(|cause| PgnError::Read { game, cause })? {
            Some(read) => read?.into_iter().try_for_each(&mut *visit)?,
            None if game == 1 => return Err(PgnError::Empty.into()),
            None if games.cut => return Err(PgnError::Cut(game - 1).into()),
            None => return Ok(()),
        }
    }
}

struct Games {
    /// The number of the game being read.
    number: u64,
    /// How often each game has occurred. Engines do play the very same game twice.
    seen: HashMap<Digest, u32>,
    /// Whether the moves of the last game break off, although its tags give a result.
    cut: bool,
}

/// Tags by their names in lower case.
type Tags = BTreeMap<String, String>;

struct Game {
    tags: Tags,
    board: Board,
    opening: Opening,
    moves: Vec<MoveRecord>,
    result: Option<GameResult>,
}

type Verdict = Result<Option<Foreign>, Error>;

impl Games {
    fn refuse<T>(&self, why: impl std::fmt::Display) -> ControlFlow<Verdict, T> {
        Break(Err(Error::Import(format!(
            "game {}: {why}. `chessbench leaderboard --pgn` rates a file without reading its moves",
            self.number
        ))))
    }
}

impl Visitor for Games {
    type Tags = Tags;
    type Movetext = Game;
    type Output = Verdict;

    fn begin_tags(&mut self) -> ControlFlow<Verdict, Tags> {
        Continue(Tags::new())
    }

    fn tag(&mut self, tags: &mut Tags, name: &[u8], value: RawTag) -> ControlFlow<Verdict> {
        let name = String::from_utf8_lossy(name).trim().to_lowercase();
        let (is_player, text) = (name == "white" || name == "black", value.decode_utf8_lossy());
        if is_player && value.decode_utf8().is_err() {
            let (game, name) = (self.number, text.into_owned());
            return Break(Err(PgnError::Encoding { game, name }.into()));
        }
        match tags.insert(name, text.trim().to_owned()) {
            Some(_) if is_player => self.refuse("its tags run on into the next game's"),
            _ if tags.len() > MAX_TAGS => self.refuse(format!("it has more than {MAX_TAGS} tags")),
            _ => Continue(()),
        }
    }

    fn begin_movetext(&mut self, tags: Tags) -> ControlFlow<Verdict, Game> {
        // Text between games, such as a title, reads as a game without tags.
        if tags.is_empty() {
            return Break(Ok(None));
        }
        self.cut = false;
        let opening = Opening { fen: tags.get("fen").cloned(), moves: Vec::new() };
        let result = tags.get("result").and_then(|text| result(text.as_bytes()));
        match Board::new(&opening) {
            Ok(board) => Continue(Game { tags, board, opening, moves: Vec::new(), result }),
            Err(cause) => self.refuse(cause),
        }
    }

    fn san(&mut self, game: &mut Game, written: SanPlus) -> ControlFlow<Verdict> {
        let (side, legal) = (game.board.side(), written.san.to_move(game.board.position()));
        let uci = legal.map(|legal| UciMove::from_standard(legal).to_string()).unwrap_or_default();
        if game.board.play_uci(&uci).is_err() {
            return self.refuse(format!("`{written}` is not a legal move in {}", game.board.fen()));
        }
        if game.moves.len() >= MAX_PLIES {
            return self.refuse(format!("it has more than {MAX_PLIES} plies"));
        }
        let (charged_us, excused_us, clock_us, score, depth, nodes) = Default::default();
        self.cut = game.result.is_some();
        game.moves.push(MoveRecord {
            side,
            uci,
            charged_us,
            excused_us,
            clock_us,
            score,
            depth,
            nodes,
        });
        Continue(())
    }

    fn comment(&mut self, game: &mut Game, comment: RawComment) -> ControlFlow<Verdict> {
        if runs_into_next_game(comment.as_bytes()) {
            return Break(Err(PgnError::OpenComment(self.number).into()));
        }
        let text = String::from_utf8_lossy(comment.as_bytes());
        if text.trim() == "book" {
            game.opening.moves.extend(game.moves.drain(..).map(|played| played.uci));
        } else if let Some(played) = game.moves.last_mut() {
            read_comment(&text, played);
        }
        Continue(())
    }

    fn outcome(&mut self, game: &mut Game, outcome: pgn_reader::Outcome) -> ControlFlow<Verdict> {
        self.cut = false;
        match result(outcome.as_str().as_bytes()) {
            Some(result) if *game.result.get_or_insert(result) != result => {
                Break(Err(PgnError::TwoResults(self.number).into()))
            }
            _ => Continue(()),
        }
    }

    fn end_game(&mut self, Game { tags, board, opening, moves, result }: Game) -> Verdict {
        self.number += 1;
        self.cut = self.cut && board.termination().is_none();
        let tag = |name| tags.get(name).map_or("", |text| text.as_str());
        let digest = Digest::of(format!("{tags:?} {result:?} {:?}", board.to_opening().moves));
        let count = self.seen.entry(digest).and_modify(|count| *count += 1).or_insert(1);
        let name = |side| Some(tag(side)).filter(|&name| name != "?").unwrap_or("").to_owned();
        let names = BySide { white: name("white"), black: name("black") };
        let mut foreign = Foreign::new(format!("{digest:.32}/{count}"), names, result);
        let game = &mut foreign.game;
        (game.spec.opening, game.moves) = (opening, moves);
        game.spec.control = tag("control")
            .parse()
            .ok()
            .or_else(|| control(tag("timecontrol")))
            .unwrap_or(TimeControl::Unknown);
        let (day, time) = (tag("date").replace('.', "-"), tag("utctime"));
        let start = format!("{day}T{time}Z").parse().or_else(|_| format!("{day}T00:00Z").parse());
        game.started = start.unwrap_or_default();
        if let Some(result) = result {
            game.termination = termination(&board, result, tag("cause"), tag("termination"));
        }
        if let side @ Some(_) = game.forfeited_by() {
            let (cause, detail) = (game.termination, tag("termination").to_owned());
            game.faults.push(Fault { side, cause, detail, text: None, fen: board.fen() });
        }
        let has_round = tag("round").contains(|c: char| c.is_ascii_digit());
        foreign.pair = has_round.then(|| tag("round").to_owned());
        foreign.origin.notes = tags;
        Ok(Some(foreign))
    }
}

/// By our own `Cause` tag, else the `Termination` tag, else the board: the first that fits the result.
fn termination(board: &Board, result: GameResult, cause: &str, tag: &str) -> Termination {
    let fits = |ending: &Termination| {
        let is_win = ending.is_forfeit() || *ending == Termination::Checkmate;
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
    use pgn_reader::shakmaty::Position;
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    fn read(text: String) -> Result<Vec<Foreign>, Error> {
        let mut games = Vec::new();
        let open = || Ok(Box::new(io::Cursor::new(text.clone())) as Box<dyn Read>);
        for_each_game(&open, &mut |game| {
            games.push(game);
            Ok(())
        })
        .map(|()| games)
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
            let mut game = Foreign::new(String::new(), names, Some(GameResult::Draw)).game;
            game.spec.control = TimeControl::Clock { initial_ms, increment_ms: 10 };
            game.termination = Termination::MaxPlies;
            let mut board = Board::new(&Opening::default()).unwrap();
            for (choice, ms, clock, score, depth) in choices {
                let (side, legal) = (board.side(), board.position().legal_moves());
                let Some(&chosen) = (!legal.is_empty()).then(|| choice.get(&legal)) else { break };
                let uci = UciMove::from_standard(chosen).to_string();
                board.play_uci(&uci).unwrap();
                let (score, depth, clock_us) = (Some(score), Some(depth), Some(clock * 1000));
                game.moves.push(MoveRecord { side, uci, charged_us: ms * 1000, excused_us: 0, clock_us, score, depth, nodes: None });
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
    fn the_ending_comes_from_the_tags_or_the_board_and_fits_the_result() {
        let mate = "1. f3 e5 2. g4 Qh4#";
        for (tags, moves, expected) in [
            ("", format!("{mate} 0-1"), Termination::Checkmate),
            ("", "1. e4 1-0".to_owned(), Termination::Adjudicated),
            ("", "1. e4 *".to_owned(), Termination::Void),
            ("[Termination \"Time forfeit\"]", "1-0".to_owned(), Termination::Timeout),
            ("[Termination \"time forfeit\"]", "1/2-1/2".to_owned(), Termination::Adjudicated),
            ("[Cause \"void\"]", "1-0".to_owned(), Termination::Adjudicated),
        ] {
            let games = read(format!("[White \"a\"]\n[Black \"b\"]\n{tags}\n\n{moves}\n")).unwrap();
            assert_eq!(games[0].game.termination, expected, "{tags} {moves}");
        }
    }
}
