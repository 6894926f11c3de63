//! The words of the UCI protocol.

use records::{PositionForm, Score, Side, TimeControl};

use crate::{Board, Turn};

/// One line from an engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Message<'a> {
    IdName(String),
    /// An option's name, and its least value.
    Option(String, Option<i64>),
    UciOk,
    ReadyOk,
    Info(Info<'a>),
    /// The word after `bestmove`, which is empty if there is none.
    BestMove(&'a str),
    /// Anything else, which is logged and passed over.
    Chatter,
}

/// What we use of an `info` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Info<'a> {
    pub multipv: Option<u32>,
    pub score: Option<Score>,
    pub depth: Option<u32>,
    pub nodes: Option<u64>,
    pub first_move: Option<&'a str>,
}

pub(crate) fn parse(line: &str) -> Message<'_> {
    let mut words = line.split_ascii_whitespace();
    match words.next() {
        Some("info") => Message::Info(parse_info(words)),
        Some("bestmove") => Message::BestMove(words.next().unwrap_or("")),
        Some("readyok") => Message::ReadyOk,
        Some("uciok") => Message::UciOk,
        Some("id") if words.next() == Some("name") => Message::IdName(join(words)),
        Some("option") if words.next() == Some("name") => {
            let name = join(words.by_ref().take_while(|&word| word != "type"));
            let minimum = words.skip_while(|&word| word != "min").nth(1);
            Message::Option(name, minimum.and_then(|word| word.parse().ok()))
        }
        _ => Message::Chatter,
    }
}

fn join<'a>(words: impl Iterator<Item = &'a str>) -> String {
    format!("{:.200}", words.collect::<Vec<_>>().join(" "))
}

fn parse_info<'a>(mut words: impl Iterator<Item = &'a str>) -> Info<'a> {
    fn number<T: std::str::FromStr>(word: Option<&str>) -> Option<T> {
        word?.parse().ok()
    }
    let mut info = Info::default();
    while let Some(word) = words.next() {
        match word {
            "multipv" => info.multipv = number(words.next()),
            "depth" => info.depth = number(words.next()),
            "nodes" => info.nodes = number(words.next()),
            "cp" => info.score = number(words.next()).map(Score::Cp),
            "mate" => info.score = number(words.next()).map(Score::Mate),
            "pv" => info.first_move = words.next(),
            "string" => break,
            _ => {}
        }
    }
    info
}

pub(crate) fn position(board: &Board, form: PositionForm) -> String {
    let moves = board.move_list();
    let keyword = if moves.is_empty() { "" } else { " moves" };
    match (form, board.start_fen()) {
        (PositionForm::BareFen, _) => format!("position fen {}", board.fen()),
        (PositionForm::Moves, Some(fen)) => format!("position fen {fen}{keyword}{moves}"),
        (PositionForm::Moves, None) => format!("position startpos{keyword}{moves}"),
    }
}

pub(crate) fn go(turn: Turn) -> String {
    match turn.control {
        TimeControl::MoveTime(ms) => format!("go movetime {ms}"),
        TimeControl::Nodes(nodes) => format!("go nodes {nodes}"),
        TimeControl::Depth(depth) => format!("go depth {depth}"),
        TimeControl::Clock { increment_ms: inc, .. } => {
            // Many engines read a time of 0 as no limit at all.
            let [white, black] = Side::BOTH.map(|side| turn.allowed[side].as_millis().max(1));
            format!("go wtime {white} btime {black} winc {inc} binc {inc}")
        }
        _ => "go".to_owned(),
    }
}

pub(crate) fn set_option(name: &str, value: &str) -> String {
    match value {
        "" => format!("setoption name {name}"),
        _ => format!("setoption name {name} value {value}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn info_is_read_in_any_order_and_spacing(
            depth: u32, nodes: u64, cp: i32, order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
            gap in "[ \t]{1,3}", end in "[ \t]{0,2}\r?",
        ) {
            let fields = [
                format!("depth {depth}"),
                format!("nodes {nodes}"),
                format!("score cp {cp} lowerbound"),
                "seldepth 7 nps 12 hashfull 3".to_owned(),
            ];
            let fields: Vec<_> = order.iter().map(|&i: &usize| fields[i].as_str()).collect();
            let line = format!(" info {} pv e2e4 e7e5 string depth 1 mate 2{end}", fields.join(" "));
            let line = line.replace(' ', &gap);
            let expected = Info {
                multipv: None,
                score: Some(Score::Cp(cp)),
                depth: Some(depth),
                nodes: Some(nodes),
                first_move: Some("e2e4"),
            };
            prop_assert_eq!(parse(&line), Message::Info(expected));
        }

        #[test]
        fn only_a_line_that_begins_with_bestmove_is_an_answer(
            words in prop::collection::vec("bestmove|info|string|id|name|cp|[a-h1-8]{4}|\\PC{0,6}", 0..6),
        ) {
            let line = words.join(" ");
            let begins = line.split_ascii_whitespace().next() == Some("bestmove");
            prop_assert_eq!(matches!(parse(&line), Message::BestMove(_)), begins);
        }
    }

    #[test]
    fn names_may_hold_spaces() {
        assert_eq!(parse("id name Deep  Thought 2\r"), Message::IdName("Deep Thought 2".into()));
        assert_eq!(
            parse("option name Clear Hash type button"),
            Message::Option("Clear Hash".into(), None)
        );
    }
}
