//! The conversation with a referee.

use std::io::{self, BufRead, Read, Write};

use shakmaty::{Move, Position};

use crate::{
    STRENGTH_VERSION,
    budget::Planner,
    game::Game,
    search::{Report, search},
};

/// The longest command. The moves of the longest possible game take a tenth of it.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Speaks UCI until `quit` or the end of `input`. Unknown commands are ignored, as UCI asks.
/// It fails only if reading or writing does, or on a line of over 1 MiB.
pub fn run(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    // `None` after a bad `position`: a move for the position before it would mislead.
    let mut game = Some(Game::default());
    let mut planner = Planner::default();
    while let Some(line) = read_line(&mut input)? {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["uci", ..] => {
                writeln!(output, "id name chessbench reference engine {STRENGTH_VERSION}")?;
                writeln!(output, "id author chessbench\nuciok")?;
            }
            ["isready", ..] => writeln!(output, "readyok")?,
            ["ucinewgame", ..] => (game, planner) = (Some(Game::default()), Planner::default()),
            ["position", words @ ..] => match Game::parse(words) {
                Ok(parsed) => game = Some(parsed),
                Err(error) => {
                    game = None;
                    writeln!(output, "info string {error}")?;
                }
            },
            ["go", words @ ..] => {
                let report = game
                    .as_ref()
                    .and_then(|game| search(game, planner.budget(words, game.position.turn())));
                answer(&mut output, report)?;
            }
            ["quit", ..] => break,
            _ => {}
        }
        output.flush()?;
    }
    Ok(())
}

fn read_line(input: impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    Read::take(input, MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
    if line.len() > MAX_LINE_BYTES {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "a command is over 1 MiB long"));
    }
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

fn answer(output: &mut impl Write, report: Option<Report>) -> io::Result<()> {
    let Some(Report { depth, nodes, line }) = report else {
        return writeln!(output, "bestmove 0000");
    };
    let score = match line.mate_in() {
        Some(moves) => format!("mate {moves}"),
        None => format!("cp {}", line.score),
    };
    let text = |m: &Move| m.to_uci(shakmaty::CastlingMode::Standard).to_string();
    let pv: Vec<_> = line.moves.iter().map(text).collect();
    writeln!(output, "info depth {depth} score {score} nodes {nodes} pv {}", pv.join(" "))?;
    writeln!(output, "bestmove {}", pv[0])
}
