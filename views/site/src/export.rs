//! The site as static files.

use std::{collections::BTreeSet, fs, io, num::NonZeroUsize, path::Path, sync::Arc, thread};

use cap_std::{ambient_authority, fs::Dir};

use crate::{
    Error,
    site::{Mode, Site},
};

/// Lists the files that exports have written here: the only ones that are ever replaced or removed.
const LIST: &str = ".chessbench-export";

#[derive(serde::Serialize)]
pub struct Exported {
    pub index: String,
    pub files: u64,
}

/// Writes the site of the home at `home` into `folder`. `progress` is called after each file, with
/// the number of files in all.
pub fn export(
    home: &Path,
    folder: &Path,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Exported, Error> {
    let site = Site::open(home, Mode::Exported, Arc::default())?;
    let files: BTreeSet<String> = site.files()?.into_iter().collect();
    let out = Out::open(folder)?;
    let earlier = out.listed()?;
    if let Some(file) =
        files.difference(&earlier).find(|file| out.dir.symlink_metadata(file).is_ok())
    {
        return Err(Error::InTheWay(folder.join(file)));
    }
    // Listed first, so that an export that is stopped can be repeated.
    out.list(files.union(&earlier))?;

    let write = |site: &Site, file: &String| {
        out.write(file, &site.get(file, "")?)?;
        progress(files.len() as u64);
        Ok::<_, Error>(())
    };
    // A game never changes, so each thread can read the home for itself.
    let (games, others): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| file.starts_with("game/"));
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    thread::scope(|scope| {
        let write_all = |share: &[&String]| {
            let site = Site::open(home, Mode::Exported, Arc::default())?;
            share.iter().try_for_each(|file| write(&site, file))
        };
        let shares = games.chunks(games.len().div_ceil(threads).max(1));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || write_all(share))).collect();
        others.into_iter().try_for_each(|file| write(&site, file))?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("a page does not panic"))
    })?;

    for stale in earlier.difference(&files).filter(|file| out.dir.is_file(file)) {
        out.dir.remove_file(stale).map_err(out.failed(stale))?;
    }
    out.list(files.iter())?;
    let index = folder.join("index.html").display().to_string();
    Ok(Exported { index, files: files.len() as u64 })
}

/// The folder that is written. No path, and no link in it, can lead outside.
struct Out<'a> {
    path: &'a Path,
    dir: Dir,
}

impl<'a> Out<'a> {
    fn open(path: &'a Path) -> Result<Out<'a>, Error> {
        let dir = fs::create_dir_all(path)
            .and_then(|()| Dir::open_ambient_dir(path, ambient_authority()));
        Ok(Out { path, dir: dir.map_err(|cause| Error::Write { path: path.to_owned(), cause })? })
    }

    fn listed(&self) -> Result<BTreeSet<String>, Error> {
        match self.dir.read_to_string(LIST) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeSet::new()),
            text => Ok(text.map_err(self.failed(LIST))?.lines().map(str::to_owned).collect()),
        }
    }

    fn list<'f>(&self, files: impl Iterator<Item = &'f String>) -> Result<(), Error> {
        let staged = format!("{LIST}.new");
        self.write(&staged, files.flat_map(|file| [file, "\n"]).collect::<String>().as_bytes())?;
        self.dir.rename(staged, &self.dir, LIST).map_err(self.failed(LIST))
    }

    fn write(&self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        let made =
            file.split_once('/').map_or(Ok(()), |(folder, _)| self.dir.create_dir_all(folder));
        made.and_then(|()| self.dir.write(file, bytes)).map_err(self.failed(file))
    }

    fn failed(&self, file: &str) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Write { path: self.path.join(file), cause }
    }
}
