//! An agent's private state. Every query here names one agent of one series.

use rusqlite::params;
use serde_json::Value;

use crate::{Archive, Error, Request, Series, tool_specs::text};

/// How many of its latest requests an agent is shown, and how many characters of each text.
const HISTORY: u32 = 6;
const CLIP: usize = 1200;
/// How many insights it is shown for matching the request, and how many for being the latest.
const RELEVANT: u32 = 4;
const LATEST: u32 = 1;
const QUERY_WORDS: usize = 200;

/// What one agent remembers: its requests, its insights and its scripts.
pub(crate) struct AgentMemory<'a> {
    pub archive: &'a Archive,
    pub series: &'a Series,
    pub agent: String,
}

impl AgentMemory<'_> {
    /// Its latest requests with their results, the earliest first.
    pub fn history(&self) -> Result<Option<String>, Error> {
        Ok(in_words(self.latest("request", HISTORY)?))
    }

    /// Those of its latest requests on which it has not yet reflected.
    pub fn unreflected(&self) -> Result<Option<String>, Error> {
        let reflected = self.latest("reflection", 1)?.pop().map_or(0, |last| last.id);
        let mut requests = self.latest("request", HISTORY)?;
        requests.retain(|request| request.id > reflected);
        Ok(in_words(requests))
    }

    /// Makes the insight of a reflection searchable.
    pub fn index(&self, reflection: i64, insight: &Value) -> Result<(), Error> {
        let fields =
            insight.as_object().into_iter().flatten().filter_map(|(_, field)| field.as_str());
        let words = fields.collect::<Vec<_>>().join("\n");
        let replace = "REPLACE INTO insights (rowid, text) VALUES (?, ?)";
        self.archive.execute(replace, params![reflection, words])
    }

    /// The insights that bear most on `situation`, and the latest.
    pub fn insights(&self, situation: &str) -> Result<Option<String>, Error> {
        // Only letters and digits reach the query, and in quotes, so that none is read as its syntax.
        let words = situation.rsplit(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1);
        let quoted = words.take(QUERY_WORDS).chain([""]).map(|word| format!("\"{word}\""));
        let query = quoted.collect::<Vec<_>>().join(" OR ");
        let matching =
            "id IN (SELECT insights.rowid FROM insights JOIN requests ON id = insights.rowid
            WHERE insights MATCH ? AND series = ? AND agent = ? ORDER BY rank LIMIT ?) ORDER BY id";
        let values = params![query, self.series.id, self.agent, RELEVANT];
        let mut found = self.archive.requests_where(matching, values)?;
        found.extend(self.latest("reflection", LATEST)?);
        found.dedup_by_key(|reflection| reflection.id);
        let line = |insight: Value| {
            let (lesson, critique) =
                (text(&insight, "insight"), text(&insight, "self_critique_summary"));
            format!("- {lesson:.CLIP$} {critique:.CLIP$}").trim_end().to_owned()
        };
        let lines: Vec<_> =
            found.into_iter().filter_map(|reflection| reflection.result).map(line).collect();
        Ok((!lines.is_empty()).then(|| lines.join("\n")))
    }

    fn latest(&self, kind: &str, count: u32) -> Result<Vec<Request>, Error> {
        let condition =
            "series = ? AND agent = ? AND kind = ? AND result IS NOT NULL ORDER BY id DESC LIMIT ?";
        let values = params![self.series.id, self.agent, kind, count];
        let mut latest = self.archive.requests_where(condition, values)?;
        latest.reverse();
        Ok(latest)
    }
}

fn in_words(requests: Vec<Request>) -> Option<String> {
    let described: Vec<_> = requests.iter().map(describe).collect();
    (!described.is_empty()).then(|| described.join("\n\n"))
}

fn describe(Request { game, request, result, .. }: &Request) -> String {
    // A long request is cut to its end, where a request for a move has the position.
    let start = request.ceil_char_boundary(request.len().saturating_sub(CLIP / 2));
    let asked = request[start..].replace('\n', " ");
    let mut words = format!("In game {game} you were asked: {asked}\nYou answered:");
    for (name, value) in result.iter().filter_map(Value::as_object).flatten() {
        let value = value.as_str().map_or(value.to_string(), str::to_owned);
        words += &format!("\n  {name}: {value:.CLIP$}");
    }
    words
}
