//! The two things that wasmtime cannot check for us: a compiled file, and a shared memory.

use std::cell::UnsafeCell;
use std::path::Path;

use wasmtime::{Engine, Module, SharedMemory, Trap};

pub fn load(engine: &Engine, compiled: &Path) -> wasmtime::Result<Module> {
    // SAFETY: the file is wasmtime's own output, and is replaced whole or not at all. One that was
    // forged would run in the jail, as any native engine does.
    unsafe { Module::deserialize_file(engine, compiled) }
}

/// A module's memory. An address outside it is the module's trap.
#[derive(Clone)]
pub struct Memory(pub SharedMemory);

impl Memory {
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
