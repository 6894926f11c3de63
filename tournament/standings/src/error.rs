#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Engines(#[from] engines::Error),
    #[error(transparent)]
    Pgn(#[from] referee::pgn::PgnError),
    #[error("no `{name}` plays in these games{}", nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    NoPlayer { name: String, nearest: Option<String> },
    #[error("`{0}` is pinned twice")]
    PinnedTwice(String),
}
