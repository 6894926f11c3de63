use std::net::{IpAddr, Ipv4Addr, TcpListener};

use anyhow::Context as _;

use crate::{context::Context, output};

/// Show the home as a web site, live while games are played
///
/// The site is read-only, and has no passwords: whoever can reach it sees every source and
/// transcript.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench serve
  chessbench --home runs/demo serve --port 9000
  chessbench serve --host 0.0.0.0")]
pub struct Args {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// The port, or 0 for any that is free
    #[arg(long, default_value_t = 8000)]
    port: u16,
}

#[derive(serde::Serialize)]
struct Served {
    url: String,
}

pub fn run(context: &Context, Args { host, port }: Args) -> anyhow::Result<()> {
    context.store_to_report()?;
    let listener = TcpListener::bind((host, port))
        .with_context(|| format!("cannot listen on {host}, port {port}; --port chooses another"))?;
    let url = format!("http://{}/", listener.local_addr()?);
    match context.json {
        true => output::say(serde_json::to_string(&Served { url })?)?,
        false => output::say(format_args!("Open {url} in a browser. Ctrl-C stops the server."))?,
    }
    let on_error = |error: &site::Error| output::note(format_args!("error: {error}"));
    Ok(site::serve(listener, &context.home, on_error)?)
}
