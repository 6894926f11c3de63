//! Coordinators and workers, through a real nats-server.

mod access;
#[path = "../common/arena.rs"]
mod arena;
#[path = "../common/mod.rs"]
mod common;
mod fairness;
mod kills;
#[path = "../common/nats.rs"]
mod nats;
mod reports;
#[path = "../zoo/mod.rs"]
mod zoo;

use arena::{Arena, Running};

/// Games of actors, which draw by repetition at ply 8.
const SHORT: &str = "--no-openings --time-control movetime:1000";

/// A worker on a machine of its own, which has no home.
struct Worker {
    running: Running,
    _machine: Arena,
}

impl Worker {
    fn start(url: &str, name: &str) -> Worker {
        Worker::with(url, name, &[])
    }

    fn with(url: &str, name: &str, variables: &[(&str, &str)]) -> Worker {
        let machine = Arena::new();
        let mut command = machine.command(&format!("worker --nats {url} --name {name} --jobs 1"));
        command.arg("--allow-read").arg(std::env::temp_dir()).envs(variables.iter().copied());
        command.env("CHESSBENCH_CACHE", "cache").env("CHESSBENCH_HOME", "/nonexistent/home");
        Worker { running: machine.spawn(command), _machine: machine }
    }
}

fn actors(names: &[&str], manner: &str) -> Arena {
    let arena = Arena::new();
    names.iter().for_each(|name| arena.actor(name, manner));
    arena
}

fn stored(arena: &Arena) -> u64 {
    arena.store().count_games(&store::Filter::default()).unwrap()
}
