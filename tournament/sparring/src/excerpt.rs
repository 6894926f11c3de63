//! An engine's raw lines, cut to a length that a model can afford to read.

use records::LogLine;

/// The most characters of one line. A longer one keeps both its ends.
const LINE_CHARS: usize = 240;

/// The first lines up to about `head` bytes and the last up to about `tail`, each with its time in seconds.
pub fn excerpt<'a>(log: impl Iterator<Item = &'a LogLine>, head: usize, tail: usize) -> String {
    let lines: Vec<_> = log.map(shown).collect();
    let first = fitting(lines.iter(), head);
    let last = fitting(lines[first..].iter().rev(), tail);
    let gap = lines.len() - first - last;
    let note = (gap > 0 && first > 0).then(|| format!("({gap} lines are left out here.)"));
    let kept = lines[..first].iter().chain(&note).chain(&lines[first + gap..]);
    kept.map(String::as_str).collect::<Vec<_>>().join("\n")
}

fn fitting<'a>(lines: impl Iterator<Item = &'a String>, mut room: usize) -> usize {
    lines.map_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left)).count()
}

fn shown(line: &LogLine) -> String {
    let text = String::from_utf8_lossy(line.text.trim_ascii_end());
    let chars: Vec<_> = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let text = match chars.len().checked_sub(LINE_CHARS / 2).filter(|_| chars.len() > LINE_CHARS) {
        Some(end) => format!(
            "{} … {}",
            String::from_iter(&chars[..LINE_CHARS / 2]),
            String::from_iter(&chars[end..])
        ),
        None => String::from_iter(chars),
    };
    format!("{:.3} {} {text}", line.at_us as f64 / 1e6, line.stream.mark())
}
