//! What the games of a series share, and what a team's agents share during one game.

use records::StopFlag;
use sandbox::Python;

use crate::{Archive, Error, Lineup, Series, options::Clients, search_server::SearchClient};

/// A series that is being played.
#[derive(Clone, Copy)]
pub(crate) struct SeriesContext<'a> {
    pub archive: &'a Archive,
    pub series: &'a Series,
    /// Those of the team under test, and then those of any other team.
    pub clients: &'a [Clients],
    pub search: Option<&'a SearchClient>,
    pub python: Option<&'a Python>,
    /// No call is begun once the series has cost this many dollars.
    pub max_cost_usd: Option<f64>,
    pub note: &'a dyn Fn(&str),
    pub stop: &'a StopFlag,
}

/// Runs `work` until it ends or `stop` is set. An agent's work can be dropped at any point, and
/// resumed later.
pub(crate) fn until_stopped<T>(
    stop: &StopFlag,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    llm::block_on(llm::unless_stopped(stop, work))
        .unwrap_or_else(|| Err(Error::paused("interrupted")))
}

/// One team in one game.
#[derive(Clone, Copy)]
pub(crate) struct TeamContext<'a> {
    pub shared: SeriesContext<'a>,
    pub game: u32,
    pub lineup: &'a Lineup,
    pub clients: &'a Clients,
    /// What the names of its agents begin with.
    pub prefix: &'static str,
}
