//! wasmtime's settings, and compiling a module with them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;

use wasmtime::wasmparser::{Operator, Parser, Payload};
use wasmtime::{Collector, Config, Engine};

use crate::error::{Result, Step};

/// The machine stack of each thread. A frame there is smaller than in the module's own 8 MiB stack.
const STACK_BYTES: usize = 8 << 20;
/// The heap in which wasmtime keeps a thread's exceptions while they are in flight.
const EXCEPTION_HEAP_BYTES: u64 = 16 << 20;

pub fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.consume_fuel(true).wasm_exceptions(true).wasm_threads(true).shared_memory(true);
    // These two would let the processor show through.
    config.cranelift_nan_canonicalization(true).wasm_relaxed_simd(false);
    config.wasm_multi_memory(false).wasm_memory64(false).wasm_gc(false);
    config.max_wasm_stack(STACK_BYTES).async_stack_size(STACK_BYTES + (2 << 20));
    config.collector(Collector::DeferredReferenceCounting);
    config.gc_heap_reservation(EXCEPTION_HEAP_BYTES).gc_heap_may_move(false);
    config.memory_init_cow(false).native_unwind_info(false).generate_address_map(false);
    Engine::new(&config)
}

/// What sets this machine's compiled modules apart: wasmtime, its settings and the processor.
pub fn compiled_tag() -> Result<String> {
    let (engine, mut hasher) = (engine().step("set up wasmtime")?, DefaultHasher::new());
    (crate::wasm::HOST_EDITION, engine.precompile_compatibility_hash()).hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

/// Whether `bytes` are a whole program, and not an object file.
pub fn is_linked_module(bytes: &[u8]) -> bool {
    Parser::new(0).parse_all(bytes).all(|payload| match payload {
        Ok(Payload::CustomSection(section)) => section.name() != "linking",
        other => other.is_ok(),
    })
}

/// The jailed half of a compilation.
pub fn to_stdout(module: &Path) -> wasmtime::Result<()> {
    let mut bytes = fs::read(module)?;
    make_waits_trap(&mut bytes)?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&engine()?.precompile_module(&bytes)?)?;
    Ok(stdout.flush()?)
}

/// The instruction that waits would stop the host itself, with the virtual clock standing still. The
/// linker writes one that is never reached, so a module cannot simply be refused for having it.
fn make_waits_trap(bytes: &mut [u8]) -> wasmtime::Result<()> {
    const UNREACHABLE: u8 = 0;
    let mut waits = Vec::new();
    for payload in Parser::new(0).parse_all(bytes) {
        let Payload::CodeSectionEntry(function) = payload? else { continue };
        let mut code = function.get_operators_reader()?;
        while !code.eof() {
            let (operator, start) = code.read_with_offset()?;
            if let Operator::MemoryAtomicWait32 { .. } | Operator::MemoryAtomicWait64 { .. } =
                operator
            {
                waits.push(start..code.original_position());
            }
        }
    }
    waits.into_iter().for_each(|wait| bytes[wait].fill(UNREACHABLE));
    Ok(())
}
