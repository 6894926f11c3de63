//! `chessbench generate`.

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Context, _: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
