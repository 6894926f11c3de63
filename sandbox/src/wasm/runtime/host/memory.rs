//! The two things that wasmtime cannot check for us: a compiled file, and a shared memory.

use std::cell::UnsafeCell;
use std::path::Path;

use rustix::mm::{Advice, madvise};
use wasmtime::{Engine, MemoryType, Module, SharedMemory, Trap};

pub const PAGE_BYTES: u64 = 64 << 10;

pub fn load(engine: &Engine, compiled: &Path) -> wasmtime::Result<Module> {
    // SAFETY: the file is wasmtime's own output, and is replaced whole or not at all. One that was
    // forged would run in the jail, as any native engine does.
    unsafe { Module::deserialize_file(engine, compiled) }
}

/// A module's memory. An address outside it is the module's trap.
#[derive(Clone)]
pub struct Memory(pub SharedMemory);

impl Memory {
    /// A memory of `least` pages, which may grow to `most`.
    pub fn new(engine: &Engine, least: u64, most: u64) -> wasmtime::Result<Memory> {
        let memory = SharedMemory::new(engine, MemoryType::shared(least as u32, most as u32))?;
        // A module cannot ask for huge pages, as a native engine does for its hash table. They save only
        // real time, so a kernel may refuse.
        let (start, length) = (memory.data().as_ptr(), (most * PAGE_BYTES) as usize);
        // SAFETY: wasmtime reserves all that a shared memory may grow to, and this advice changes no byte.
        let _ = unsafe { madvise(start.cast_mut().cast(), length, Advice::LinuxHugepage) };
        Ok(Memory(memory))
    }

    fn cells(&self, address: u32, length: usize) -> Result<&[UnsafeCell<u8>], Trap> {
        let rest = self.0.data().get(address as usize..);
        rest.and_then(|rest| rest.get(..length)).ok_or(Trap::MemoryOutOfBounds)
    }

    pub fn read(&self, address: u32, length: usize) -> Result<Vec<u8>, Trap> {
        // SAFETY: the process has one thread, so nothing writes meanwhile.
        Ok(self.cells(address, length)?.iter().map(|cell| unsafe { *cell.get() }).collect())
    }

    pub fn write(&self, address: u32, bytes: &[u8]) -> Result<(), Trap> {
        for (cell, &byte) in self.cells(address, bytes.len())?.iter().zip(bytes) {
            // SAFETY: the process has one thread, and no reference into the memory is kept.
            unsafe { *cell.get() = byte };
        }
        Ok(())
    }

    pub fn word(&self, address: u32) -> Result<u32, Trap> {
        let cells = self.cells(address, 4)?;
        // SAFETY: as in `read`.
        Ok(u32::from_le_bytes(std::array::from_fn(|at| unsafe { *cells[at].get() })))
    }
}
