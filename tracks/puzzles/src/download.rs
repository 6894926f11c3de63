//! Downloading a file of puzzles, once.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use records::Digest;

use crate::Error;

/// Where Lichess publishes its puzzles.
pub const LICHESS: &str = "https://database.lichess.org/lichess_db_puzzle.csv.zst";

/// The copy in `cache` of the file at `url`, which is downloaded unless it is there or if `refresh`
/// says so. `progress` is told how many bytes have come.
pub fn fetch(
    url: &str,
    cache: &Path,
    refresh: bool,
    progress: &dyn Fn(u64),
) -> Result<PathBuf, Error> {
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
    let advice = "or fetch the file yourself and name it with --source";
    crate::caller::runtime()?
        .block_on(download)
        .map_err(|why| Error::Download(format!("the puzzles: {why}; try again, {advice}")))?;
    draft.persist(&path).map_err(|error| Error::file(&path)(error.error))?;
    Ok(path)
}
