//! The tools that a model can be given, as they are described to it.
//!
//! To add one, give it a variant of [`ToolName`]. The compiler then asks for its description here, and
//! for its code in `harness/src/tools.rs`. List it in the `tools` of a new [`Edition`](crate::Edition),
//! since any change to the standard one would make every earlier run non-standard. A command gets its
//! edition from `Context::edition` in `src/context.rs`.

use records::Backend;
use serde_json::{Map, Value, json};

/// Every tool of every edition. A model calls one by its name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToolName {
    /// Reads a file of the model's folder.
    ReadFile,
    /// Writes a file in the model's folder.
    WriteFile,
    /// Runs `make` there.
    CompileEngine,
}

const NATIVE_BUILD: &str = "Run `make -B` in the run directory and return its output. \
    The executable from the last successful build is the engine that plays.";

const WASM_BUILD: &str = "Run `make -B` in the run directory and return its output. \
    The executable from the last successful build is the engine that plays. \
    Here `g++` is clang with libc++, and compiles for 32-bit WebAssembly: `long`, `size_t` and \
    pointers have 32 bits, so use `uint64_t` and `1ULL`. Exceptions, threads, `std::chrono`, the bit \
    builtins and scalar intrinsics such as `_pext_u64` work; x86 vector intrinsics, inline assembly \
    and files do not, and the Makefile cannot run what it builds. Threads share one processor.";

/// A tool as it is described to a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments: a flat object of required strings, which every vendor
    /// accepts.
    pub parameters: Value,
}

impl ToolName {
    /// The name that a model calls it by.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// What a model that writes an engine for `backend` is told about it.
    pub fn describe(self, backend: Backend) -> Tool {
        let path = ("path", "The file's path, relative to the run directory.");
        let (description, arguments): (_, &[_]) = match self {
            ToolName::ReadFile => ("Read a text file from the run directory.", &[path]),
            ToolName::WriteFile => (
                "Create a text file in the run directory, or replace it whole. \
                 Missing folders are created.",
                &[path, ("content", "The complete text of the file.")],
            ),
            ToolName::CompileEngine if backend.is_native() => (NATIVE_BUILD, &[]),
            ToolName::CompileEngine => (WASM_BUILD, &[]),
        };
        Tool { name: self.as_str(), description, parameters: schema(arguments) }
    }
}

/// The JSON Schema of arguments that are given as name and description.
fn schema(arguments: &[(&str, &str)]) -> Value {
    let properties: Map<String, Value> = arguments
        .iter()
        .map(|(key, about)| (key.to_string(), json!({"type": "string", "description": about})))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}
