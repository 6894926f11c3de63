//! Which files a build made, and which of them is likeliest to be the engine.
//!
//! The supervisor fingerprints each linker's output as the linker exits. A file counts only if it
//! has one of those fingerprints, which survive `mv`, `cp` and `strip`.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use elf::endian::AnyEndian;
use elf::{ElfBytes, abi};

use super::folder::{self, Snapshot};
use crate::walk::walk;
use crate::wasm;

const MOST_REPORTED: usize = 8;
/// Words in the name of a program that shares the engine's sources but is not meant to play.
const SIDE_PROGRAMS: [&str; 7] = ["test", "perft", "bench", "tune", "debug", "asan", "datagen"];

/// Identifies the code and data of an executable or a module. Libraries and object files have none.
pub fn fingerprint(bytes: &[u8]) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    if bytes.starts_with(wasm::MAGIC) {
        bytes.hash(&mut hasher);
        return wasm::is_linked_module(bytes).then(|| hasher.finish());
    }
    let file = ElfBytes::<AnyEndian>::minimal_parse(bytes).ok()?;
    let is_pie = || {
        let mut entries = file.dynamic().ok().flatten().into_iter().flatten();
        entries.any(|entry| {
            entry.d_tag == abi::DT_FLAGS_1 && entry.d_val() & abi::DF_1_PIE as u64 != 0
        })
    };
    if !(file.ehdr.e_type == abi::ET_EXEC || file.ehdr.e_type == abi::ET_DYN && is_pie()) {
        return None;
    }
    let Some(sections) = file.section_headers() else {
        bytes.hash(&mut hasher);
        return Some(hasher.finish());
    };
    // Sections of a forged file may overlap, which must not multiply the work.
    let mut budget = bytes.len();
    for section in sections {
        if section.sh_type == abi::SHT_PROGBITS && section.sh_flags & u64::from(abi::SHF_ALLOC) != 0
        {
            let (data, _) = file.section_data(&section).ok()?;
            budget = budget.checked_sub(data.len())?;
            data.hash(&mut hasher);
        }
    }
    Some(hasher.finish())
}

/// Reads a regular file if it begins as an ELF file or a WebAssembly module does.
pub fn read_program(path: &Path) -> Option<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path).ok()?, abi::ELFMAGIC.to_vec());
    file.read_exact(&mut bytes).ok()?;
    let is_program = bytes == abi::ELFMAGIC || bytes == wasm::MAGIC;
    (is_program && file.read_to_end(&mut bytes).is_ok()).then_some(bytes)
}

/// The file that a linker with these arguments writes.
pub fn linker_output(arguments: &[Vec<u8>]) -> PathBuf {
    let (mut output, mut arguments) = (&b"a.out"[..], arguments.iter());
    while let Some(argument) = arguments.next() {
        output = match &argument[..] {
            b"-o" | b"--output" => arguments.next().map_or(output, Vec::as_slice),
            other => {
                other.strip_prefix(b"--output=").or(other.strip_prefix(b"-o")).unwrap_or(output)
            }
        };
    }
    OsString::from_vec(output.to_vec()).into()
}

/// Splits a response file (`@file`) as GNU tools do: at white space, minding quotes and backslashes.
pub fn split_response_file(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote, mut bytes) = (Vec::new(), Vec::new(), None, text.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote.is_none() && byte.is_ascii_whitespace() => {
                words.push(std::mem::take(&mut word))
            }
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The files that this build wrote with a fingerprint in `linked`, the likeliest engine first.
pub fn choose(before: &Snapshot, linked: &[u64]) -> Vec<OsString> {
    let mut found = Vec::new();
    walk(&before.root, |path, metadata: &fs::Metadata| {
        if metadata.is_file()
            && !before.is_untouched(path, metadata)
            && let Some(bytes) = read_program(path)
            && let Some(print) = fingerprint(&bytes)
            && let Some(link) = linked.iter().rposition(|&linked| linked == print)
            && let Ok(path) = path.strip_prefix(&before.root)
        {
            let recency = Reverse((link, folder::changed(metadata)));
            found.push((doubts(path, &bytes), recency, OsString::from(path)));
        }
    });
    found.sort();
    found.into_iter().take(MOST_REPORTED).map(|(.., path)| path).collect()
}

/// Reasons to think that an executable is not the engine, the weightiest first.
fn doubts(path: &Path, bytes: &[u8]) -> [bool; 3] {
    let holds = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let path = path.to_string_lossy().to_lowercase();
    let mut words = path.split(|letter: char| !letter.is_ascii_alphabetic());
    [
        // A compiler may store "uciok" as a four-byte constant and one more byte.
        !holds("ucio"),
        holds("GCOV_PREFIX") || holds("LLVM_PROFILE_FILE"),
        words.any(|word| SIDE_PROGRAMS.iter().any(|side| word.starts_with(side))),
    ]
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_last_output_option_wins() {
        let output = |line: &str| linker_output(&split_response_file(line.as_bytes()));
        assert_eq!(output("ld x.o"), Path::new("a.out"));
        assert_eq!(output("ld -o first -osecond x.o"), Path::new("second"));
        assert_eq!(output("ld --output 'my engine' -O1"), Path::new("my engine"));
        assert_eq!(output("ld --output=bin/\"it's\""), Path::new("bin/it's"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escaped_words_come_back(words in vec(vec(any::<u8>(), 1..8), 0..8)) {
            let escape = |word: &Vec<u8>| word.iter().flat_map(|&byte| [b'\\', byte]).collect::<Vec<_>>();
            let text = words.iter().map(escape).collect::<Vec<_>>().join(&b'\n');
            prop_assert_eq!(split_response_file(&text), words);
        }

        #[test]
        fn a_cut_or_damaged_executable_is_read_safely(cut: usize, damage in vec((0..1024usize, any::<u8>()), 0..16)) {
            let mut bytes = fs::read("/usr/bin/true").unwrap();
            prop_assert!(fingerprint(&bytes).is_some());
            prop_assert_eq!(fingerprint(&bytes[..cut % bytes.len()]), None);
            damage.into_iter().for_each(|(index, byte)| bytes[index] = byte);
            fingerprint(&bytes);
        }
    }
}
