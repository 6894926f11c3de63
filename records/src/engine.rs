use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Backend, Digest, EngineName, Origin};

/// Everything that decides how an engine plays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Engine {
    pub name: EngineName,
    pub program: Program,
    /// The file name that it was built or found under, which it is given as `argv[0]`.
    pub file_name: String,
    pub args: Vec<String>,
    /// The UCI options that are set, in order, as name and value.
    pub options: Vec<(String, String)>,
    /// Files and folders that it may read, such as a net or a book.
    pub readable: Vec<PathBuf>,
    /// The folder that it starts in, from which it can open those by relative names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    pub position_form: PositionForm,
    /// The nodes that it searches for every move, whatever the game's control.
    pub nodes: Option<u32>,
}

impl Engine {
    /// An engine with no arguments, options or files.
    pub fn new(name: impl Into<EngineName>, program: Program, file_name: &str) -> Engine {
        Engine {
            name: name.into(),
            program,
            file_name: file_name.into(),
            args: Vec::new(),
            options: Vec::new(),
            readable: Vec::new(),
            folder: None,
            position_form: PositionForm::Moves,
            nodes: None,
        }
    }
}

/// The code behind an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// A frozen executable, known by its hash.
    Binary(Digest),
    /// A frozen WebAssembly module, known by its hash.
    Wasm(Digest),
    /// The built-in reference engine, known by its strength version.
    Reference(u32),
    /// None: the engine is known only by its imported results.
    Absent,
}

impl Program {
    /// The frozen file with this hash, which was built for `backend`.
    pub fn built_for(backend: Backend, digest: Digest) -> Program {
        match backend {
            Backend::Native => Program::Binary(digest),
            Backend::Wasm => Program::Wasm(digest),
        }
    }

    pub fn digest(self) -> Option<Digest> {
        match self {
            Program::Binary(digest) | Program::Wasm(digest) => Some(digest),
            Program::Reference(_) | Program::Absent => None,
        }
    }

    pub fn backend(self) -> Backend {
        if matches!(self, Program::Wasm(_)) { Backend::Wasm } else { Backend::Native }
    }
}

/// The form of the UCI `position` command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PositionForm {
    /// The start and every move since, so that the engine sees repetitions.
    Moves,
    /// The current position alone, for an engine that understands nothing else.
    BareFen,
}

/// Why an engine is in the home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Built by a model's first standard run.
    Entry,
    /// Built by a later or non-standard run. It plays only when named.
    Sample,
    /// One of the engines whose rating is pinned.
    Anchor,
    /// Registered by the user.
    Added,
    /// A step of the ladder between the anchors. It stays out of the round robin.
    Rung,
    /// Known from results that were refereed elsewhere. It plays only when named.
    Imported,
    /// A player of the puzzle or the agent track. It is on no board, and in no tournament.
    Guest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EngineRecord {
    #[serde(flatten)]
    pub engine: Engine,
    pub role: Role,
    pub run: Option<String>,
    /// A retired engine keeps its games and its rating, and plays no more.
    pub retired: bool,
    /// Its run is withdrawn, so it is retired and on no board. Its games still count for its opponents.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    pub check: CheckReport,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

impl EngineRecord {
    /// An engine in play, which no run built and no check has seen.
    pub fn new(engine: Engine, role: Role) -> EngineRecord {
        let check = CheckReport::default();
        EngineRecord {
            engine,
            role,
            run: None,
            retired: false,
            withdrawn: false,
            check,
            origin: None,
        }
    }

    /// Whether it can play in games of `backend`. Native anchors and rungs play in both kinds.
    pub fn plays_on(&self, backend: Backend) -> bool {
        let own = self.engine.program.backend();
        match self.role {
            Role::Guest => false,
            Role::Anchor | Role::Rung => true,
            _ => own == backend,
        }
    }
}

/// The outcome of an admission check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckReport {
    /// What the engine calls itself.
    pub id_name: Option<String>,
    pub checks: Vec<Check>,
}

impl CheckReport {
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| !check.passed)
    }
}

/// One part of an admission check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// What was tried, such as `castling`.
    pub name: String,
    pub passed: bool,
    /// What was seen.
    pub detail: String,
}
