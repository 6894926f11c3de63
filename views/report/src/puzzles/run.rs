//! Runs and rollouts: their calls, their figures and their answers.

use std::path::Path;

use puzzles::{
    AnswerRow, Forecast, Loss, Phase, Progress, Regret, RegretParts, RolloutResults, Run, Share,
    Spending,
};

use crate::{Cell, Sheet, count, figures::dollars, in_words, labelled, result};

pub(super) const NO_RUNS: &str =
    "There are no puzzle runs yet. `chessbench puzzles eval MODEL` makes one.";

/// Such as `31.7% (28.0 to 35.7), 177 of 559`.
fn share(share: Share) -> String {
    match [share.accuracy, share.low, share.high].map(|it| it.map(|it| 100.0 * it)) {
        [Some(accuracy), Some(low), Some(high)] => {
            format!("{accuracy:.1}% ({low:.1} to {high:.1}), {} of {}", share.right, share.of)
        }
        _ => "none was asked whole".to_owned(),
    }
}

fn pawns(cp: f64) -> String {
    format!("{:.2} pawns", cp / 100.0)
}

fn regret(Regret { positions, engine, depth, min_length, parts, .. }: &Regret) -> Option<String> {
    let RegretParts { mates, without_move, ordinary_mean_cp } = (*parts)?;
    let of = if *min_length > 1 {
        format!(" in puzzles of {min_length} moves or more")
    } else {
        String::new()
    };
    let others =
        ordinary_mean_cp.map(|cp| format!(" The others give away {} on average.", pawns(cp)));
    Some(format!(
        "Of {}{of}, {mates} miss or allow a mate and {without_move} have no legal move.{} Measured by {engine} at depth {depth}.",
        count(*positions as u64, "answer"),
        others.unwrap_or_default()
    ))
}

/// What one answer gives away, if that has been measured.
pub fn regret_of(row: &AnswerRow) -> Option<String> {
    Some(match Loss::of(row)? {
        Loss::Centipawns(cp) => format!("gives away {}", pawns(cp.into())),
        Loss::Mate => "misses or allows a mate".to_owned(),
        Loss::NoMove => "no legal move".to_owned(),
    })
}

fn usage((phase, used): (&Phase, &Spending)) -> (String, String) {
    let tokens = used.tokens.map(|it| format!("{} tokens in and {} out", it.input, it.output));
    let tokens = tokens.as_deref().unwrap_or("tokens unknown");
    let (calls, cost) = (count(used.calls, "call"), dollars(used.cost_usd));
    (phase.to_string().replace('_', " "), format!("{calls}, {tokens}, cost {cost}"))
}

/// A run's figures, as labels and their texts.
pub fn facts(run: &Run) -> Vec<(String, String)> {
    let (scores, config, test) = (&run.scores, &run.config, &run.config.test);
    let verdict = |(verdict, count): (&String, _)| format!("{count} {}", verdict.replace('_', " "));
    let verdicts: Vec<_> = scores.verdicts.iter().map(verdict).collect();
    let unchanged = if run.is_unchanged() { "; the prompt is unchanged" } else { "" };
    let cut = format!("{} at the cap on tokens; see --max-output-tokens", scores.cut);
    let facts = [
        ("model", Some(config.target.name.clone())),
        ("sent", crate::facts::sent(&run.terms)),
        ("served", crate::facts::served(None, &run.terms)),
        ("method", Some(format!("{}, seed {}{unchanged}", config.method(), config.seed))),
        ("meta-model", config.meta.as_ref().map(|meta| meta.name.clone())),
        ("prompt from", config.transfer.clone()),
        ("test set", Some(format!("{} ({:.8}), sha256 {}", test.name, test.content, test.sha256))),
        ("positions", Some(share(scores.positions))),
        ("puzzles", Some(share(scores.puzzles))),
        ("with any mate", Some(share(scores.puzzles_any_mate))),
        ("puzzle rating", scores.rating.map(in_words)),
        ("answers", Some(verdicts.join(", "))),
        ("cut off", (scores.cut > 0).then_some(cut)),
        ("regret", run.regret.as_ref().and_then(regret)),
    ];
    let facts = facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?)));
    facts.chain(run.usage.iter().filter(|(_, used)| used.calls > 0).map(usage)).collect()
}

/// A run's puzzle accuracy for each band of ratings, and then for each theme.
pub fn breakdown(run: &Run) -> Vec<(String, String)> {
    let band = |top: u32| format!("rated {} to {top}", top.saturating_sub(199));
    let bands = run.scores.by_rating.iter().map(|(&top, it)| (band(top), it));
    let themes = run.scores.by_theme.iter().map(|(theme, it)| (theme.clone(), it));
    bands.chain(themes).map(|(label, it)| (label, share(*it))).collect()
}

pub fn position_sheet(rows: &[AnswerRow]) -> Sheet {
    let mut sheet = Sheet::default();
    for row in rows {
        let position = &row.position;
        sheet.row([
            ("puzzle", Cell::text(&position.puzzle)),
            ("turn", Cell::figure(Some(position.turn))),
            ("length", Cell::figure(Some(position.length))),
            ("rating", Cell::figure(row.rating)),
            ("fen", Cell::text(&position.fen)),
            ("reference", Cell::text(&position.reference)),
            ("move", Cell::text(row.judgement.played.as_deref().unwrap_or(""))),
            ("verdict", Cell::text(row.judgement.verdict)),
            ("input_tokens", Cell::figure(row.tokens.map(|it| it.input))),
            ("output_tokens", Cell::figure(row.tokens.map(|it| it.output))),
            ("cost_usd", Cell::figure(row.cost_usd)),
            ("seconds", Cell::figure(Some(row.seconds))),
            ("regret_cp", Cell::figure(row.regret_cp)),
            ("reply", Cell::text(&row.reply)),
        ]);
    }
    sheet
}

/// A run's figures for a terminal, and where its files are in `home`.
pub fn describe(run: &Run, home: &Path) -> String {
    let mut facts = facts(run);
    facts.push(("files".to_owned(), run.folder(home).display().to_string()));
    format!("{}\n{}", run.name, labelled(&facts))
}

/// The figures of each run. A single run also gets its [`breakdown`].
pub fn describe_all(runs: &[Run], home: &Path) -> String {
    let all = runs.iter().map(|run| describe(run, home)).collect::<Vec<_>>().join("\n\n");
    match runs {
        [run] => format!("Puzzles by rating and theme:\n{}\n\n{all}", labelled(&breakdown(run))),
        _ => all,
    }
}

/// All the figures of a run, and its prompt.
pub fn show(run: &Run, home: &Path) -> String {
    let figures = describe_all(std::slice::from_ref(run), home);
    let (demos, instruction) =
        (count(run.prompt.demos.len() as u64, "demonstration"), &run.prompt.instruction);
    format!("{figures}\n\nIts prompt has {demos}, and this instruction:\n{instruction}")
}

pub fn list(runs: &[Run]) -> String {
    let mut sheet = Sheet::default();
    let percent =
        |share: Share| Cell::figure(share.accuracy.map(|it| format!("{:.1}%", 100.0 * it)));
    for run in runs {
        sheet.row([
            ("Run", Cell::text(&run.name)),
            ("Test set", Cell::text(&run.config.test.name)),
            ("Asked", Cell::figure(Some(run.config.positions))),
            ("Positions", percent(run.scores.positions)),
            ("Puzzles", percent(run.scores.puzzles)),
            ("Cost", Cell::figure(Some(dollars(run.cost_usd())))),
        ]);
    }
    if runs.is_empty() { NO_RUNS.to_owned() } else { sheet.table() }
}

/// How many calls an experiment will make.
pub fn forecast(&Forecast { target_calls, meta_calls, stored, .. }: &Forecast) -> String {
    let calls = |[least, most]: [u64; 2]| {
        if least == most { count(most, "call") } else { format!("{least} to {most} calls") }
    };
    let meta =
        (meta_calls[1] > 0).then(|| format!(", and {} to the meta-model", calls(meta_calls)));
    let stored =
        (stored > 0).then(|| format!(" At least {stored} are stored already, and cost nothing."));
    let (meta, stored) = (meta.unwrap_or_default(), stored.unwrap_or_default());
    format!("It makes {} to the model{meta}.{stored}", calls(target_calls))
}

pub fn progress(Progress { phase, calls, cost_usd }: Progress) -> String {
    let cost = if cost_usd > 0.0 { format!(", ${cost_usd:.4}") } else { String::new() };
    format!("{}: {calls} calls{cost}", phase.to_string().replace('_', " "))
}

/// The games of a prompted model, and its results in them.
pub fn rollouts(RolloutResults { games, record, usage }: &RolloutResults) -> String {
    let mut sheet = Sheet::default();
    for game in games {
        sheet.row([
            ("Id", Cell::figure(Some(game.id))),
            ("White", Cell::text(&game.white)),
            ("Black", Cell::text(&game.black)),
            ("Result", Cell::text(result(game.result))),
            ("Ending", Cell::text(game.termination.words())),
            ("Plies", Cell::figure(Some(game.plies))),
        ]);
    }
    format!(
        "{}\n\nThe model won {}, drew {} and lost {}, in {}. Cost: {}.\nTo see a game: chessbench game ID",
        sheet.table(),
        record.wins,
        record.draws,
        record.losses,
        count(usage.calls, "call"),
        dollars(usage.cost_usd),
    )
}
