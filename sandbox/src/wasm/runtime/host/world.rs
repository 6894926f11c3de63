//! All that a module can learn of the outside: a clock, random numbers and its input.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wasmtime::StoreLimits;

use super::memory::Memory;
use crate::wasm::{Event, Module};

/// 2026 began this many seconds after 1970 did. The seed picks a moment of the year that followed.
const FIRST_DATE: u64 = 1_767_225_600;
const YEAR_NANOSECONDS: u64 = 365 * 86_400 * 1_000_000_000;

/// A point or a span of virtual time.
pub type Fuel = u64;

pub struct World {
    /// All the fuel that was burnt or charged, and all the idle time that was skipped.
    pub now: Fuel,
    /// When the running thread must make way for the next.
    pub turn_ends: Fuel,
    pub fuel_per_ms: u64,
    /// The date at which the module started, in nanoseconds.
    pub date: u64,
    pub random: ChaCha8Rng,
    pub arguments: Vec<String>,
    pub input: VecDeque<u8>,
    /// Whether the standard input, output and error are open.
    pub open: [bool; 3],
    /// What the running thread leaves behind when it makes way.
    pub event: Option<Event>,
    pub wait: Option<Wait>,
    /// The threads that were asked for and have yet to start: the argument and the stack of each.
    pub unborn: Vec<(u32, u32)>,
    pub threads: usize,
}

/// What a host call is given.
pub struct State {
    pub world: Arc<Mutex<World>>,
    pub memory: Memory,
    /// The fuel that the store had when the clock was last brought up to date.
    pub tank: Fuel,
    pub limits: StoreLimits,
}

impl State {
    pub fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }
}

pub fn lock(world: &Mutex<World>) -> MutexGuard<'_, World> {
    world.lock().expect("a panic ends the host")
}

/// What a thread waits for. Whichever comes first ends the wait.
#[derive(Clone, Copy, Default)]
pub struct Wait {
    /// An address, and the value that it must leave.
    pub word: Option<(u32, u32)>,
    pub input: bool,
    pub deadline: Option<Fuel>,
}

impl World {
    pub fn new(module: &Module) -> World {
        let mut random = ChaCha8Rng::seed_from_u64(module.rules.seed);
        World {
            now: 0,
            turn_ends: 0,
            fuel_per_ms: module.rules.fuel_per_ms,
            date: FIRST_DATE * 1_000_000_000 + random.next_u64() % YEAR_NANOSECONDS,
            random,
            arguments: module.arguments.clone(),
            input: VecDeque::new(),
            open: [true; 3],
            event: None,
            wait: None,
            unborn: Vec::new(),
            threads: 1,
        }
    }

    pub fn elapsed(&self) -> Duration {
        let nanoseconds = u128::from(self.now) * 1_000_000 / u128::from(self.fuel_per_ms);
        Duration::from_nanos(nanoseconds as u64)
    }

    /// The least fuel that lasts this long.
    pub fn fuel(&self, time: Duration) -> Fuel {
        let fuel = time.as_nanos().saturating_mul(self.fuel_per_ms.into()).div_ceil(1_000_000);
        fuel.try_into().unwrap_or(Fuel::MAX)
    }

    /// When a timer of this many nanoseconds goes off. It is a little late, as Linux's are: libc++
    /// rounds a deadline down, and would take a punctual timer for a spurious wake-up.
    pub fn after(&self, nanoseconds: u64) -> Fuel {
        let slack = Duration::from_micros(if nanoseconds > 1 { 50 } else { 0 });
        self.now.saturating_add(self.fuel(Duration::from_nanos(nanoseconds) + slack))
    }

    pub fn is_over(&self, wait: Wait, memory: &Memory) -> bool {
        wait.word.is_some_and(|(address, value)| memory.word(address) != Ok(value))
            || wait.input && !self.input.is_empty()
            || wait.deadline.is_some_and(|deadline| deadline <= self.now)
    }
}
