//! `chessbench agents`.

use std::{io, io::Write};

use agents::{Caps, Details, Error, Memory, Results, Team};
use agents::{OpponentOptions, SeriesOptions, TeamOptions, ToolOptions};
use anyhow::anyhow;
use clap::value_parser;
use report::agents::{describe, list};

use crate::context::{Context, Usage};
use crate::flags::{named, playable};
use crate::{
    interrupt,
    model::{self, ModelFlags},
    output,
};

/// Have teams of models, with memory, research and scripting, play chess
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench agents play anthropic/claude-opus-4-7 --team scripting --max-cost 50
  chessbench agents list
  chessbench agents show SERIES --pgn")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Play(Box<Play>),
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

/// Play a series: by default five games as White, against Stockfish at its lowest UCI_Elo
///
/// Repeating the command carries on at the move where it stopped, and a higher --games plays more.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench agents play openai/gpt-5.5 --max-cost 10
  chessbench agents play my-model --team full --contact me@example.org --helper-model small
  chessbench agents play my-model --team scripting --allow-engine
  chessbench agents play my-model --opponent megalodon --alternate --games 20
  chessbench agents play my-model --team mega --opponent-team full --contact me@example.org")]
struct Play {
    /// provider/model, or a short name from chessbench.toml
    model: String,
    /// Which agents play together
    #[arg(long, default_value = "solo", value_parser = named::<Team>(), ignore_case = true)]
    team: Team,
    /// What they remember
    #[arg(long, default_value = "simple", value_parser = named::<Memory>(), ignore_case = true)]
    memory: Memory,
    /// Play until the series has this many games in all. Unlike in `compete`, these are not more games
    #[arg(long, visible_alias = "until-games", value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=10_000))]
    games: u32,
    /// The model that does research and reflects [default: MODEL]
    #[arg(long, value_name = "MODEL")]
    helper_model: Option<String>,
    /// The name of the series; a new one starts afresh [default: from the settings]
    #[arg(long, value_name = "NAME")]
    series: Option<String>,
    /// Take White and Black in turn
    #[arg(long)]
    alternate: bool,
    /// Let scripts start Stockfish. The series is then labelled so everywhere
    #[arg(long)]
    allow_engine: bool,
    /// The api.php of the MediaWiki that research uses [default: the English Wikipedia]
    #[arg(long, value_name = "URL")]
    wiki: Option<String>,
    /// Do research on the web, through this SearXNG instance
    #[arg(long, value_name = "URL", conflicts_with = "wiki")]
    searxng: Option<String>,
    /// Your email address or page, which is sent to the research server alone. Wikipedia requires it
    #[arg(long, value_name = "ADDRESS", env = "CHESSBENCH_CONTACT")]
    contact: Option<String>,
    /// Stockfish's depth in analysing each finished game
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = value_parser!(u32).range(1..=40))]
    analysis_depth: u32,
    #[command(flatten)]
    opponent: OpponentFlags,
    #[command(flatten)]
    caps: CapFlags,
    #[command(flatten)]
    flags: ModelFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Opponent")]
struct OpponentFlags {
    /// A registered engine, an anchor or a rung
    #[arg(long = "opponent", value_name = "ENGINE", conflicts_with = "opponent_team")]
    engine: Option<records::EngineName>,
    /// The engine's control. A team has no clock
    #[arg(long = "time-control", value_name = "CONTROL", default_value = "movetime:200", value_parser = playable)]
    control: records::TimeControl,
    /// Another team
    #[arg(long, value_name = "TEAM", value_parser = named::<Team>(), ignore_case = true)]
    opponent_team: Option<Team>,
    /// Its memory [default: as --memory]
    #[arg(long, value_name = "MEMORY", value_parser = named::<Memory>(), ignore_case = true, requires = "opponent_team")]
    opponent_memory: Option<Memory>,
    /// Its model [default: MODEL]
    #[arg(long, value_name = "MODEL", requires = "opponent_team")]
    opponent_model: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct CapFlags {
    /// The calls to models for one move, by all the agents together
    #[arg(long = "max-calls", value_name = "N", default_value_t = Caps::default().calls_per_move, value_parser = value_parser!(u32).range(1..=1000))]
    calls_per_move: u32,
    /// How far a request may be passed from agent to agent
    #[arg(long = "max-depth", value_name = "N", default_value_t = Caps::default().depth)]
    depth: u32,
    /// How often an illegal move is explained and tried again before it loses
    #[arg(long, value_name = "N", default_value_t = Caps::default().illegal_retries, value_parser = value_parser!(u32).range(..=100))]
    illegal_retries: u32,
    /// How long one run of a script may take
    #[arg(long, value_name = "S", default_value_t = Caps::default().script_seconds, value_parser = value_parser!(u32).range(1..=3600))]
    script_seconds: u32,
    /// Draw a game at this length
    #[arg(long = "max-plies", value_name = "N", default_value_t = Caps::default().plies, value_parser = value_parser!(u32).range(2..=2000))]
    plies: u32,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Play(args) => play(context, *args)?,
        Command::List => {
            let all = Results::all(&context.store_to_report()?)?;
            context.show(&all, list(&all))?;
        }
        Command::Show { series, pgn: false } => {
            let details = Details::read(&context.store_to_report()?, &series)?;
            context.show(&details, describe(&details.results))?;
        }
        Command::Show { series, pgn: true } => {
            let pgn = agents::pgn(&context.store_to_report()?, &series)?;
            io::stdout().write_all(pgn.as_bytes())?;
        }
    }
    Ok(())
}

fn play(context: &Context, args: Play) -> anyhow::Result<()> {
    let Play { series: name, team, memory, helper_model, allow_engine, wiki, searxng, .. } = args;
    let Play { alternate, games, analysis_depth, opponent, caps, .. } = args;
    let config = context.config()?;
    let model = models::ModelSpec::live(&args.model, &args.flags.options(), &config)
        .map_err(model::explain)?;
    let team = TeamOptions { team, memory, model, helper_model };
    let OpponentFlags { engine, control, opponent_memory: memory, opponent_model: model, .. } =
        opponent;
    let opponent = OpponentOptions { engine, control, team: opponent.opponent_team, memory, model };
    let CapFlags { calls_per_move, depth, illegal_retries, script_seconds, plies } = caps;
    let caps = Caps { calls_per_move, depth, illegal_retries, script_seconds, plies };
    let tools = ToolOptions { allow_engine, wiki, searxng, contact: args.contact };
    let options =
        SeriesOptions { name, team, opponent, tools, caps, alternate, games, analysis_depth };
    let (note, stop) = (|text: &str| output::note(text), interrupt::flag());
    let results = agents::play(options, &context.home, &config, &note, &stop).map_err(explain)?;
    context.show(&results, describe(&results))
}

/// Words an error in terms of flags, and marks it if it is wrong usage.
fn explain(error: Error) -> anyhow::Error {
    let usage = |text: &str| Usage(text.to_owned()).into();
    match error {
        Error::EngineWithoutScripts => {
            usage("--allow-engine is for a team that runs scripts: scripting, full or mega")
        }
        Error::TooFewCalls { least } => usage(&format!(
            "--max-calls must be at least {least}, to leave room for each try at a move"
        )),
        Error::SearchAddress => {
            usage("--wiki and --searxng take an address that begins with http:// or https://")
        }
        Error::NoContact | Error::BadContact => {
            usage(&format!("{error}; give your email address with --contact or CHESSBENCH_CONTACT"))
        }
        Error::WasmOpponent(_) => usage(&error.to_string()),
        Error::NameTaken(_) => anyhow!("{error}. Name a new one with --series"),
        Error::Search { .. } => anyhow!(
            "{error}; check --wiki, which ends in api.php, or --searxng, whose instance must allow JSON \
             and have engines that answer"
        ),
        Error::NoUciElo => anyhow!("{error}; name an --opponent"),
        Error::OverBudget(limit) => Error::Paused(super::puzzles::over_budget("", limit)).into(),
        Error::Model(error) => model::explain(error),
        other => other.into(),
    }
}
