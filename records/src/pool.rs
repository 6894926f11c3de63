use std::fmt;

use crate::Backend;

/// A set of games that are rated together, so that unlike games are never mixed by accident.
///
/// Its name is stored with each game, and lists what sets it apart from the standard pool, as in
/// `match,wasm,movetime:50` or `import:club`. Any text reads as a pool, and is written back unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pool {
    /// The labels of the imports that its games came through, the latest first.
    pub imports: Vec<String>,
    pub kind: PoolKind,
    pub backend: Backend,
    /// The rules that differ from the benchmark's, such as `max-plies:60`.
    pub differences: Vec<String>,
}

/// What a pool's games were played for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PoolKind {
    Tournament,
    Match,
    /// A prompted model of the puzzle track against Stockfish.
    Rollouts,
    Agents,
}

const KINDS: [(PoolKind, &str); 3] =
    [(PoolKind::Match, "match"), (PoolKind::Rollouts, "rollouts"), (PoolKind::Agents, "agents")];
const BEFORE_RESTART: &str = "before-restart:";
const IMPORT: &str = "import:";

impl Pool {
    pub const STANDARD: Pool = Pool::board(Backend::Native);
    pub const AGENTS: Pool = Pool::new(PoolKind::Agents, Backend::Native, Vec::new());

    pub const fn new(kind: PoolKind, backend: Backend, differences: Vec<String>) -> Pool {
        Pool { imports: Vec::new(), kind, backend, differences }
    }

    /// The pool of the games that `backend` played here under the benchmark's rules.
    pub const fn board(backend: Backend) -> Pool {
        Pool::new(PoolKind::Tournament, backend, Vec::new())
    }

    /// Whether it is the [`board`](Pool::board) of its back end.
    pub fn is_board(&self) -> bool {
        *self == Pool::board(self.backend)
    }

    pub fn is_imported(&self) -> bool {
        !self.imports.is_empty()
    }

    /// Whether its games were played under the benchmark's rules, and so are rated on the one scale.
    pub fn is_on_scale(&self) -> bool {
        let mut pool = self.clone();
        pool.differences.retain(|difference| !difference.starts_with(BEFORE_RESTART));
        pool.is_board() || pool.is_imported_standard()
    }

    /// The pool that keeps this one's games from before its restart with this number.
    pub fn before_restart(&self, number: u32) -> Pool {
        let mut pool = self.clone();
        pool.differences.push(format!("{BEFORE_RESTART}{number}"));
        pool
    }

    /// Whether its games are among engines. Those in which a model plays are never rated together.
    pub fn is_among_engines(&self) -> bool {
        self.is_imported() || matches!(self.kind, PoolKind::Tournament | PoolKind::Match)
    }

    /// Whether it holds the standard games of another home or program.
    pub fn is_imported_standard(&self) -> bool {
        self.imports.len() == 1 && Pool { imports: Vec::new(), ..self.clone() } == Pool::STANDARD
    }
}

impl From<&str> for Pool {
    fn from(name: &str) -> Pool {
        let mut pool = Pool::STANDARD;
        if name == "standard" {
            return pool;
        }
        let mut parts = name.split(',').peekable();
        while let Some(import) = parts.next_if(|part| part.starts_with(IMPORT)) {
            pool.imports.push(import[IMPORT.len()..].to_owned());
        }
        if let Some((kind, _)) = KINDS.iter().find(|(_, word)| parts.next_if_eq(word).is_some()) {
            pool.kind = *kind;
        }
        if parts.next_if_eq(&"wasm").is_some() {
            pool.backend = Backend::Wasm;
        }
        Pool { differences: parts.map(str::to_owned).collect(), ..pool }
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let imports = self.imports.iter().map(|label| format!("{IMPORT}{label}"));
        let kind = KINDS.iter().find(|(kind, _)| *kind == self.kind).map(|it| it.1.to_owned());
        let backend = (!self.backend.is_native()).then(|| self.backend.to_string());
        let parts: Vec<_> =
            imports.chain(kind).chain(backend).chain(self.differences.clone()).collect();
        f.pad(&if parts.is_empty() { "standard".to_owned() } else { parts.join(",") })
    }
}

crate::text::stored_as_text!(Pool);

impl std::str::FromStr for Pool {
    type Err = std::convert::Infallible;

    fn from_str(name: &str) -> Result<Pool, Self::Err> {
        Ok(name.into())
    }
}
