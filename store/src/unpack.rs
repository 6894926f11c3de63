//! Reading a file that may be compressed, as games, books and puzzles are when they are published.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use zip::ZipArchive;

/// A zip archive is read from its end, so it is first copied to a temporary file of at most this size.
const MAX_ZIP_BYTES: u64 = 4 << 30;
/// The kinds of file that are looked for in an archive that holds several.
const WANTED: [&str; 4] = ["pgn", "epd", "fen", "csv"];

/// Gives `read` the content of `bytes`, which may be gzip, zstd, a zip archive of one file, or plain.
///
/// Nothing here limits the content's size, so `read` must.
pub fn read_unpacked<T>(
    mut bytes: impl Read,
    read: impl FnOnce(&mut dyn Read) -> T,
) -> io::Result<T> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let mut bytes = magic.as_slice().chain(bytes);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => read(&mut flate2::read::MultiGzDecoder::new(bytes)),
        // Lichess's files begin with a frame that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            read(&mut zstd::Decoder::new(bytes)?)
        }
        [b'P', b'K', 3, 4] => {
            let mut copy = tempfile::tempfile()?;
            if io::copy(&mut bytes.take(MAX_ZIP_BYTES + 1), &mut copy)? > MAX_ZIP_BYTES {
                return Err(io::Error::other("it is a zip archive of over 4 GiB; unpack it first"));
            }
            let mut archive = ZipArchive::new(copy)?;
            let place = only_file(&mut archive)?;
            read(&mut archive.by_index(place)?)
        }
        _ => read(&mut bytes),
    })
}

/// The place of an archive's one file, leaving aside a read-me and what macOS adds.
fn only_file(archive: &mut ZipArchive<File>) -> io::Result<usize> {
    let mut files = Vec::new();
    for place in 0..archive.len() {
        let entry = archive.by_index_raw(place)?;
        let is_hidden =
            |path: &Path| path.file_name().is_none_or(|it| it.as_encoded_bytes().starts_with(b"."));
        files.extend(
            entry
                .enclosed_name()
                .filter(|it| entry.is_file() && !is_hidden(it))
                .map(|it| (place, it)),
        );
    }
    let is_wanted = |path: &Path| {
        path.extension().is_some_and(|it| WANTED.iter().any(|kind| it.eq_ignore_ascii_case(kind)))
    };
    if files.iter().any(|(_, path)| is_wanted(path)) {
        files.retain(|(_, path)| is_wanted(path));
    }
    match &files[..] {
        [(place, _)] => Ok(*place),
        [] => Err(io::Error::other("the zip archive holds no file")),
        [(_, first), (_, second), ..] => Err(io::Error::other(format!(
            "the zip archive holds {} files, such as {first:?} and {second:?}; unpack it and name one",
            files.len()
        ))),
    }
}
