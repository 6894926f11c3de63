//! The agent track: the series side by side, one series, and one game with all that was said in it.

use agents::{Archive, Game, Request, Results, Series};
use records::Opening;
use referee::Board;
use serde_json::{Value, json};

use crate::{Error, diagram::diagram, site::Site};

impl Site {
    pub fn agents(&self) -> Result<Vec<u8>, Error> {
        let all = Results::all(&self.store)?;
        let longest = all.iter().flat_map(|it| &it.games).map(|game| game.plies).max().unwrap_or(0);
        let series =
            |it: &Results| json!({"series": it.series, "curves": curves(&it.games, longest)});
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
            "table": report::agents::series_games(&results).grid(), "insights": series.config.published(insights),
            "scripts": series.config.published(archive.scripts(series)?), "pages": series.config.published(pages.collect::<Vec<_>>()),
        });
        self.render("series.html", "../", page)
    }

    pub fn series_game(
        &self,
        archive: &Archive,
        series: &Series,
        game: &Game,
    ) -> Result<Vec<u8>, Error> {
        let mut requests = archive.requests(series)?;
        requests.retain(|request| request.game == game.number);
        let work = |at: &dyn Fn(u32) -> bool| {
            let own = requests.iter().filter(|request| at(request.ply));
            own.map(|request| conversation(archive, series, request)).collect::<Vec<_>>()
        };
        let (mut board, mut plies) = (Board::new(&Opening::default())?, Vec::new());
        for (ply, uci) in (1..).zip(archive.moves(series, game)?) {
            let (side, before) = (board.side(), board.fen());
            board.play_uci(&uci)?;
            plies.push(json!({
                "ply": ply, "name": board.numbered_moves().pop(), "side": side, "cp": game.curve.get(ply as usize),
                "board": diagram(&before, Some(game.side), &[("right", &uci)]), "work": work(&|at| at == ply),
            }));
        }
        let page = json!({
            "series": series, "game": game, "ending": game.termination.words(), "plies": plies,
            "has_record": game.record(&self.store, series)?.is_some(),
            "curves": curves(std::slice::from_ref(game), game.plies),
            "last": {"board": diagram(&board.fen(), Some(game.side), &[]), "work": work(&|at| at > game.plies)},
        });
        self.render("series_game.html", "../", page)
    }
}

/// A request with each call that was made for it, and what that gave.
fn conversation(archive: &Archive, series: &Series, request: &Request) -> Value {
    let transcript = archive.transcript(series, request).unwrap_or_default();
    let step = |(call, result): (&llm::ToolCall, &llm::ToolResult)| {
        let is_result =
            !result.is_error && result.attachment.is_some() && result.attachment == request.result;
        (!is_result).then(|| json!({"tool": call.name, "arguments": call.arguments, "answer": result.text, "failed": result.is_error}))
    };
    let mut json = json!(request);
    json["steps"] = transcript.results().filter_map(step).collect();
    series.config.published(json)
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
