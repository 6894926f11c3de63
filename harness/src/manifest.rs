//! `manifest.json`: a run's record, under the number of its format.

use std::path::Path;

use records::run::RunRecord;
use serde::{Deserialize, Serialize};

use crate::{Error, disk};

/// Raise this when a field is added that an earlier release would drop on resuming the run.
const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Written<'a> {
    format: u32,
    #[serde(flatten)]
    record: &'a RunRecord,
}

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

pub(crate) fn save(path: &Path, record: &RunRecord) -> Result<(), Error> {
    disk::save(path, &Written { format: FORMAT, record })
}

/// What [`save`] wrote, or `None` if it has not.
pub(crate) fn load(path: &Path) -> Result<Option<RunRecord>, Error> {
    match disk::load::<Header>(path)?.and_then(|header| header.format) {
        Some(found) if found > FORMAT => Err(Error::Newer { path: path.to_owned(), found }),
        _ => disk::load(path),
    }
}
