//! A transcript that is being written.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::transcript::{self, Entry, Event, LARGEST_FILE, Transcript};
use crate::{JournalError, Price};

/// The file in which [`run`](crate::run) records a run, and from which it resumes one.
///
/// Each event is on disk before the next step begins. The file is locked while this value lives,
/// so two processes cannot carry on the same run.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The length of its whole lines.
    length: u64,
    transcript: Transcript,
}

impl Journal {
    /// Opens the journal at `path`, creating it if need be, in a folder that exists. A last line
    /// that a crash left torn is removed.
    pub fn open(path: impl AsRef<Path>) -> Result<Journal, JournalError> {
        let path = path.as_ref();
        let failed = |cause| JournalError::Io { path: path.to_owned(), cause };
        let mut file = File::options().append(true).create(true).open(path).map_err(failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => JournalError::Busy { path: path.to_owned() },
            TryLockError::Error(cause) => failed(cause),
        })?;
        let bytes = transcript::read_file(path)?;
        let (transcript, whole) = Transcript::parse(path, &bytes)?;
        let length = repair(&mut file, path, &bytes[..whole]).map_err(failed)?;
        Ok(Journal { path: path.to_owned(), file, length, transcript })
    }

    /// All that it holds, including what was there when it was opened.
    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Gives a cost to all that was recorded without one. Nothing is written if there is no such thing.
    pub fn apply_price(&mut self, price: &Price) -> Result<(), JournalError> {
        if self.transcript.lacks_price() {
            self.append(Event::Price { price: price.clone() })?;
        }
        Ok(())
    }

    pub(crate) fn append(&mut self, event: Event) -> Result<(), JournalError> {
        let entry = Entry { at: jiff::Timestamp::now(), event };
        if let Err(cause) = self.write(&entry) {
            // Half a line, as on a full disk, must not end up in the middle of the file.
            let _ = self.file.set_len(self.length);
            return Err(JournalError::Io { path: self.path.clone(), cause });
        }
        self.transcript.push(entry);
        Ok(())
    }

    fn write(&mut self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        if self.length + line.len() as u64 > LARGEST_FILE {
            return Err(io::Error::other("it would be larger than 1 GiB, and could not be read"));
        }
        self.file.write_all(&line)?;
        self.file.sync_data()?;
        self.length += line.len() as u64;
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // Closing is not enough while a child of another thread, between fork and exec, shares it.
        let _ = self.file.unlock();
    }
}

/// Makes the file end after `whole` and a line feed, and its name survive a power cut.
fn repair(file: &mut File, path: &Path, whole: &[u8]) -> io::Result<u64> {
    file.set_len(whole.len() as u64)?;
    if whole.last().is_some_and(|&last| last != b'\n') {
        file.write_all(b"\n")?;
    }
    if let Some(folder) = std::path::absolute(path)?.parent() {
        // Some file systems cannot sync a folder, and are usable all the same.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(file.metadata()?.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_that_would_make_the_file_too_large_to_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut journal = Journal::open(&file).unwrap();
        journal.length = LARGEST_FILE - 10;
        let event = Event::Warning { text: "one too many".into() };
        let error = journal.write(&Entry { at: jiff::Timestamp::now(), event }).unwrap_err();
        assert!(error.to_string().contains("1 GiB"), "{error}");
        assert_eq!(std::fs::read(&file).unwrap(), b"");
    }
}
