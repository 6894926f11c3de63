//! Server-sent events, as vendors really send them.
//!
//! The usual crates silently drop two things that matter here: an error sent as bare JSON with no
//! `data:` before it, and a last event that lacks its blank line.

/// One event's name, if it had one, and its data.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Frame {
    pub name: String,
    pub data: String,
}

/// Takes bytes in chunks of any size and gives whole events.
#[derive(Default)]
pub(crate) struct Parser {
    line: Vec<u8>,
    after_return: bool,
    frame: Frame,
    /// Whether `frame` is JSON that came without `data:`.
    bare: bool,
}

impl Parser {
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        for &byte in bytes {
            let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
            match byte {
                b'\n' if after_return => {}
                b'\n' | b'\r' => frames.extend(self.end_line()),
                _ => self.line.push(byte),
            }
        }
        frames
    }

    /// What was left when the stream closed. It may be cut short.
    pub fn finish(&mut self) -> Vec<Frame> {
        self.end_line().into_iter().chain(self.end_frame()).collect()
    }

    fn end_line(&mut self) -> Option<Frame> {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}');
        if line.is_empty() {
            return self.end_frame();
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => self.add(value),
            // Older llama.cpp servers put an error in a field of its own.
            "error" => {
                self.frame.name = field.to_owned();
                self.add(value);
            }
            "event" => self.frame.name = value.to_owned(),
            "" | "id" | "retry" => {}
            _ if self.bare => self.add(line),
            // Ollama sends one whole event on each line.
            _ if self.frame.data.is_empty() && line.starts_with('{') && is_json(line) => {
                self.add(line);
                return self.end_frame();
            }
            _ if line.starts_with(['{', '[']) => {
                let before = self.end_frame();
                self.bare = true;
                self.add(line);
                return before;
            }
            _ => {}
        }
        None
    }

    fn add(&mut self, text: &str) {
        if !self.frame.data.is_empty() {
            self.frame.data.push('\n');
        }
        self.frame.data.push_str(text);
    }

    fn end_frame(&mut self) -> Option<Frame> {
        self.bare = false;
        Some(std::mem::take(&mut self.frame)).filter(|frame| !frame.data.trim().is_empty())
    }
}

fn is_json(line: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(bytes: &[u8], sizes: &[usize]) -> Vec<Frame> {
        let (mut parser, mut frames, mut rest) = (Parser::default(), Vec::new(), bytes);
        for &size in sizes.iter().cycle() {
            let (chunk, after) = rest.split_at(size.min(rest.len()));
            frames.extend(parser.push(chunk));
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
        frames.extend(parser.finish());
        frames
    }

    fn data(stream: &str) -> Vec<String> {
        parse(stream.as_bytes(), &[1]).into_iter().map(|frame| frame.data).collect()
    }

    #[test]
    fn bare_json_and_an_unfinished_last_event_are_kept() {
        let error = "{\n  \"error\": {\n    \"code\": 503\n  }\n}";
        assert_eq!(data(&format!("data: 1\r\n\r\n{error}\n")), ["1", error]);
        assert_eq!(data(&format!("data: 1\n{error}")), ["1", error]);
        assert_eq!(data("\u{feff}data:1\n\nunknown: field\ndata: 2"), ["1", "2"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn events_survive_any_line_end_comment_and_chopping(
            events in prop::collection::vec(
                ("[a-z._]{0,9}", prop::collection::vec("[{a♞é:][ a-z♞é𝄞:{}\"]{0,12}", 1..3), any::<bool>()),
                0..6,
            ),
            end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
            sizes in prop::collection::vec(1..9_usize, 1..8),
        ) {
            let (mut stream, mut expected) = (String::new(), Vec::new());
            for (name, lines, comment) in events {
                if comment {
                    stream += &format!(": keep-alive{end}{end}id: 7{end}");
                }
                if !name.is_empty() {
                    stream += &format!("event: {name}{end}");
                }
                stream.extend(lines.iter().map(|line| format!("data: {line}{end}")));
                stream += end;
                expected.push(Frame { name, data: lines.join("\n") });
            }
            prop_assert_eq!(parse(stream.as_bytes(), &sizes), expected);
        }

        #[test]
        fn chopping_never_changes_how_junk_is_read(
            pieces in prop::collection::vec(prop::sample::select(vec![
                &b"data"[..], b"event", b"error", b":", b" ", b"\n", b"\r", b"{", b"x", b"\xe2\x99", b"\x9e",
            ]), 0..60),
            sizes in prop::collection::vec(1..9_usize, 1..8),
        ) {
            let bytes = pieces.concat();
            prop_assert_eq!(parse(&bytes, &sizes), parse(&bytes, &[usize::MAX]));
        }
    }
}
