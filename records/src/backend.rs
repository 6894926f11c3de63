use serde::{Deserialize, Serialize};

/// What an engine is compiled for, and so what its clock measures.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Backend {
    /// The machine's own processor, and real time.
    #[default]
    Native,
    /// WebAssembly, and a virtual time that counts instructions.
    Wasm,
}

impl Backend {
    pub fn is_native(&self) -> bool {
        *self == Backend::Native
    }
}

/// What decides a wasm game, besides its engines, opening, control and limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WasmRules {
    /// The version of wasmtime, which says how much fuel each instruction burns.
    pub wasmtime: String,
    /// The edition of our host, which prices calls to it and takes the threads in turn.
    pub host: u32,
    /// The fuel that makes a virtual millisecond.
    pub fuel_per_ms: u64,
    /// The fuel that a thread may burn before the next has its turn.
    pub slice: u64,
    /// The nodes that make a virtual millisecond for an anchor or a rung, which plays natively.
    pub nodes_per_ms: u32,
    /// The seed of the engines' random numbers and of the date that they see.
    pub seed: u64,
}
