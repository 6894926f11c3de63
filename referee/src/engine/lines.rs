//! Cutting an untrusted stream of bytes into lines.

/// The most that is kept of one line.
const MAX_LINE_BYTES: usize = 8 << 10;

/// A stream's unfinished line, and the one before it.
#[derive(Debug, Default)]
pub(super) struct Lines {
    pending: Vec<u8>,
    dropped: u64,
    last: Vec<u8>,
}

/// A line without its line feed, and the number of bytes cut from its end.
pub(super) type Line<'a> = (&'a [u8], u64);

impl Lines {
    /// Takes more bytes, and visits each line that they finish.
    pub fn feed(&mut self, bytes: &[u8], mut visit: impl FnMut(Line)) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let finished = piece.strip_suffix(b"\n");
            let text = finished.unwrap_or(piece);
            let kept = text.len().min(MAX_LINE_BYTES - self.pending.len());
            self.pending.extend_from_slice(&text[..kept]);
            self.dropped += (text.len() - kept) as u64;
            if finished.is_some() {
                self.emit(&mut visit);
            }
        }
    }

    /// Visits the unfinished line, if there is one.
    pub fn flush(&mut self, visit: impl FnMut(Line)) {
        if !self.pending.is_empty() {
            self.emit(visit);
        }
    }

    /// The line that was visited last.
    pub fn last(&self) -> &[u8] {
        &self.last
    }

    fn emit(&mut self, mut visit: impl FnMut(Line)) {
        visit((&self.pending, self.dropped));
        std::mem::swap(&mut self.pending, &mut self.last);
        self.pending.clear();
        self.dropped = 0;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_do_not_depend_on_how_the_stream_is_chopped(
            lines in vec((11u8.., prop_oneof![0..50usize, 8_000..9_000usize]), 0..5),
            chunk in 1..10_000usize,
        ) {
            let stream: Vec<u8> =
                lines.iter().flat_map(|&(byte, n)| [vec![byte; n], vec![b'\n']].concat()).collect();
            let (mut splitter, mut seen) = (Lines::default(), Vec::new());
            for bytes in stream.chunks(chunk) {
                splitter.feed(bytes, |(text, cut)| seen.push((text.to_vec(), cut)));
            }
            let expected: Vec<_> = lines
                .iter()
                .map(|&(byte, n)| (vec![byte; n.min(8192)], n.saturating_sub(8192) as u64))
                .collect();
            prop_assert_eq!(seen, expected);
        }
    }
}
