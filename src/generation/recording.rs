//! The recording that a replay plays.

use std::{fs, path::Path};

use anyhow::{Context as _, bail};
use llm::{Settings, SetupError};

use super::same_name;
use crate::context::Usage;

/// The recordings that `replay/NAME` plays when it is given none.
const BUNDLED: [(&str, &[u8]); 2] = [
    ("replay/lanternfish", include_bytes!("../../runs/samples/lanternfish.jsonl")),
    ("replay/mailbox", include_bytes!("../../runs/samples/mailbox.jsonl")),
];
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn bundled_names<'a>() -> [&'a str; 2] {
    BUNDLED.map(|(name, _)| name)
}

/// The bytes of the file that `replay` names, or else of the bundled sample of its name.
pub(super) fn of(replay: &Settings) -> anyhow::Result<Vec<u8>> {
    if let Some(path) = &replay.recording {
        return read(path).with_context(|| format!("cannot replay {}", path.display()));
    }
    match BUNDLED.iter().find(|(name, _)| same_name(name, &replay.name())) {
        Some((_, bytes)) => Ok(bytes.to_vec()),
        None => {
            let bundled = bundled_names().join(" and ");
            bail!(Usage(format!("{}; only {bundled} have one built in", SetupError::NoRecording)))
        }
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    match fs::metadata(path)? {
        file if !file.is_file() => bail!("it is not a file; a run's is its transcript.jsonl"),
        file if file.len() > MAX_BYTES => bail!("it is larger than 1 GiB"),
        _ => Ok(fs::read(path)?),
    }
}
