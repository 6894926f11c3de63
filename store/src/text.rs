use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// Reads a user's text file of at most `max_mib` MiB. It may be a pipe, and it may be compressed.
///
/// The text is UTF-8, or UTF-16 after a byte order mark. Any other byte becomes U+FFFD.
pub fn read_text(path: &Path, max_mib: u64) -> io::Result<String> {
    let (mut bytes, max_bytes) = (Vec::new(), max_mib << 20);
    let read = |text: &mut dyn Read| text.take(max_bytes + 1).read_to_end(&mut bytes);
    if crate::read_unpacked(File::open(path)?, read)?? as u64 > max_bytes {
        return Err(io::Error::other(format!("it is larger than {max_mib} MiB")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
