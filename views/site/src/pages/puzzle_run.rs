//! A puzzle run, with its prompt and its wrong answers.

use puzzles::{AnswerRow, Ledger, Run, Verdict};
use serde_json::json;

use crate::{Error, diagram::diagram, site::Site, slug::slug};

const ANSWERS_A_PAGE: usize = 200;

/// The name of each page of a run.
pub(crate) fn answer_pages(run: &Run) -> Vec<String> {
    let (first, wrong) = (slug(&run.name), run.scores.positions.of - run.scores.positions.right);
    let further =
        (2..=(wrong as usize).div_ceil(ANSWERS_A_PAGE)).map(|page| format!("{first}--{page}"));
    [first.clone()].into_iter().chain(further).collect()
}

impl Site {
    /// `page` counts from 0.
    pub fn puzzle_run(&self, ledger: &Ledger, run: &Run, page: usize) -> Result<Vec<u8>, Error> {
        let mut wrong = ledger.rows(run)?;
        wrong.retain(|row| row.judgement.verdict != Verdict::Correct);
        let show = |row: &AnswerRow| {
            let played = row.judgement.played.as_deref().unwrap_or("");
            let arrows = [("right", &*row.position.reference), ("played", played)];
            let mut json = json!(row);
            json["board"] = diagram(&row.position.fen, None, &arrows);
            json["question"] = row.position.question().into();
            json["regret"] = json!(report::puzzles::regret_of(row));
            // In place of a reply stand the server's words, which may name it.
            if row.judgement.verdict == Verdict::Error {
                json["reply"] = "The request failed.".into();
            }
            json
        };
        let shown = wrong.iter().skip(page * ANSWERS_A_PAGE).take(ANSWERS_A_PAGE);
        let page = json!({
            "run": run.name, "prompt": run.prompt, "system": run.prompt.system(run.config.is_choice()),
            "facts": report::puzzles::facts(run), "breakdown": report::puzzles::breakdown(run),
            "wrong": shown.map(show).collect::<Vec<_>>(), "all_wrong": wrong.len(),
            "pages": answer_pages(run), "page": page,
        });
        self.render("puzzle_run.html", "../", page)
    }
}
