//! What can go wrong around a run.

use std::{
    io,
    path::{Path, PathBuf},
};

/// A fault of ours or of the machine. It is never the model's, and never shown to it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged ({cause}); restore it from a copy", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {found}, which a newer chessbench wrote; upgrade chessbench", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error(transparent)]
    Transcript(#[from] llm::JournalError),
    #[error("another process is driving the run in {}; wait for it, or stop it", .0.display())]
    Busy(PathBuf),
    #[error("{} lies inside the model's folder, where the model could change it", .0.display())]
    StateInsideFolder(PathBuf),
    #[error("cannot run make: {0}")]
    Make(llm::ToolFault),
    #[error("cannot try the engine: {0}")]
    Trial(llm::ToolFault),
    #[error("{} holds more than 256 MiB of source; name one engine's folder", .0.display())]
    TooMuchSource(PathBuf),
}

/// Names the path that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
