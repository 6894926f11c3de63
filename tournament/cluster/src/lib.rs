//! Playing on many machines, through NATS JetStream.
//!
//! [`Nats`] is a `play::Remote`: give it to a tournament, and that tournament's games go to whichever
//! machines run [`work`].
//!
//! | On the server | Holds |
//! | --- | --- |
//! | The work queue `CHESSBENCH_ORDERS` | An order for each round, on `chessbench.orders.HOME.ORDER`. All workers share it |
//! | The work queue `CHESSBENCH_REPORTS` | What became of each, on `chessbench.reports.HOME.ORDER` |
//! | The object store `chessbench` | Engines by their hash, and reports too large for a message |
//! | The plain subject `chessbench.workers` | Each worker's heartbeat |
//!
//! Only the coordinator's database counts. An order is named by the hash of its games and has a
//! subject to itself, so the coordinator can put it on the queue again whenever it is in doubt, and
//! a report that matches no open order is dropped.

mod audit;
mod connection;
mod coordinator;
mod mailbox;
mod messages;
mod platform;
mod worker;
mod worker_core;
mod worker_link;

pub use connection::Nats;
pub use worker::work;
pub use worker_link::WorkerOptions;
