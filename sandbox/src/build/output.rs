//! A build's output, kept in bounded memory.

use std::collections::VecDeque;
use std::path::Path;

/// The first error is usually the cause of the rest, so the head gets the larger share.
const HEAD_BYTES: usize = 12 << 10;
const TAIL_BYTES: usize = 4 << 10;

/// Keeps the head and the tail of what is written to it, with the folder's path replaced by `.`.
#[derive(Default)]
pub struct Output {
    folder: Vec<u8>,
    /// The last bytes written, which may yet turn out to begin the folder's path.
    undecided: Vec<u8>,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Output {
    pub fn new(folder: &Path) -> Output {
        Output { folder: folder.as_os_str().as_encoded_bytes().to_vec(), ..Output::default() }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    pub fn finish(mut self) -> String {
        let rest = std::mem::take(&mut self.undecided);
        self.keep(&rest);
        if self.dropped > 0 {
            self.head.extend(format!("\n[{} bytes of output left out]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let text = [&self.undecided, bytes].concat();
        let mut rest = &text[..];
        while let Some(start) = memchr::memmem::find(rest, &self.folder) {
            self.keep(&rest[..start]);
            self.keep(b".");
            rest = &rest[start + self.folder.len()..];
        }
        let (decided, undecided) = rest.split_at(rest.len().saturating_sub(self.folder.len()));
        self.keep(decided);
        self.undecided = undecided.to_vec();
    }
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_folder_is_hidden_however_the_output_arrives(text in "(/a/b|/a|/|b|é){0,40}", chunk in 1..9usize) {
            let mut output = Output::new(Path::new("/a/b"));
            text.as_bytes().chunks(chunk).for_each(|bytes| output.write(bytes));
            prop_assert_eq!(output.finish(), text.replace("/a/b", "."));
        }

        #[test]
        fn only_the_middle_is_dropped(excess in 0..3usize, chunk in 1000..20_000usize) {
            let (head, tail) = ("h".repeat(HEAD_BYTES), "t".repeat(TAIL_BYTES));
            let mut output = Output::new(Path::new("/a/b"));
            let text = format!("{head}{}{tail}", "m".repeat(excess));
            text.as_bytes().chunks(chunk).for_each(|bytes| output.write(bytes));
            let capped = format!("{head}\n[{excess} bytes of output left out]\n{tail}");
            prop_assert_eq!(output.finish(), if excess == 0 { text } else { capped });
        }
    }
}
