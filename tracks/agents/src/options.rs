//! What a user asks of a series, and the settings and clients that follow from it.

use llm::Client;
use models::ModelSpec;
use records::{EngineName, TimeControl};

use crate::{Caps, Error, Lineup, Memory, SearchServer, Team, search_server::SearchClient};

const WIKIPEDIA: &str = "https://en.wikipedia.org/w/api.php";

/// A series to play or to resume.
pub struct SeriesOptions {
    /// The name of the series. The default is made from its settings.
    pub name: Option<String>,
    pub team: TeamOptions,
    pub opponent: OpponentOptions,
    pub tools: ToolOptions,
    pub caps: Caps,
    /// Whether colours alternate. If not, the team has White.
    pub alternate: bool,
    /// How many games the series is to have in all.
    pub games: u32,
    pub analysis_depth: u32,
}

pub struct TeamOptions {
    pub team: Team,
    pub memory: Memory,
    /// Its model, whose limit on cost is for the whole series.
    pub model: ModelSpec,
    /// The model that does research and reflects, for any other team too.
    pub helper_model: Option<String>,
}

/// Another team if one is named, else the engine that is named, else Stockfish at its weakest.
pub struct OpponentOptions {
    /// A registered engine, an anchor or a rung.
    pub engine: Option<EngineName>,
    pub control: TimeControl,
    pub team: Option<Team>,
    /// The other team's. The default is that of the team under test.
    pub memory: Option<Memory>,
    /// The other team's. The default is that of the team under test.
    pub model: Option<String>,
}

/// What scripts and research can reach.
pub struct ToolOptions {
    /// Whether scripts may start Stockfish.
    pub allow_engine: bool,
    /// The `api.php` of a MediaWiki. The default is the English Wikipedia's.
    pub wiki: Option<String>,
    /// A SearXNG instance, which is used in place of a wiki.
    pub searxng: Option<String>,
    /// How the operators of either can reach the user: an email address, a page or a wiki account.
    pub contact: Option<String>,
}

pub(crate) struct Clients {
    /// The model that plays and programs.
    pub main: Client,
    /// The model that does research and reflects, which may be the same.
    pub helper: Client,
}

impl SeriesOptions {
    fn any_team(&self, does: fn(Team) -> bool) -> bool {
        does(self.team.team) || self.opponent.team.is_some_and(does)
    }

    /// Fails if the options contradict each other.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let least = self.caps.illegal_retries + 4;
        if self.tools.allow_engine && !self.any_team(Team::scripts) {
            Err(Error::EngineWithoutScripts)
        } else if self.caps.calls_per_move < least {
            Err(Error::TooFewCalls { least })
        } else {
            Ok(())
        }
    }

    /// Where research is done, if a team does any.
    pub(crate) fn search_client(&self) -> Result<Option<SearchClient>, Error> {
        if !self.any_team(Team::researches) {
            return Ok(None);
        }
        let server = match (&self.tools.searxng, &self.tools.wiki) {
            (Some(url), _) => url.parse().map(SearchServer::Searxng),
            (None, url) => url.as_deref().unwrap_or(WIKIPEDIA).parse().map(SearchServer::Wiki),
        };
        let server = server.or(Err(Error::SearchAddress))?;
        SearchClient::new(server, self.tools.contact.as_deref()).map(Some)
    }

    /// The team under test and then any other team, each with its clients.
    pub(crate) fn teams(&self, config: &models::Config) -> Result<Vec<(Lineup, Clients)>, Error> {
        let TeamOptions { team, memory, model, helper_model } = &self.team;
        let companion = |name: &String| model.companion(name, config);
        let helper = helper_model.as_ref().map(companion).transpose()?;
        let rival = self.opponent.model.as_ref().map(companion).transpose()?;
        let client =
            |spec: &ModelSpec| spec.check_tools().and_then(|()| spec.client(model.cost_limit()));
        let connect = |(team, memory, spec): (Team, Memory, &ModelSpec)| {
            let main = client(spec)?;
            let clients =
                Clients { helper: helper.as_ref().map_or_else(|| Ok(main.clone()), client)?, main };
            let helper = helper.as_ref().map(|helper| helper.settings.identity());
            Ok((Lineup { team, memory, model: spec.settings.identity(), helper }, clients))
        };
        let their_memory = self.opponent.memory.unwrap_or(*memory);
        let theirs =
            self.opponent.team.map(|it| (it, their_memory, rival.as_ref().unwrap_or(model)));
        [(*team, *memory, model)].into_iter().chain(theirs).map(connect).collect()
    }
}
