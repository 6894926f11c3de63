//! Downloading a file of puzzles, once.

use std::{fs, io::Write, path::PathBuf};

use records::Digest;

use crate::Error;

pub(crate) const LICHESS: &str = "https://database.lichess.org/lichess_db_puzzle.csv.zst";

/// The cached copy of the file at `url`. It is downloaded if there is none, or if `refresh` is
/// set. `progress` is told how many bytes have come.
pub(crate) fn fetch(url: &str, refresh: bool, progress: impl Fn(u64)) -> Result<PathBuf, Error> {
    let cache = &sandbox::cache_folder()?;
    let path = cache.join(format!("puzzles-{:.12}", Digest::of(url)));
    if path.exists() && !refresh {
        return Ok(path);
    }
    let draft = fs::create_dir_all(cache).and_then(|()| tempfile::NamedTempFile::new_in(cache));
    let mut draft = draft.map_err(Error::file(cache))?;
    let download = async {
        let (mut response, mut length) = (llm::web::get(url).await?, 0);
        while let Some(chunk) = response.chunk().await.map_err(llm::web::causes)? {
            draft.write_all(&chunk).map_err(|error| error.to_string())?;
            length += chunk.len() as u64;
            progress(length);
        }
        Ok::<_, String>(())
    };
    llm::block_on(download).map_err(Error::Download)?;
    draft.persist(&path).map_err(|error| Error::file(&path)(error.error))?;
    Ok(path)
}
