//! Random legal games, in every spelling, are the same games to every command that reads moves.

use std::collections::{HashMap, hash_map::Entry};

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use records::Opening;
use referee::Board;
use serde_json::json;
use shakmaty::{Chess, Move, Position, Role, san::SanPlus, uci::UciMove};

use crate::{
    cases::moves_of_games,
    common::{
        Bench,
        model::{Mock, Response, last_fen},
    },
};

type Spelling = fn(&Chess, Move) -> String;

const SPELLINGS: [Spelling; 9] = [
    san,
    |_, played| uci(played),
    |_, played| uci(played).to_uppercase().replace('B', "b"),
    long,
    |position, played| long(position, played).replace('x', ":").replace('-', "–"),
    |position, played| san(position, played).replace(['=', 'x', '+'], "").replace('O', "0"),
    |position, played| san(position, played) + if played.is_en_passant() { "e.p." } else { "!?±" },
    |position, played| {
        let figurine = |c| "KQRBN".find(c).and_then(|at| "♔♕♖♗♘".chars().nth(at)).unwrap_or(c);
        san(position, played).chars().map(figurine).collect()
    },
    |position, played| san(position, played).replace('N', "n").replace('Q', "q").replace('O', "o"),
];

fn san(position: &Chess, played: Move) -> String {
    SanPlus::from_move(position.clone(), played).to_string()
}

fn uci(played: Move) -> String {
    UciMove::from_standard(played).to_string()
}

/// Such as `Ng1-f3` and `b7xa8=Q`.
fn long(position: &Chess, played: Move) -> String {
    let Some(from) = played.from().filter(|_| !played.is_castle()) else {
        return san(position, played);
    };
    let piece = Some(played.role()).filter(|&role| role != Role::Pawn).map(Role::upper_char);
    let promotion =
        played.promotion().map(|role| format!("={}", role.upper_char())).unwrap_or_default();
    let way = if played.is_capture() { 'x' } else { '-' };
    format!("{}{from}{way}{}{promotion}", String::from_iter(piece), played.to())
}

/// A legal move that leaves the game going, with the rare kinds of move taken whenever they can be.
fn choose(board: &Board, random: &mut ChaCha8Rng) -> Option<Move> {
    let goes_on = |played: &Move| {
        let mut next = board.clone();
        next.play_uci(&uci(*played)).is_ok() && next.termination().is_none()
    };
    let legal: Vec<_> = board.position().legal_moves().into_iter().filter(goes_on).collect();
    let is_rare =
        |played: &&Move| played.is_castle() || played.is_en_passant() || played.is_promotion();
    let rare: Vec<_> = legal.iter().filter(is_rare).copied().collect();
    rare.choose(random).or(legal.choose(random)).copied()
}

/// Each game as the board before each move, and that move.
fn games() -> Vec<Vec<(Board, Move)>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let game = |_| {
        let mut board = Board::new(&Opening::default()).unwrap();
        let ply = |_| {
            let (before, played) = (board.clone(), choose(&board, &mut random)?);
            board.play_uci(&uci(played)).unwrap();
            Some((before, played))
        };
        (0..120).map_while(ply).collect::<Vec<_>>()
    };
    let games: Vec<_> = (0..12).map(game).collect();
    for kind in [Move::is_castle, Move::is_en_passant, Move::is_promotion] {
        assert!(games.iter().flatten().any(|(_, played)| kind(*played)));
    }
    games
}

fn pgn(game: &[(Board, Move)], spell: Spelling) -> String {
    let ply = |(at, (board, played)): (usize, &(Board, Move))| {
        let number = if at % 2 == 0 { format!("{}.", at / 2 + 1) } else { String::new() };
        format!("{number}{} ", spell(board.position(), *played))
    };
    let moves: String = game.iter().enumerate().map(ply).collect();
    format!("[White \"a\"]\n[Black \"b\"]\n\n{moves}1/2-1/2\n\n")
}

#[test]
fn import_and_books_read_the_same_games() {
    let games = games();
    let line =
        |game: &Vec<(Board, Move)>| Vec::from_iter(game.iter().map(|it| uci(it.1))).join(" ");
    let lines: Vec<_> = games.iter().map(line).collect();
    let players = Bench::without_stockfish();
    players.exits(0, "engine add other /bin/true");
    let pool_of = |book: &str| {
        players.write("book", book);
        players.exits(0, "compete --openings-file book --max-games 0 --json").json()["pool"].clone()
    };
    let pool = pool_of(&lines.join("\n"));
    for spell in SPELLINGS {
        let (bench, text) =
            (Bench::new(), games.iter().map(|game| pgn(game, spell)).collect::<String>());
        bench.write("games.pgn", &text);
        bench.exits(0, "import games.pgn");
        assert_eq!(moves_of_games(&bench), lines);
        assert_eq!(pool_of(&text), pool);
    }
}

#[test]
fn puzzle_answers_are_right_in_every_spelling() {
    let (games, bench) = (games(), Bench::without_stockfish());
    let (mut rows, mut answers) = (String::from("FEN,Moves\n"), HashMap::new());
    let is_asked = |(at, [_, (_, it)]): &(usize, &[(Board, Move); 2])| {
        at % 60 == 0 || it.is_castle() || it.is_en_passant() || it.is_promotion()
    };
    for (_, [(before, first), (board, answer)]) in
        games.iter().flat_map(|game| game.array_windows().enumerate()).filter(is_asked)
    {
        if let Entry::Vacant(place) = answers.entry(board.fen()) {
            place.insert((board.position().clone(), *answer));
            rows += &format!("{},{} {}\n", before.fen(), uci(*first), uci(*answer));
        }
    }
    bench.write("set.csv", rows);
    let mock = Mock::start(move |asked| {
        let (position, answer) = &answers[last_fen(asked.texts("user").last().unwrap())];
        let spell = SPELLINGS[asked.body["model"].as_str().unwrap().parse::<usize>().unwrap()];
        Response::words(&json!({"move": spell(position, *answer)}).to_string())
    });
    for model in 0..SPELLINGS.len() {
        let line =
            format!("puzzles eval mock/{model} --base-url {} --test set.csv --json", mock.url);
        assert_eq!(bench.exits(0, &line).json()["position_accuracy"], 1.0, "spelling {model}");
    }
}

#[test]
fn an_agents_moves_are_played_in_every_spelling() {
    let meant = |fen: &str| {
        let board = Board::new(&Opening { fen: Some(fen.to_owned()), moves: Vec::new() }).unwrap();
        let played = choose(&board, &mut ChaCha8Rng::seed_from_u64(fen.len() as u64));
        (board.position().clone(), played.unwrap_or(board.position().legal_moves()[0]))
    };
    let mock = Mock::start(move |asked| {
        let (position, played) = meant(last_fen(asked.texts("user")[0]));
        let spell = SPELLINGS[position.fullmoves().get() as usize % SPELLINGS.len()];
        let named = spell(&position, played);
        let form =
            json!({"replay": "", "future": "", "explanation": "", "move": named, "resign": false});
        Response::call("make_move", form)
    });
    let bench = Bench::new();
    let rules = "--games 1 --opponent reference-1@100 --max-plies 60 --analysis-depth 1";
    bench.exits(0, &format!("agents play mock/a --base-url {} {rules}", mock.url));
    let (game, mut board) =
        (moves_of_games(&bench).remove(0), Board::new(&Opening::default()).unwrap());
    for (at, played) in game.split(' ').enumerate() {
        assert!(at % 2 == 1 || played == uci(meant(&board.fen()).1), "ply {at} of {game}");
        board.play_uci(played).unwrap();
    }
    assert!(
        board.plies() as usize >= 2 * SPELLINGS.len()
            && mock.count() == (board.plies() as usize).div_ceil(2)
    );
}
