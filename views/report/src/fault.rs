//! A fault, as its game's raw log tells it.

use records::{Fault, GameRecord, LogLine, Stream, Termination};

/// The most characters of a raw line that are quoted.
const QUOTED_CHARS: usize = 120;

pub struct FaultStory {
    /// What the engine was asked, what came, and when. Raw lines stand between backticks.
    pub sentence: String,
    /// The place in the log of the line that shows it best.
    pub line: usize,
}

impl FaultStory {
    /// There is none for a fault of no engine's, or in a game without a log.
    pub fn new(game: &GameRecord, fault: &Fault) -> Option<FaultStory> {
        use Termination::{IllegalMove, MalformedMove, NoMove};
        let own = game.log.iter().enumerate().filter(|(_, line)| Some(line.side) == fault.side);
        let own: Vec<_> = own
            .take_while(|(_, line)| line.stream != Stream::Stdin || line.text != b"quit")
            .collect();
        let asked_at = own.iter().rposition(|(_, line)| line.stream == Stream::Stdin)?;
        let ((asked_line, asked), after) = (own[asked_at], &own[asked_at + 1..]);
        let last =
            |fits: &dyn Fn(&LogLine) -> bool| after.iter().copied().rfind(|(_, line)| fits(line));
        let later =
            |line: &LogLine| format!("{} ms later", line.at_us.saturating_sub(asked.at_us) / 1000);
        let answer = last(&|line| {
            line.stream == Stream::Stdout && line.text.trim_ascii().starts_with(b"bestmove")
        });
        let verdict = last(&|line| line.stream == Stream::Note);
        let (outcome, line) =
            match (answer, last(&|line| matches!(line.stream, Stream::Stdout | Stream::Stderr))) {
                (Some((at, answer)), _)
                    if matches!(
                        fault.cause,
                        IllegalMove | MalformedMove | NoMove | Termination::Timeout
                    ) =>
                {
                    (format!("It answered `{}` {}.", quoted(answer), later(answer)), at)
                }
                (_, said) => {
                    let said = said.map_or("It printed nothing".to_owned(), |(_, line)| {
                        format!(
                            "Its last line was `{}`, {}, and no answer followed",
                            quoted(line),
                            later(line)
                        )
                    });
                    let ended = verdict.map(|(_, line)| {
                        format!(
                            "; the referee ended the game {}",
                            later(line).replace("later", "after asking")
                        )
                    });
                    (
                        format!("{said}{}.", ended.unwrap_or_default()),
                        verdict.map_or(asked_line, |(at, _)| at),
                    )
                }
            };
        let sentence = format!(
            "It was sent `{}` at {:.3} s. {outcome}",
            quoted(asked),
            asked.at_us as f64 / 1e6
        );
        Some(FaultStory { sentence, line })
    }
}

fn quoted(line: &LogLine) -> String {
    format!("{:.QUOTED_CHARS$}", String::from_utf8_lossy(line.text.trim_ascii())).replace('`', "'")
}
