//! The agent track: the series side by side, one series, and one game with all that was said in it.

use agents::{Archive, Game, Request, Results, Series};
use llm::{Reply, ToolCall, ToolResult};
use records::{BySide, Opening};
use serde_json::{Value, json};
use store::GameId;

use crate::{Error, site::Site, steps::Steps};

/// How many of a series' blunders are listed, the worst first.
const WORST_BLUNDERS: usize = 5;

impl Site {
    pub fn agents(&self) -> Result<Vec<u8>, Error> {
        let all = Results::all(&self.store)?;
        let longest = all.iter().flat_map(|it| &it.games).map(|game| game.plies).max().unwrap_or(0);
        let series = |it: &Results| json!({"series": it.series, "curves": curves(&it.games, longest), "blunders": blunders(&it.games)});
        let page = json!({"table": report::agents::series_sheet(&all).grid(), "all": all.iter().map(series).collect::<Vec<_>>()});
        self.render("agents.html", "", page)
    }

    pub fn series(&self, archive: &Archive, series: Series) -> Result<Vec<u8>, Error> {
        let results = Results::of(&self.store, archive, series)?;
        let (series, longest) =
            (&results.series, results.games.iter().map(|game| game.plies).max().unwrap_or(0));
        let mut insights = archive.requests(series)?;
        insights.retain(|it| it.is_reflection && it.result.is_some());
        let pages = archive.pages(series)?.into_iter().map(|page| (page.address, page.text));
        let page = json!({
            "series": series, "facts": report::agents::series_facts(&results), "curves": curves(&results.games, longest),
            "blunders": blunders(&results.games),
            "table": report::agents::series_games(&results).grid(), "insights": series.config.published(insights),
            "scripts": series.config.published(archive.scripts(series)?), "pages": series.config.published(pages.collect::<Vec<_>>()),
        });
        self.render("series.html", "../", page)
    }

    pub fn series_game_with_id(
        &self,
        archive: &Archive,
        id: GameId,
    ) -> Result<Option<(Series, Game)>, Error> {
        for series in archive.all_series()? {
            if let Some(game) = archive.games(&series)?.into_iter().find(|game| game.id == id) {
                return Ok(Some((series, game)));
            }
        }
        Ok(None)
    }

    pub fn series_game(&self, id: GameId) -> Result<Vec<u8>, Error> {
        let archive = &Archive::open_to_read(&self.store)?;
        let (series, game) = &self.series_game_with_id(archive, id)?.ok_or(Error::NotFound)?;
        let mut requests = archive.requests(series)?;
        requests.retain(|request| request.game == game.number);
        let work = |at: &dyn Fn(u32) -> bool| {
            let own = requests.iter().filter(|request| at(request.ply));
            own.map(|request| conversation(archive, series, request)).collect::<Vec<_>>()
        };
        let worth = |ply| {
            game.curve.get(ply).map(|&cp| format!("{:+.2} for the team", f64::from(cp) / 100.0))
        };
        let line = Opening { fen: None, moves: archive.moves(series, game)? };
        let steps = Steps::new(&line, |ply| worth(ply).or(Some(String::new())))?;
        let blunders: Vec<_> = game.blunder_plies().into_iter().map(|(ply, _)| ply).collect();
        let record = game.record(&self.store, series)?;
        let opponent =
            record.as_ref().map_or("the opponent", |record| &record.spec.engines[!game.side].name);
        let page = json!({
            "series": series, "game": game, "ending": game.termination.words(), "has_record": record.is_some(),
            "names": BySide::from_fn(|side| if side == game.side { &series.name } else { opponent }),
            "blunders": blunders, "curves": curves(std::slice::from_ref(game), game.plies),
            "work": (1..=game.plies).map(|ply| work(&|at| at == ply)).collect::<Vec<_>>(),
            "last_work": work(&|at| at > game.plies), "steps": steps,
        });
        self.render("series_game.html", "../", page)
    }
}

/// A request with each turn of its conversation: the thinking, the words, and the calls with their answers.
fn conversation(archive: &Archive, series: &Series, request: &Request) -> Value {
    let transcript = archive.transcript(series, request).unwrap_or_default();
    let step = |(call, result): (&ToolCall, &ToolResult)| {
        let is_result =
            !result.is_error && result.attachment.is_some() && result.attachment == request.result;
        (!is_result).then(|| json!({"tool": call.name, "arguments": call.arguments, "answer": result.text, "failed": result.is_error}))
    };
    let mut results = transcript.results();
    let turn = |reply: &Reply| {
        let steps: Vec<_> = results.by_ref().take(reply.calls.len()).filter_map(step).collect();
        json!({"thinking": reply.reasoning, "text": reply.text, "steps": steps})
    };
    let mut json = json!(request);
    json["turns"] = transcript.replies().map(turn).collect();
    series.config.published(json)
}

fn blunders(games: &[Game]) -> Vec<Value> {
    let mut all: Vec<_> = games
        .iter()
        .flat_map(|game| game.blunder_plies().into_iter().map(move |it| (game, it)))
        .collect();
    all.sort_by_key(|&(_, (_, loss))| -loss);
    let shown = |&(game, (ply, loss)): &(&Game, (usize, i32))| json!({"id": game.id, "game": game.number, "ply": ply, "move": ply.div_ceil(2), "pawns": f64::from(loss) / 100.0});
    all.iter().take(WORST_BLUNDERS).map(shown).collect()
}

/// Each game's curve as the points of a line, over `plies` and from -1000 to 1000 centipawns.
fn curves(games: &[Game], plies: u32) -> Value {
    let line = |game: &Game| {
        let point = |(ply, &cp)| format!("{ply},{}", 50.0 - f64::from(cp) / 20.0);
        let points: Vec<_> = game.curve.iter().enumerate().map(point).collect();
        let outcome = ["lost", "drew", "won"][usize::from(game.result.half_points(game.side))];
        json!({"id": game.id, "number": game.number, "outcome": outcome, "points": points.join(" ")})
    };
    json!({"plies": plies.max(1), "lines": games.iter().map(line).collect::<Vec<_>>()})
}
