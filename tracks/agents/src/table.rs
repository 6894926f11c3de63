//! A team at work on one move: what each of its agents is told, and which conversation it has.

use referee::Board;
use sandbox::Python;

use crate::{
    Archive, Error, Lineup, Memory, Models, Series, Sitting,
    desk::{Answered, Desk},
    forms,
    memory::Mind,
    team::{Role, Tool},
};

/// What the team has in common while it works on one move.
pub(crate) struct Table<'a> {
    pub archive: &'a Archive,
    pub series: &'a Series,
    pub sitting: &'a Sitting<'a>,
    pub python: Option<&'a Python>,
    pub lineup: &'a Lineup,
    pub models: &'a Models,
    /// What its agents' names begin with.
    pub prefix: &'static str,
    pub game: u32,
    pub ply: u32,
    pub board: &'a Board,
    /// What the paths of all its conversations begin with. They share one allowance of calls.
    pub root: &'a str,
}

impl Table<'_> {
    /// The calls of a move that helpers may use. The rest are the chess agent's, so that it can
    /// always make each of its tries.
    pub fn helpers_calls(&self) -> u32 {
        let caps = self.series.config.caps;
        caps.calls_per_move.saturating_sub(caps.illegal_retries + 2)
    }

    /// What the series has cost, if that is known, and how many calls have been made here.
    pub fn used(&self) -> Result<(Option<f64>, u32), Error> {
        self.archive.used(self.series, self.root)
    }

    /// Has an agent answer a request. `path` names the conversation, and is the same when it is resumed.
    pub async fn ask(
        &self,
        role: Role,
        request: &str,
        path: &str,
        depth: u32,
    ) -> Result<Answered, Error> {
        let agent = format!("{}{role}", self.prefix);
        let mind = Mind { archive: self.archive, series: self.series, agent: &agent };
        let tools = self.lineup.team.tools(role);
        let mut parts = vec![("Your latest requests and results", mind.history()?)];
        if self.lineup.memory == Memory::Insightful {
            self.reflect(role, request, path, depth).await?;
            parts.push(("What you have learnt", mind.insights(request)?));
        }
        if tools.contains(&Tool::RunScript) {
            let names: Vec<_> = mind.scripts()?.into_keys().collect();
            parts.push(("Your scripts", (!names.is_empty()).then(|| names.join(", "))));
        }
        parts.push(("The request", Some(request.to_owned())));
        let client = if role == Role::Research { self.models.small() } else { &self.models.main };
        let desk = Desk::new(self, mind, role.result(), tools, path, depth);
        desk.work(client, role.prompt(), sections(parts), request).await
    }

    /// Has an agent draw an insight from what it has done since its last one, now that things stand so.
    pub async fn reflect(
        &self,
        role: Role,
        situation: &str,
        path: &str,
        depth: u32,
    ) -> Result<(), Error> {
        let (agent, path) = (format!("{}{role}", self.prefix), format!("{path}-reflection"));
        let mind = Mind { archive: self.archive, series: self.series, agent: &agent };
        let Some(done) = mind.unreflected()? else { return Ok(()) };
        let system = format!(
            "You are looking back on your own work, in order to do it better. Your brief was: {}\n\nBe honest \
             about mistakes, and draw a lesson that will hold in other situations. Call record_insight.",
            role.prompt()
        );
        let user = sections(vec![
            ("What you did", Some(done)),
            ("How things stand now", Some(situation.to_owned())),
        ]);
        let desk = Desk::new(self, mind, &forms::INSIGHT, &[], &path, depth);
        desk.work(self.models.small(), &system, user, situation).await.map(drop)
    }
}

fn sections(parts: Vec<(&str, Option<String>)>) -> String {
    let parts =
        parts.into_iter().filter_map(|(heading, text)| Some(format!("# {heading}\n\n{}", text?)));
    parts.collect::<Vec<_>>().join("\n\n")
}
