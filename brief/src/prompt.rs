//! What a model is told.

use records::{Backend, Digest};
use serde_json::{Map, Value, json};

/// The edition of the brief. Runs under different editions are not comparable.
pub const VERSION: u32 = 1;

/// The system prompt, word for word that of Arjun Sahlot's ChessBench.
pub const SYSTEM_PROMPT: &str = include_str!("../data/system-prompt.txt");

/// The one user message, which follows the system prompt.
pub const USER_MESSAGE: &str = "Write the engine's C++ sources and a Makefile with write_file, \
    then build them with compile_engine. If the build fails, fix the errors and compile again.";

/// How many replies a model may give. One reply may hold many tool calls.
pub const TURNS: u32 = 20;

/// The name of the tool that reads a file.
pub const READ_FILE: &str = "read_file";
/// The name of the tool that writes a file.
pub const WRITE_FILE: &str = "write_file";
/// The name of the tool that runs `make`.
pub const COMPILE_ENGINE: &str = "compile_engine";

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
    /// The name that it is called by.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The JSON Schema of its arguments: a flat object of required strings, which every vendor
    /// accepts.
    pub parameters: Value,
}

/// The three tools, of which `compile_engine` builds for `backend`.
pub fn tools(backend: Backend) -> [Tool; 3] {
    let path = ("path", "The file's path, relative to the run directory.");
    [
        tool(READ_FILE, "Read a text file from the run directory.", &[path]),
        tool(
            WRITE_FILE,
            "Create a text file in the run directory, or replace it whole. \
             Missing folders are created.",
            &[path, ("content", "The complete text of the file.")],
        ),
        tool(COMPILE_ENGINE, if backend.is_native() { NATIVE_BUILD } else { WASM_BUILD }, &[]),
    ]
}

fn tool(name: &'static str, description: &'static str, arguments: &[(&str, &str)]) -> Tool {
    let properties: Map<String, Value> = arguments
        .iter()
        .map(|(key, about)| (key.to_string(), json!({"type": "string", "description": about})))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    let parameters = json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    Tool { name, description, parameters }
}

/// The hash of all that a model is shown before its first turn.
pub fn hash(backend: Backend) -> Digest {
    let tools = tools(backend).map(|tool| json!([tool.name, tool.description, tool.parameters]));
    Digest::of(json!([SYSTEM_PROMPT, USER_MESSAGE, tools]).to_string())
}
