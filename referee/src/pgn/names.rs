//! Turning a file's bytes into text, so that one player never gets two spellings.

use std::io::Read;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::PgnError;

/// `bytes` as UTF-8. Without an encoding they pass unchanged, so that a wrong byte can be named.
pub(super) fn decode(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).build(bytes)
}

/// Checks that all players' names are in one encoding.
#[derive(Default)]
pub(super) struct NameCheck {
    /// The encoding that the user has named.
    encoding: Option<&'static Encoding>,
    has_seen_utf8: bool,
}

impl NameCheck {
    pub fn new(encoding: Option<&'static Encoding>) -> NameCheck {
        NameCheck { encoding, has_seen_utf8: false }
    }

    /// `name` is what [`decode`] gave.
    pub fn check(&mut self, game: u64, name: &[u8]) -> Result<(), PgnError> {
        if name.is_ascii() {
            return Ok(());
        }
        let Ok(text) = str::from_utf8(name) else {
            let name = String::from_utf8_lossy(name).into_owned();
            return Err(match self.has_seen_utf8 {
                true => PgnError::MixedEncodings { game, name },
                false => PgnError::Encoding { game, name },
            });
        };
        self.has_seen_utf8 = true;
        // A name in an encoding of single bytes is as good as never valid UTF-8 by chance.
        let written = self.encoding.filter(|it| it.is_single_byte()).map(|it| it.encode(text));
        match written
            .filter(|(.., is_lossy)| !is_lossy)
            .map(|it| String::from_utf8(it.0.into_owned()))
        {
            Some(Ok(name)) => Err(PgnError::AlreadyUtf8 { game, name }),
            _ => Ok(()),
        }
    }
}
