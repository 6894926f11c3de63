//! `chessbench agents play`.

use agents::{Archive, Caps, Library, Lineup, Memory, Models, Opponent, Results, Sitting, Team};
use anyhow::bail;
use clap::value_parser;
use records::{Backend, Digest, TimeControl};
use sandbox::Jail;
use store::Store;

use crate::{
    config::Config,
    context::{Context, Usage},
    flags::{named, playable},
    generation::Request,
    interrupt,
    model::{self, ModelFlags},
    output, play,
};

const WIKIPEDIA: &str = "https://en.wikipedia.org/w/api.php";

/// Play a series: by default five games as White, against Stockfish at its lowest UCI_Elo
///
/// Repeating the command carries on at the move where it stopped, and a higher --games plays more.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench agents play openai/gpt-5.5 --max-cost 10
  chessbench agents play my-model --team full --memory insightful --helper-model my-small-model
  chessbench agents play my-model --team scripting --allow-engine
  chessbench agents play my-model --opponent megalodon --alternate --games 20
  chessbench agents play my-model --team mega --opponent-team full")]
pub struct Args {
    /// provider/model, or a short name from chessbench.toml
    model: String,
    /// Which agents play together
    #[arg(long, default_value = "solo", value_parser = named::<Team>(), ignore_case = true)]
    team: Team,
    /// What they remember
    #[arg(long, default_value = "simple", value_parser = named::<Memory>(), ignore_case = true)]
    memory: Memory,
    /// How many games the series is to have in all
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=10_000))]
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
    #[arg(long, value_name = "ENGINE", conflicts_with = "opponent_team")]
    opponent: Option<String>,
    /// The engine's control. A team has no clock
    #[arg(long = "time-control", value_name = "CONTROL", default_value = "movetime:200", value_parser = playable)]
    control: TimeControl,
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
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    max_calls: u32,
    /// How far a request may be passed from agent to agent
    #[arg(long, value_name = "N", default_value_t = 2)]
    max_depth: u32,
    /// How often an illegal move is explained and tried again before it loses
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(..=100))]
    illegal_retries: u32,
    /// How long one run of a script may take
    #[arg(long, value_name = "S", default_value_t = 30, value_parser = value_parser!(u32).range(1..=3600))]
    script_seconds: u32,
    /// Draw a game at this length
    #[arg(long, value_name = "N", default_value_t = brief::LIMITS.max_plies, value_parser = value_parser!(u32).range(2..=2000))]
    max_plies: u32,
}

impl Args {
    fn library(&self) -> anyhow::Result<Option<Library>> {
        let address = self.searxng.as_deref().or(self.wiki.as_deref()).unwrap_or(WIKIPEDIA).parse();
        let address = address.or(Err(Usage(
            "--wiki and --searxng take an address that begins with http:// or https://".into(),
        )))?;
        let is_used =
            self.team.researches() || self.opponent.opponent_team.is_some_and(Team::researches);
        Ok(is_used.then(|| {
            if self.searxng.is_some() { Library::Searxng(address) } else { Library::Wiki(address) }
        }))
    }

    fn engine(&self, store: &Store, jail: &Jail) -> anyhow::Result<String> {
        let Some(name) = &self.opponent.opponent else {
            return Ok(agents::weakest_stockfish(store, jail)?);
        };
        play::register_anchors(store, jail)?;
        tournament::register_rungs(store)?;
        let engine = store.engine(name)?.engine;
        if engine.program.backend() == Backend::Wasm {
            bail!(Usage(format!(
                "`{}` is a wasm engine, and a team plays only native ones",
                engine.name
            )));
        }
        tournament::launch(store, jail, &engine)?;
        Ok(engine.name)
    }
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let CapFlags { max_calls, max_depth, illegal_retries, script_seconds, max_plies } = args.caps;
    if args.allow_engine
        && !args.team.scripts()
        && !args.opponent.opponent_team.is_some_and(Team::scripts)
    {
        bail!(Usage(
            "--allow-engine is for a team that runs scripts: scripting, full or mega".into()
        ));
    } else if max_calls < illegal_retries + 4 {
        bail!(Usage(format!(
            "--max-calls must be at least {}, to leave room for each try at a move",
            illegal_retries + 4
        )));
    }
    let (config, library) = (Config::load(&context.home)?, args.library()?);
    let main = args.flags.request(&args.model, &config)?;
    let companion = |typed: &Option<String>| {
        typed.as_ref().map(|it| args.flags.companion(it, &main, &config)).transpose()
    };
    let (helper, rival, max_cost) = (
        companion(&args.helper_model)?,
        companion(&args.opponent.opponent_model)?,
        main.cost_limit(),
    );
    let client = |request: &Request| {
        request.check_tools()?;
        model::client(context, request, max_cost)
    };
    let mut models = Vec::new();
    let mut lineup = |team, memory, main: &Request| {
        models
            .push(Models { main: client(main)?, helper: helper.as_ref().map(client).transpose()? });
        let (model, helper) =
            (main.settings.identity(), helper.as_ref().map(|it| it.settings.identity()));
        anyhow::Ok(Lineup { team, memory, model, helper })
    };
    let ours = lineup(args.team, args.memory, &main)?;
    let (jail, store) = (Jail::new()?, context.store()?);
    let opponent = match args.opponent.opponent_team {
        Some(team) => {
            let memory = args.opponent.opponent_memory.unwrap_or(args.memory);
            Opponent::Team(Box::new(lineup(team, memory, rival.as_ref().unwrap_or(&main))?))
        }
        None => Opponent::Engine(args.engine(&store, &jail)?, args.opponent.control),
    };
    let caps = Caps {
        calls_per_move: max_calls,
        depth: max_depth,
        illegal_retries,
        script_seconds,
        plies: max_plies,
    };
    let (alternate, allow_engine) = (args.alternate, args.allow_engine);
    let config = agents::Config { lineup: ours, opponent, alternate, allow_engine, library, caps };
    let name = match args.series {
        Some(name) => name,
        None => format!(
            "{}-{}-{}-{:.6}",
            main.label()?,
            args.team,
            args.memory,
            Digest::of(store::to_json(&config))
        ),
    };
    let (games, analysis_depth) = (args.games, args.analysis_depth);
    let (note, should_stop) = (&|text: &str| output::note(text), &interrupt::requested);
    let sitting = Sitting { models, games, max_cost, analysis_depth, note, should_stop };
    let series = agents::play(&store, &jail, &name, &config, &sitting)?;
    let results = Results::of(&store, &Archive::open(&store)?, series)?;
    Ok(if context.json { output::json(&results) } else { output::say(super::describe(&results)) }?)
}
