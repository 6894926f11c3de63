//! `chessbench agents play`.

use agents::{Archive, Caps, Library, Lineup, Memory, Models, Opponent, Results, Sitting, Team};
use anyhow::{bail, ensure};
use clap::value_parser;
use records::{Backend, TimeControl};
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
    #[arg(long, value_name = "N", default_value_t = Caps::default().calls_per_move, value_parser = value_parser!(u32).range(1..=1000))]
    max_calls: u32,
    /// How far a request may be passed from agent to agent
    #[arg(long, value_name = "N", default_value_t = Caps::default().depth)]
    max_depth: u32,
    /// How often an illegal move is explained and tried again before it loses
    #[arg(long, value_name = "N", default_value_t = Caps::default().illegal_retries, value_parser = value_parser!(u32).range(..=100))]
    illegal_retries: u32,
    /// How long one run of a script may take
    #[arg(long, value_name = "S", default_value_t = Caps::default().script_seconds, value_parser = value_parser!(u32).range(1..=3600))]
    script_seconds: u32,
    /// Draw a game at this length
    #[arg(long, value_name = "N", default_value_t = brief::LIMITS.max_plies, value_parser = value_parser!(u32).range(2..=2000))]
    max_plies: u32,
}

impl CapFlags {
    fn caps(&self) -> anyhow::Result<Caps> {
        let least = self.illegal_retries + 4;
        ensure!(
            self.max_calls >= least,
            Usage(format!(
                "--max-calls must be at least {least}, to leave room for each try at a move"
            ))
        );
        let mut caps = Caps::default();
        caps.calls_per_move = self.max_calls;
        caps.depth = self.max_depth;
        caps.illegal_retries = self.illegal_retries;
        caps.script_seconds = self.script_seconds;
        caps.plies = self.max_plies;
        Ok(caps)
    }
}

impl Args {
    fn any_team(&self, does: fn(Team) -> bool) -> bool {
        does(self.team) || self.opponent.opponent_team.is_some_and(does)
    }

    /// The team under test and any other, each with its models.
    fn teams(
        &self,
        context: &Context,
        config: &Config,
        main: &Request,
    ) -> anyhow::Result<Vec<(Lineup, Models)>> {
        let companion = |typed: &Option<String>| {
            typed.as_ref().map(|it| self.flags.companion(it, main, config)).transpose()
        };
        let OpponentFlags { opponent_team, opponent_memory, opponent_model, .. } = &self.opponent;
        let (helper, rival) = (companion(&self.helper_model)?, companion(opponent_model)?);
        let client = |request: &Request| {
            request.check_tools()?;
            model::client(context, request, main.cost_limit())
        };
        let team = |(team, memory, model): (Team, Memory, &Request)| {
            let mut lineup = Lineup::new(team, memory, model.settings.identity());
            lineup.helper = helper.as_ref().map(|helper| helper.settings.identity());
            Ok((lineup, Models::new(client(model)?, helper.as_ref().map(client).transpose()?)))
        };
        let (memory, rival) =
            (opponent_memory.unwrap_or(self.memory), rival.as_ref().unwrap_or(main));
        let theirs = opponent_team.map(|team| (team, memory, rival));
        [(self.team, self.memory, main)].into_iter().chain(theirs).map(team).collect()
    }

    fn library(&self) -> anyhow::Result<Option<Library>> {
        let address = self.searxng.as_deref().or(self.wiki.as_deref()).unwrap_or(WIKIPEDIA).parse();
        let address = address.or(Err(Usage(
            "--wiki and --searxng take an address that begins with http:// or https://".into(),
        )))?;
        Ok(self.any_team(Team::researches).then(|| {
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
    ensure!(
        !args.allow_engine || args.any_team(Team::scripts),
        Usage("--allow-engine is for a team that runs scripts: scripting, full or mega".into())
    );
    let (caps, library) = (args.caps.caps()?, args.library()?);
    let config = Config::load(&context.home)?;
    let main = args.flags.request(&args.model, &config)?;
    let (mut lineups, models): (Vec<_>, _) =
        args.teams(context, &config, &main)?.into_iter().unzip();
    let (ours, jail, store) = (lineups.remove(0), Jail::new()?, context.store()?);
    let opponent = match lineups.pop() {
        Some(theirs) => Opponent::Team(Box::new(theirs)),
        None => {
            Opponent::Engine { name: args.engine(&store, &jail)?, control: args.opponent.control }
        }
    };
    let mut config = agents::Config::new(ours, opponent);
    (config.alternate, config.allow_engine) = (args.alternate, args.allow_engine);
    (config.library, config.caps) = (library, caps);
    let name = match args.series {
        Some(name) => name,
        None => config.default_name(&main.label()?),
    };
    let mut sitting = Sitting::new(models, args.games);
    (sitting.max_cost, sitting.analysis_depth) = (main.cost_limit(), args.analysis_depth);
    sitting.note = &|text| output::note(text);
    sitting.should_stop = &interrupt::requested;
    let series = agents::play(&store, &jail, &name, &config, &sitting)?;
    let results = Results::of(&store, &Archive::open(&store)?, series)?;
    Ok(if context.json { output::json(&results) } else { output::say(super::describe(&results)) }?)
}
