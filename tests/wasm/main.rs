//! Engines as WebAssembly: built with the real toolchain, and played on wasmtime.

#[path = "../common/arena.rs"]
mod arena;
mod builds;
#[path = "../common/mod.rs"]
mod common;
mod repeats;
mod runtime;
mod verdicts;
#[path = "../zoo/mod.rs"]
mod zoo;

use std::{fs, sync::LazyLock};

use arena::Arena;
use records::{Engine, EngineRecord, Program, Role};

const ZOO: &str = include_str!("../zoo/zoo.cpp");

/// A home without anchors, whose commands find the toolchain.
fn arena() -> Arena {
    static INSTALLED: LazyLock<serde_json::Value> = LazyLock::new(common::install_wasm_toolchain);
    LazyLock::force(&INSTALLED);
    Arena::new()
}

/// Writes a folder of sources, with a Makefile such as models write for g++.
fn write_sources(arena: &Arena, folder: &str, source: &str) {
    let makefile = "engine: main.cpp\n\tg++ -std=c++20 -O2 -march=native -flto -pthread -static \
        -o engine main.cpp -lpthread -Wl,--no-as-needed\n\tstrip engine";
    for (name, text) in [("Makefile", makefile), ("main.cpp", source), ("zoo.cpp", ZOO)] {
        arena.bench.write(&format!("{folder}/{name}"), text);
    }
}

/// The module that `engine add` builds from `source`, which must pass the admission check.
fn build(source: &str) -> Vec<u8> {
    let arena = arena();
    write_sources(&arena, "sources", source);
    common::assert_says(&arena.ok("engine add it sources --backend wasm"), "check: passed");
    let digest = arena.store().engine("it").unwrap().engine.program.digest().unwrap();
    fs::read(arena.store().frozen(digest).unwrap()).unwrap()
}

/// Registers a module without the admission check.
fn enrol(arena: &Arena, name: &str, module: &[u8], file_name: &str) {
    let program = Program::Wasm(arena.store().freeze(module).unwrap());
    let record = EngineRecord::new(Engine::new(name, program, file_name), Role::Added);
    arena.store().add_engine(&record).unwrap();
}

static ZOO_MODULE: LazyLock<Vec<u8>> = LazyLock::new(|| build(ZOO));
static THREADED: LazyLock<Vec<u8>> = LazyLock::new(|| build(include_str!("threaded.cpp")));
