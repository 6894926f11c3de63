//! The calls that a module may make: our three for threads, and as much of WASI as an engine needs.
//!
//! There are no files and no environment. Every call costs fuel, about what it would cost in time.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::task::Poll;

use rand_chacha::rand_core::Rng;
use wasmtime::{Engine, ExternType, Linker, Module, Result, Trap, Val, ValType};

use super::world::{Fuel, State, Wait};
use crate::Exit;
use crate::wasm::wire::{Event, MAX_WRITE_BYTES};

const CALL: Fuel = 300;
const SWITCH: Fuel = 10_000;
const BYTE: Fuel = 100;
const SPAWN: Fuel = 500_000;

const MAX_THREADS: usize = 64;
const MAX_LIST: u32 = 1024;

// WASI's error numbers.
const OK: u32 = 0;
const BAD_FILE: u32 = 8;
const INVALID: u32 = 28;
const NO_SEEKING: u32 = 70;

/// The module has asked to end.
#[derive(Debug, thiserror::Error)]
pub enum Ended {
    Exit(u32),
    Signal(u32),
    BadImport(String),
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self {
            Ended::Exit(code) => (code & 0xff) << 8,
            Ended::Signal(signal) => signal & 0x3f,
            Ended::BadImport(name) => {
                return write!(f, "a call to `{name:.100}`, which is not there");
            }
        };
        Exit { status: ExitStatus::from_raw(status as i32), peak_memory_bytes: 0 }.fmt(f)
    }
}

/// Defines each function that `module` imports.
pub fn linker(engine: &Engine, module: &Module) -> Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    linker.allow_shadowing(true);
    for import in module.imports() {
        let ExternType::Func(signature) = import.ty() else { continue };
        let returns = signature.results().map(|result| matches!(result, ValType::I32));
        let is_callable = matches!(returns.collect::<Vec<_>>()[..], [] | [true]);
        let name: &'static str = import.name().to_owned().leak();
        linker.func_new_async(
            import.module(),
            name,
            signature,
            move |caller, values, results| {
                Box::new(async move {
                    if !is_callable {
                        return Err(Ended::BadImport(name.to_owned()).into());
                    }
                    let number = |at| values.get(at).map_or(0, unsigned);
                    let answer = answer(caller.data(), name, std::array::from_fn(number)).await?;
                    results.fill(Val::I32(answer as i32));
                    Ok(())
                })
            },
        )?;
    }
    Ok(linker)
}

fn unsigned(value: &Val) -> u64 {
    match *value {
        Val::I32(number) => (number as u32).into(),
        Val::I64(number) => number as u64,
        _ => 0,
    }
}

async fn answer(state: &State, name: &str, arguments: [u64; 4]) -> Result<u32> {
    let [a, b, c, d] = arguments.map(|argument| argument as u32);
    let turn_is_over = {
        let mut world = state.world();
        world.now += CALL;
        world.now >= world.turn_ends
    };
    if turn_is_over {
        make_way().await;
    }
    Ok(match name {
        "clock_time_get" => put(state, c, &clock(state, a).to_le_bytes())?,
        "clock_res_get" => put(state, b, &1u64.to_le_bytes())?,
        "fd_write" => write(state, a, b, c, d).await?,
        "fd_read" => read(state, a, b, c, d).await?,
        "poll_oneoff" => poll(state, a, b, c, d).await?,
        "sched_yield" => sleep(state, None).await,
        "wait" => wait(state, a, b, arguments[2] as i64).await?,
        "spawn" => spawn(state, a, b),
        "random_get" => random(state, a, b)?,
        "args_sizes_get" | "args_get" => program_arguments(state, name == "args_get", a, b)?,
        "environ_sizes_get" => put(state, a, &[0; 4]).and(put(state, b, &[0; 4]))?,
        "environ_get" => OK,
        "fd_fdstat_get" if is_open(state, a) => {
            // A file of no known type, so not a terminal, that may be read and written.
            put(state, b, &[0u64, 1 << 1 | 1 << 6, 0].map(u64::to_le_bytes).concat())?
        }
        "fd_seek" | "fd_tell" if is_open(state, a) => NO_SEEKING,
        "fd_close" if is_open(state, a) => {
            {
                let mut world = state.world();
                world.open[a as usize] = false;
                world.event = [Event::ClosedInput, Event::ClosedOutput].get(a as usize).cloned();
            }
            sleep(state, None).await
        }
        "proc_exit" => return Err(Ended::Exit(a).into()),
        "die" => return Err(Ended::Signal(a).into()),
        // Every other call of WASI's is about a file or a socket.
        _ => BAD_FILE,
    })
}

/// Returns to the scheduler, once.
async fn make_way() {
    let mut has_waited = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

/// Makes way, and has no further turn until `wait` is over.
async fn sleep(state: &State, wait: Option<Wait>) -> u32 {
    {
        let mut world = state.world();
        world.now += SWITCH;
        world.wait = wait;
    }
    make_way().await;
    OK
}

fn put(state: &State, address: u32, bytes: &[u8]) -> Result<u32, Trap> {
    state.memory.write(address, bytes).map(|()| OK)
}

fn is_open(state: &State, file: u32) -> bool {
    state.world().open.get(file as usize) == Some(&true)
}

/// The real-time and monotonic clocks begin at the date, and those of CPU time at zero.
fn clock(state: &State, id: u32) -> u64 {
    let world = state.world();
    world.elapsed().as_nanos() as u64 + if id < 2 { world.date } else { 0 }
}

/// The address and the length of each buffer in a list.
fn buffers(state: &State, list: u32, count: u32) -> Result<Vec<(u32, usize)>, Trap> {
    let count = count.min(MAX_LIST);
    state.world().now += Fuel::from(count) * BYTE;
    let word = |index: u32| state.memory.word(list.wrapping_add(4 * index));
    (0..count).map(|at| Ok((word(2 * at)?, word(2 * at + 1)? as usize))).collect()
}

async fn write(state: &State, file: u32, list: u32, count: u32, done: u32) -> Result<u32> {
    if file == 0 || !is_open(state, file) {
        return Ok(BAD_FILE);
    }
    let mut bytes = Vec::new();
    for (address, length) in buffers(state, list, count)? {
        bytes.extend(state.memory.read(address, length.min(MAX_WRITE_BYTES - bytes.len()))?);
    }
    put(state, done, &(bytes.len() as u32).to_le_bytes())?;
    {
        let mut world = state.world();
        world.now += bytes.len() as Fuel * BYTE;
        world.event = Some(if file == 1 { Event::Stdout(bytes) } else { Event::Stderr(bytes) });
    }
    Ok(sleep(state, None).await)
}

async fn read(state: &State, file: u32, list: u32, count: u32, done: u32) -> Result<u32> {
    if file != 0 || !is_open(state, file) {
        return Ok(BAD_FILE);
    }
    while state.world().input.is_empty() {
        sleep(state, Some(Wait { input: true, ..Wait::default() })).await;
    }
    let mut total = 0;
    for (address, length) in buffers(state, list, count)? {
        let mut world = state.world();
        let length = length.min(world.input.len());
        state.memory.write(address, &world.input.drain(..length).collect::<Vec<_>>())?;
        total += length as u32;
    }
    Ok(put(state, done, &total.to_le_bytes())?)
}

/// Serves `sleep`, `poll` and `select`. A subscription takes 48 bytes and an event 32.
async fn poll(state: &State, list: u32, events: u32, count: u32, done: u32) -> Result<u32> {
    const CLOCK: u8 = 0;
    const READABLE: u8 = 1;
    if !(1..=MAX_LIST).contains(&count) {
        return Ok(INVALID);
    }
    state.world().now += Fuel::from(count) * CALL;
    let mut waits = Vec::new();
    for subscription in state.memory.read(list, 48 * count as usize)?.chunks(48) {
        let number = |at: usize| u64::from_le_bytes(std::array::from_fn(|i| subscription[at + i]));
        let (kind, subject, is_absolute) =
            (subscription[8], number(16) as u32, number(40) & 1 == 1);
        let wait = match kind {
            CLOCK => {
                let start = if is_absolute { clock(state, subject) } else { 0 };
                let deadline = state.world().after(number(24).saturating_sub(start));
                Wait { deadline: Some(deadline), ..Wait::default() }
            }
            READABLE => Wait { input: true, ..Wait::default() },
            _ => Wait { deadline: Some(0), ..Wait::default() },
        };
        waits.push((number(0), kind, wait));
    }
    let any = Wait {
        word: None,
        input: waits.iter().any(|(.., wait)| wait.input),
        deadline: waits.iter().filter_map(|(.., wait)| wait.deadline).min(),
    };
    if !state.world().is_over(any, &state.memory) {
        sleep(state, Some(any)).await;
    }
    let world = state.world();
    waits.retain(|&(.., wait)| world.is_over(wait, &state.memory));
    let event = |&(tag, kind, _): &(u64, u8, Wait)| {
        [tag, u64::from(kind) << 16, world.input.len() as u64, 0].map(u64::to_le_bytes).concat()
    };
    put(state, events, &waits.iter().flat_map(event).collect::<Vec<_>>())?;
    Ok(put(state, done, &(waits.len() as u32).to_le_bytes())?)
}

async fn wait(state: &State, address: u32, value: u32, nanoseconds: i64) -> Result<u32> {
    if state.memory.word(address)? == value {
        let deadline = u64::try_from(nanoseconds).ok().map(|time| state.world().after(time));
        sleep(state, Some(Wait { word: Some((address, value)), input: false, deadline })).await;
    }
    Ok((state.memory.word(address)? == value).into())
}

fn spawn(state: &State, argument: u32, stack: u32) -> u32 {
    let mut world = state.world();
    if world.threads >= MAX_THREADS {
        return 1;
    }
    world.threads += 1;
    world.now += SPAWN;
    world.unborn.push((argument, stack));
    OK
}

fn random(state: &State, address: u32, length: u32) -> Result<u32, Trap> {
    if length as usize > MAX_WRITE_BYTES {
        return Ok(INVALID);
    }
    let (mut world, mut bytes) = (state.world(), vec![0; length as usize]);
    world.random.fill_bytes(&mut bytes);
    world.now += Fuel::from(length) * BYTE;
    put(state, address, &bytes)
}

/// Gives the arguments' number and size, or else the arguments themselves.
fn program_arguments(state: &State, whole: bool, first: u32, second: u32) -> Result<u32, Trap> {
    let (mut pointers, mut text) = (Vec::new(), Vec::new());
    for argument in &state.world().arguments {
        pointers.extend(second.wrapping_add(text.len() as u32).to_le_bytes());
        text.extend(argument.bytes().chain([0]));
    }
    if !whole {
        let size = |length: usize| (length as u32).to_le_bytes().to_vec();
        (pointers, text) = (size(pointers.len() / 4), size(text.len()));
    }
    put(state, first, &pointers).and(put(state, second, &text))
}
