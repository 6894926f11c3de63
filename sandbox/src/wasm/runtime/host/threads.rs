//! Taking a module's threads in turn, and keeping its clock.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use wasmtime::{
    CallHook, Engine, Linker, MemoryType, Store, StoreLimitsBuilder, Trap, Val, WasmBacktrace,
};

use super::calls::{self, Ended};
use super::memory::{self, Memory, PAGE_BYTES};
use super::world::{Fuel, State, Wait, World, lock};
use crate::wasm::Module;
use crate::wasm::runtime::compile;
use crate::wasm::wire::{Death, Event, Reply, Request};

/// What each store starts with, which lasts for years.
const FULL_TANK: Fuel = 1 << 62;

struct Thread {
    work: Pin<Box<dyn Future<Output = wasmtime::Result<()>>>>,
    wait: Option<Wait>,
}

pub struct Threads {
    engine: Engine,
    module: wasmtime::Module,
    linker: Linker<State>,
    memory: Memory,
    world: Arc<Mutex<World>>,
    slice: Fuel,
    /// The next to be given a turn comes first.
    queue: VecDeque<Thread>,
    death: Option<Death>,
}

impl Threads {
    pub fn start(order: &Module) -> wasmtime::Result<Threads> {
        let engine = compile::engine()?;
        let module = memory::load(&engine, &order.compiled)?;
        let wanted = module.imports().find_map(|import| import.ty().memory().cloned());
        let least = wanted.as_ref().map_or(0, MemoryType::minimum);
        let most = wanted.and_then(|wanted| wanted.maximum()).unwrap_or(0);
        let most = most.min(order.memory_bytes / PAGE_BYTES);
        let mut threads = Threads {
            linker: calls::linker(&engine, &module)?,
            memory: Memory::new(&engine, least.min(most), most)?,
            world: Arc::new(Mutex::new(World::new(order))),
            slice: order.rules.slice,
            queue: VecDeque::new(),
            death: (least > most).then(|| Death {
                how: "static data that does not fit".to_owned(),
                memory_bytes: least * PAGE_BYTES,
            }),
            engine,
            module,
        };
        threads.add(None)?;
        Ok(threads)
    }

    /// Adds the main thread, or another with its argument and the top of its stack.
    fn add(&mut self, start: Option<(u32, u32)>) -> wasmtime::Result<()> {
        // The shared memory does not count here. These keep a module from bringing more of its own.
        let limits = StoreLimitsBuilder::new().memory_size(16 << 20).table_elements(1 << 18);
        let (world, memory) = (Arc::clone(&self.world), self.memory.clone());
        let state = State { world, memory, tank: FULL_TANK, limits: limits.tables(1).build() };
        let mut store = Store::new(&self.engine, state);
        store.limiter(|state| &mut state.limits);
        store.set_fuel(FULL_TANK)?;
        store.fuel_async_yield_interval(Some(self.slice))?;
        // The hook runs before each call to us, and before the store makes way at a slice's end.
        store.call_hook(|mut store, moment| {
            if let CallHook::CallingHost | CallHook::ReturningFromWasm = moment {
                let left = store.get_fuel()?;
                let burnt = std::mem::replace(&mut store.data_mut().tank, left) - left;
                store.data().world().now += burnt;
            }
            Ok(())
        });
        let (module, mut linker) = (self.module.clone(), self.linker.clone());
        linker.define(&store, "env", "memory", self.memory.0.clone())?;
        let work = async move {
            let instance = linker.instantiate_async(&mut store, &module).await?;
            let Some((argument, stack)) = start else {
                let main = instance.get_typed_func::<(), ()>(&mut store, "_start")?;
                main.call_async(&mut store, ()).await?;
                return Err(Ended::Exit(0).into());
            };
            let pointer = instance.get_global(&mut store, "__stack_pointer");
            pointer.ok_or(Trap::StackOverflow)?.set(&mut store, Val::I32(stack as i32))?;
            let main = instance.get_typed_func::<u32, ()>(&mut store, "thread_main")?;
            main.call_async(&mut store, argument).await
        };
        self.queue.push_back(Thread { work: Box::pin(work), wait: None });
        Ok(())
    }

    pub fn run(&mut self, request: Request) -> wasmtime::Result<Reply> {
        let (asked, until) = {
            let mut world = lock(&self.world);
            world.input.extend(request.input);
            (world.elapsed(), world.fuel(request.until))
        };
        loop {
            // How deep a stack goes before it overflows depends on the processor, so a death is
            // dated by the last moment that does not.
            if let Some(death) = &self.death {
                return Ok((asked, Event::Died(death.clone())));
            }
            let mut world = lock(&self.world);
            if let Some(event) = world.event.take() {
                return Ok((world.elapsed(), event));
            }
            let is_ready =
                |thread: &Thread| thread.wait.is_none_or(|wait| world.is_over(wait, &self.memory));
            match self.queue.iter().position(is_ready) {
                _ if world.now >= until => return Ok((world.elapsed(), Event::Paused)),
                None if request.until_idle => return Ok((world.elapsed(), Event::Paused)),
                None => {
                    let deadlines = self.queue.iter().filter_map(|thread| thread.wait?.deadline);
                    world.now = deadlines.fold(until, Fuel::min);
                }
                Some(ready) => {
                    world.turn_ends = world.now + self.slice;
                    drop(world);
                    self.queue.rotate_left(ready);
                    self.give_turn()?;
                }
            }
        }
    }

    fn give_turn(&mut self) -> wasmtime::Result<()> {
        let mut thread = self.queue.pop_front().expect("a thread is ready");
        let outcome = thread.work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let unborn = std::mem::take(&mut lock(&self.world).unborn);
        unborn.into_iter().try_for_each(|start| self.add(Some(start)))?;
        match outcome {
            Poll::Pending => {
                thread.wait = lock(&self.world).wait.take();
                self.queue.push_back(thread);
            }
            Poll::Ready(Ok(())) => lock(&self.world).threads -= 1,
            Poll::Ready(Err(error)) => {
                let memory_bytes = self.memory.0.data_size() as u64;
                self.death = Some(Death { how: cause_of_death(error)?, memory_bytes });
            }
        }
        Ok(())
    }
}

/// What the module did to end itself. Any other error is ours, or the machine's.
fn cause_of_death(error: wasmtime::Error) -> wasmtime::Result<String> {
    if let Some(ended) = error.downcast_ref::<Ended>() {
        return Ok(ended.to_string());
    }
    if error.is::<wasmtime::ThrownException>() {
        return Ok("an exception that nothing caught".to_owned());
    }
    let Some(trap) = error.downcast_ref::<Trap>() else { return Err(error) };
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames);
    let place = frames.and_then(|frames| frames.first()?.func_name());
    Ok(match place.filter(|_| *trap != Trap::StackOverflow) {
        Some(function) => format!("{trap}, in {function:.100}"),
        None => trap.to_string(),
    })
}
