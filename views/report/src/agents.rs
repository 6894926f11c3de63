//! The agent track's words and tables.

use agents::{Opponent, Results};
use standings::Record;

use crate::{Cell, Sheet, figures::dollars, in_words, labelled};

fn opponent(results: &Results) -> String {
    match &results.series.config.opponent {
        Opponent::Engine { name, control } => format!("{name} at {control}"),
        Opponent::Team(other) => {
            format!("{}, team {}, {} memory", other.model.name, other.team, other.memory)
        }
    }
}

fn average_loss(results: &Results) -> Option<String> {
    let losses: Vec<_> = results.games.iter().filter_map(|game| game.average_loss_cp).collect();
    (!losses.is_empty()).then(|| format!("{:.0}", losses.iter().sum::<f64>() / losses.len() as f64))
}

fn illegal(results: &Results) -> Option<String> {
    results.illegal_rate.map(|rate| format!("{:.1}%", 100.0 * rate))
}

pub fn series_sheet(all: &[Results]) -> Sheet {
    let mut sheet = Sheet::default();
    for results in all {
        let (config, Record { wins, draws, losses, .. }) = (&results.series.config, results.record);
        sheet.row([
            ("Series", Cell::text(&results.series.name)),
            ("W-D-L", Cell::Figure(format!("{wins}-{draws}-{losses}"))),
            ("Rating", Cell::figure(results.rating.map(in_words))),
            ("Cost", Cell::figure(Some(dollars(results.cost_usd)))),
            ("Loss, cp", Cell::figure(average_loss(results))),
            ("Illegal", Cell::figure(illegal(results))),
            ("Engine in reach", Cell::text(if config.allow_engine { "YES" } else { "no" })),
            ("Model", Cell::text(&config.lineup.model.name)),
            ("Team", Cell::text(config.lineup.team)),
            ("Memory", Cell::text(config.lineup.memory)),
            ("Opponent", Cell::text(opponent(results))),
        ]);
    }
    sheet
}

/// A series' figures, as labels and their texts.
pub fn series_facts(results: &Results) -> Vec<(String, String)> {
    let (config, Record { wins, draws, losses, .. }) = (&results.series.config, results.record);
    let mut analysts: Vec<_> = results.games.iter().map(|game| &*game.analyst).collect();
    analysts.dedup();
    let warning = "ALLOWED: any script could ask Stockfish".to_owned();
    let facts = [
        ("model", Some(config.lineup.model.name.clone())),
        ("helper model", config.lineup.helper.as_ref().map(|helper| helper.name.clone())),
        ("team", Some(format!("{}, with {} memory", config.lineup.team, config.lineup.memory))),
        ("engine", config.allow_engine.then_some(warning)),
        ("opponent", Some(opponent(results))),
        ("results", Some(format!("{wins} won, {draws} drawn, {losses} lost"))),
        ("rating", results.rating.map(in_words)),
        ("illegal moves", illegal(results)),
        ("analysis", (!analysts.is_empty()).then(|| analysts.join(", then "))),
        ("cost", Some(dollars(results.cost_usd))),
    ];
    let facts = facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?)));
    let agents = results.cost_by_agent.iter();
    facts.chain(agents.map(|(agent, cost)| (format!("  {agent}"), dollars(*cost)))).collect()
}

pub fn series_games(results: &Results) -> Sheet {
    let mut sheet = Sheet::default();
    for game in &results.games {
        sheet.row([
            ("Game", Cell::figure(Some(game.number))),
            ("Id", Cell::figure(Some(game.id))),
            ("Colour", Cell::text(game.side)),
            ("Result", Cell::text(game.result)),
            ("Ending", Cell::text(game.termination.words())),
            ("Plies", Cell::figure(Some(game.plies))),
            ("Loss, cp", Cell::figure(game.average_loss_cp.map(|loss| format!("{loss:.0}")))),
            ("Blunders", Cell::figure(Some(game.blunders))),
            ("Cost", Cell::figure(results.cost_by_game.get(&game.number).copied().map(dollars))),
        ]);
    }
    sheet
}

/// Every series of a home, for a terminal.
pub fn list(all: &[Results]) -> String {
    match all {
        [] => "There is no series yet. `chessbench agents play MODEL` plays one.".to_owned(),
        _ => series_sheet(all).table(),
    }
}

/// A series' figures and its games, for a terminal.
pub fn describe(results: &Results) -> String {
    let games = match results.games[..] {
        [] => "No game is finished. Repeating its `agents play` command carries on.".to_owned(),
        _ => series_games(results).table(),
    };
    format!("{}\n{}\n\n{games}", results.series.name, labelled(&series_facts(results)))
}
