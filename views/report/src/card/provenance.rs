//! What a card's figure was measured with.

use std::collections::BTreeSet;

use jiff::Timestamp;
use records::{Digest, EngineName, Pool, TimeControl, run::RunRecord};
use serde::Serialize;
use serde_json::{Map, Value};
use store::Store;

use crate::{Leaderboard, count, facts::served};

#[derive(Serialize)]
pub(super) struct Provenance {
    /// `provider/model`, and each name that the vendor gave it in its replies.
    model: String,
    reported_models: BTreeSet<String>,
    /// Other entrants that have the same model, server and parameters under another name.
    namesakes: Vec<EngineName>,
    brief_version: u32,
    brief_hash: Digest,
    max_turns: u32,
    scale: Option<u32>,
    pool: Option<Pool>,
    time_controls: BTreeSet<TimeControl>,
    /// The rated games of its engines.
    games: u64,
    /// Each set of parameters that was sent. Runs of version 0.1 recorded none.
    parameters: Vec<Map<String, Value>>,
    /// The hosts and quantizations that served it, where those are known.
    served: BTreeSet<String>,
    /// When its first run began, and when its last was last started or resumed.
    first_run: Timestamp,
    last_run: Timestamp,
    versions: Versions,
}

#[derive(Serialize)]
struct Versions {
    /// The chessbench that fitted the ratings, and those that made the runs.
    chessbench: &'static str,
    runs: BTreeSet<String>,
    compilers: BTreeSet<String>,
    stockfish: Option<String>,
}

impl Provenance {
    /// There must be a run.
    pub fn new(
        store: &Store,
        board: &Leaderboard,
        runs: &[&RunRecord],
    ) -> Result<Provenance, harness::Error> {
        let (first, standings) = (runs[0], &board.standings);
        let (mut parameters, mut hosts) = (Vec::new(), BTreeSet::new());
        for run in runs {
            for reply in entries::folder(store, &run.id).transcript()?.published().replies() {
                hosts.extend(served(reply.served_by.as_deref(), &reply.terms));
                if !reply.terms.is_empty() && !parameters.contains(&reply.terms.parameters) {
                    parameters.push(reply.terms.parameters.clone());
                }
            }
        }
        let is_namesake = |other: &&RunRecord| {
            other.model == first.model && other.entrant != first.entrant && other.status.is_over()
        };
        let mut namesakes = Vec::new();
        for other in board.runs().iter().filter(is_namesake) {
            if !namesakes.contains(&other.entrant) {
                namesakes.push(other.entrant.clone());
            }
        }
        let invocations = || runs.iter().flat_map(|run| &run.invocations);
        let dates = || runs.iter().map(|run| run.started).chain(invocations().map(|it| it.at));
        let lines = runs.iter().filter_map(|run| board.line_of(run));
        let stockfish = standings.engines.iter().find(|line| line.name == brief::STOCKFISH.name);
        Ok(Provenance {
            model: first.origin().to_owned(),
            reported_models: runs
                .iter()
                .flat_map(|run| run.spent.reported_models.clone())
                .collect(),
            namesakes,
            brief_version: first.brief_version,
            brief_hash: first.brief_hash,
            max_turns: first.max_turns,
            scale: standings.scale,
            pool: board.pool().cloned(),
            time_controls: standings.time_controls.clone(),
            games: lines.map(|line| line.record.games).sum(),
            parameters,
            served: hosts,
            first_run: dates().min().unwrap_or(first.started),
            last_run: dates().max().unwrap_or(first.started),
            versions: Versions {
                chessbench: env!("CARGO_PKG_VERSION"),
                runs: invocations().map(|it| it.version.clone()).collect(),
                compilers: invocations().map(|it| it.compiler.clone()).collect(),
                stockfish: stockfish.and_then(|line| line.version.clone()),
            },
        })
    }

    /// Such as `scale 2`. A figure from any other pool than the standard one names that.
    pub fn scale_in_words(&self) -> String {
        let pool = self.pool.as_ref().filter(|pool| **pool != Pool::STANDARD);
        let scale =
            self.scale.map_or("not on the standard scale".to_owned(), |it| format!("scale {it}"));
        pool.map_or(scale.clone(), |pool| format!("pool {pool}, {scale}"))
    }

    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Provenance { brief_version, brief_hash, max_turns, versions, .. } = self;
        let [first, last] =
            [self.first_run, self.last_run].map(|at| at.strftime("%Y-%m-%d").to_string());
        let mut facts = vec![
            ("model", self.model.clone()),
            ("reported as", list(&self.reported_models)),
            ("also entered as", list(&self.namesakes)),
        ];
        facts.extend(self.parameters.iter().map(|sent| ("sent", store::to_json(sent))));
        facts.extend([
            ("served", list(&self.served)),
            (
                "brief",
                format!("version {brief_version}, {max_turns} turns, sha256 {brief_hash:.12}"),
            ),
            ("rated by", format!("{}, {}", count(self.games, "game"), self.scale_in_words())),
            ("controls", list(&self.time_controls)),
            ("dates", if first == last { first } else { format!("{first} to {last}") }),
            ("run by", list(versions.runs.iter().map(|version| format!("chessbench {version}")))),
            ("fitted by", format!("chessbench {}", versions.chessbench)),
            ("compiler", list(&versions.compilers)),
            ("upper anchor", list(&versions.stockfish)),
        ]);
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
