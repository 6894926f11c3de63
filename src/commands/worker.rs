use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::Context as _;
use cluster::WorkerOptions;
use sandbox::Jail;

use crate::{interrupt, output, playing::NatsOptions};

/// Play games for any `compete --nats` or `bench --nats` on a NATS server
///
/// It needs no home and no engines: it fetches those, and keeps them in $CHESSBENCH_CACHE or
/// ~/.cache/chessbench. The first Ctrl-C finishes the rounds in hand. After a second, or a kill, they
/// go to another worker.
#[derive(clap::Args)]
#[command(
    mut_arg("nats", |url| url.required(true).env("NATS_URL").hide_env_values(true)),
    after_help = "Examples:
  chessbench worker --nats nats://10.0.0.5:4222
  chessbench worker --nats tls://nats.example.org --nats-creds worker.creds --jobs 8"
)]
pub struct Args {
    /// How many games to play at once [default: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Its name in the progress display and in each game's record [default: HOST-PROCESS]
    #[arg(long)]
    name: Option<String>,
    /// Let engines that were added with --read have their files, if those lie in here; repeatable
    #[arg(long, value_name = "DIR")]
    allow_read: Vec<PathBuf>,
    #[command(flatten)]
    server: NatsOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut options =
        WorkerOptions::new(args.server.server()?.context("name the server with --nats")?)?;
    options.jobs = args.jobs.map_or(options.jobs, NonZeroUsize::get);
    options.name = args.name.unwrap_or(options.name);
    for folder in args.allow_read {
        let found = folder.canonicalize();
        options.readable.push(found.with_context(|| format!("cannot allow {}", folder.display()))?);
    }
    Ok(cluster::work(&options, &Jail::new()?, &|text| output::note(text), &interrupt::flag())?)
}
