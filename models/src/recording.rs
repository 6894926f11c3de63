//! The recording that a replay plays.

use std::{fs, io, path::Path};

use llm::Settings;

use crate::error::Error;

/// A recording that is built into the program, after the name that plays it: `replay/NAME`.
pub type BundledRecording = (&'static str, &'static [u8]);

const MAX_BYTES: u64 = 1 << 30;

/// The bytes of the file that `replay` names, or else of the bundled recording of its name.
pub(crate) fn load(replay: &Settings, bundled: &[BundledRecording]) -> Result<Vec<u8>, Error> {
    if let Some(path) = &replay.recording {
        return read(path).map_err(|cause| Error::Recording { path: path.clone(), cause });
    }
    let found = bundled.iter().find(|(name, _)| name.eq_ignore_ascii_case(&replay.name()));
    let names = bundled.iter().map(|(name, _)| *name).collect();
    found.map(|(_, bytes)| bytes.to_vec()).ok_or(Error::NoRecording { bundled: names })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let problem = match fs::metadata(path)? {
        file if !file.is_file() => "it is not a file; a run's is its transcript.jsonl",
        file if file.len() > MAX_BYTES => "it is larger than 1 GiB",
        _ => return fs::read(path),
    };
    Err(io::Error::other(problem))
}
