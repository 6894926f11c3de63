//! Getting an executable from what a user points to.

use std::{fs, io, os::unix::fs::symlink, path::Path};

use records::{Backend, Engine, EngineName, Program};
use sandbox::Jail;
use store::Store;
use walkdir::WalkDir;

use crate::{Error, NotBuilt, reserve_core};

/// The most that is taken in, as one executable or as a folder of sources.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 20_000;

/// A program that is ready to be frozen.
#[derive(Debug)]
pub struct Executable {
    pub file_name: String,
    pub bytes: Vec<u8>,
    /// What `make` printed, if it was built.
    pub build_output: String,
}

/// What becomes of the symbolic links in a folder that is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// What they point to is copied. This is only for a folder of the user's own.
    Follow,
    /// They stay links, so they reach nothing that the jail hides.
    Keep,
}

/// Reads the executable at `path`. If that is a folder, builds a copy of it in the jail, and leaves
/// the folder as it was.
pub fn executable_from(
    store: &Store,
    jail: &Jail,
    path: &Path,
    links: Links,
) -> Result<Executable, Error> {
    let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
    let refuse = |reason: String| Error::NotAnEngine { path: path.to_owned(), reason };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if metadata.is_dir() {
        return build(store, jail, path, links);
    }
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(refuse("it is not a file of at most 1 GiB".to_owned()));
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    match (jail.backend(), bytes.starts_with(sandbox::wasm::MAGIC)) {
        (Backend::Wasm, false) => {
            Err(refuse("a wasm engine is built from its sources, so give their folder".into()))
        }
        (Backend::Native, true) => Err(Error::NotNative(path.to_owned())),
        (Backend::Native, false) if !bytes.starts_with(b"\x7fELF") => {
            let reason = "it is not a Linux executable. An engine may start no other program, \
                so give the binary itself and not a script, or a folder with a Makefile";
            Err(refuse(reason.to_owned()))
        }
        _ => Ok(Executable::new(path, bytes)),
    }
}

/// Whether `make` would find a makefile in the folder.
pub fn has_makefile(folder: &Path) -> bool {
    ["Makefile", "makefile", "GNUmakefile"].iter().any(|name| folder.join(name).is_file())
}

impl Executable {
    /// Keeps the program in the home, and returns an engine that runs it on the jail's back end.
    pub fn freeze(&self, store: &Store, jail: &Jail, name: EngineName) -> Result<Engine, Error> {
        let program = Program::built_for(jail.backend(), store.freeze(&self.bytes)?);
        Ok(Engine::new(name, program, &self.file_name))
    }

    fn new(path: &Path, bytes: Vec<u8>) -> Executable {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Executable { file_name, bytes, build_output: String::new() }
    }
}

fn build(store: &Store, jail: &Jail, folder: &Path, links: Links) -> Result<Executable, Error> {
    let unreadable = |cause| Error::Read { path: folder.to_owned(), cause };
    let not_built = |reason, output| {
        Err(Error::NotBuilt { path: folder.to_owned(), cause: NotBuilt { reason, output } })
    };
    if !has_makefile(folder) {
        return not_built("the folder has no Makefile", String::new());
    }
    let copy = tempfile::tempdir().map_err(unreadable)?;
    if !copy_within_limits(folder, copy.path(), links).map_err(unreadable)? {
        return not_built("it holds more than 20,000 files or 1 GiB", String::new());
    }
    let build = jail.build(copy.path(), Some(reserve_core(store)?.index))?;
    match build.executables.into_iter().next() {
        Some(built) if build.succeeded => Ok(Executable {
            build_output: build.output,
            ..Executable::new(&built.path, built.bytes)
        }),
        _ if build.succeeded => not_built("make built no executable", build.output),
        _ => not_built("make failed", build.output),
    }
}

/// Returns false, with part of the folder copied, if it is too large.
fn copy_within_limits(from: &Path, to: &Path, links: Links) -> io::Result<bool> {
    let entries = WalkDir::new(from).follow_links(links == Links::Follow).min_depth(1).into_iter();
    let mut bytes = 0;
    for (count, entry) in entries.filter_entry(|entry| entry.file_name() != ".git").enumerate() {
        let entry = entry?;
        bytes += entry.metadata()?.len();
        if count >= MAX_FILES || bytes > MAX_BYTES {
            return Ok(false);
        }
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        }
    }
    Ok(true)
}
