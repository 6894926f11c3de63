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
