//! The engine as a program of its own, for use with any UCI referee.

use std::io;

fn main() -> io::Result<()> {
    chessbench_reference_engine::run(io::stdin().lock(), io::stdout().lock())
}
