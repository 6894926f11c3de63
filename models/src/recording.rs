//! The recording that a replay plays.

use std::{fs, io, path::Path};

use llm::Settings;
use records::EditionName;

use crate::error::Error;

/// A recording that is built into the program, after the name that plays it, `replay/NAME`, and the edition
/// that it was made in.
pub type BundledRecording = (&'static str, EditionName, &'static [u8]);

const MAX_BYTES: u64 = 1 << 30;

/// The bytes of the file that `replay` names, or else of the bundled recording of its name.
pub(crate) fn load(replay: &Settings, bundled: &[BundledRecording]) -> Result<Vec<u8>, Error> {
    if let Some(path) = &replay.recording {
        return read(path).map_err(|cause| Error::Recording { path: path.clone(), cause });
    }
    let names = bundled.iter().map(|(name, ..)| *name).collect();
    find(replay, bundled)
        .map(|(.., bytes)| bytes.to_vec())
        .ok_or(Error::NoRecording { bundled: names })
}

/// The edition of the bundled recording that `model` plays, if it plays one.
pub(crate) fn edition_of(model: &Settings, bundled: &[BundledRecording]) -> Option<EditionName> {
    find(model, bundled).filter(|_| model.recording.is_none()).map(|&(_, edition, _)| edition)
}

fn find<'a>(model: &Settings, bundled: &'a [BundledRecording]) -> Option<&'a BundledRecording> {
    bundled.iter().find(|(name, ..)| name.eq_ignore_ascii_case(&model.name()))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let problem = match fs::metadata(path)? {
        file if !file.is_file() => "it is not a file; a run's is its transcript.jsonl",
        file if file.len() > MAX_BYTES => "it is larger than 1 GiB",
        _ => return fs::read(path),
    };
    Err(io::Error::other(problem))
}
