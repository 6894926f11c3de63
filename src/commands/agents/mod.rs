//! `chessbench agents`.

mod play;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use agents::{Archive, Results};
use anyhow::Context as _;
use serde_json::json;

use crate::{context::Context, output};

/// Have teams of models, with memory, research and scripting, play chess
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench agents play anthropic/claude-opus-4-7 --team scripting --memory insightful --max-cost 50
  chessbench agents list
  chessbench agents show SERIES --pgn")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Play(Box<play::Args>),
    /// Set the series side by side
    List,
    /// Show one series. Its JSON also has every request, reflection, script and page
    Show {
        /// The series
        series: String,
        /// Print its games as PGN
        #[arg(long, conflicts_with = "json")]
        pgn: bool,
    },
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Play(args) => play::run(context, *args),
        Command::List => list(context),
        Command::Show { series, pgn } => show(context, &series, pgn),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn list(context: &Context) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    let archive = Archive::open_to_read(&store)?;
    let all = archive.all_series()?.into_iter().map(|series| Results::of(&store, &archive, series));
    Ok(match all.collect::<Result<Vec<_>, _>>()? {
        all if context.json => output::json(&all),
        all if all.is_empty() => {
            output::say("There is no series yet. `chessbench agents play MODEL` plays one.")
        }
        all => output::say(report::series_sheet(&all).table()),
    }?)
}

fn show(context: &Context, name: &str, pgn: bool) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    let archive = Archive::open_to_read(&store)?;
    let results = Results::of(&store, &archive, archive.series(name)?)?;
    if pgn {
        for game in &results.games {
            let record = game.record(&store, &results.series)?.with_context(|| {
                format!("the record of game {} was lost with the home's database", game.number)
            })?;
            io::stdout().write_all(referee::pgn(&record, &game.id.to_string())?.as_bytes())?;
        }
        return Ok(());
    } else if !context.json {
        return Ok(output::say(describe(&results))?);
    }
    let (mut json, series) = (serde_json::to_value(&results)?, &results.series);
    let pages = archive
        .pages(series)?
        .into_iter()
        .map(|(address, text)| json!({"address": address, "text": text}));
    (json["requests"], json["scripts"]) =
        (json!(archive.requests(series)?), json!(archive.scripts(series)?));
    json["pages"] = pages.collect();
    Ok(output::json(&json)?)
}

fn describe(results: &Results) -> String {
    let games = if results.games.is_empty() {
        "No game is finished. Repeating its `agents play` command carries on.".to_owned()
    } else {
        report::series_games(results).table()
    };
    format!("{}\n{}\n\n{games}", results.series.name, output::facts(&report::series_facts(results)))
}
