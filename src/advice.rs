//! The advice that names a flag. Libraries know no flags, so `main` adds it to their errors.

use referee::pgn::PgnError;

/// The words to put after an error, if a flag or another command gets round it.
pub fn advice(error: &anyhow::Error) -> Option<String> {
    const ENCODING: &str = "; say what the file is in with --encoding, such as latin1";
    if let (Some(standings::Error::Pgn(unreadable)), _)
    | (_, Some(import::Error::Pgn(unreadable))) = (error.downcast_ref(), error.downcast_ref())
    {
        return match unreadable {
            PgnError::Encoding { .. } => Some(ENCODING.into()),
            PgnError::AlreadyUtf8 { .. } => {
                Some(". For a file in UTF-8, leave out --encoding".into())
            }
            _ => None,
        };
    }
    Some(match (error.downcast_ref(), error.downcast_ref()) {
        (Some(import::Error::Unplayable { .. }), _) => {
            ". `chessbench leaderboard --pgn` rates a file without reading its moves".into()
        }
        (_, Some(play::Error::LongOpening(_))) => "; raise --max-plies above that".into(),
        (_, Some(play::Error::Retired(_))) => {
            "; `chessbench engine retire --undo` brings it back".into()
        }
        (_, Some(play::Error::OtherBackend { engine, backend })) if backend.is_native() => format!(
            "; leave out --backend, or build {engine} for wasm with `engine rebuild` or `engine add`"
        ),
        (_, Some(play::Error::OtherBackend { .. })) => "; add --backend wasm".into(),
        _ => return None,
    })
}
