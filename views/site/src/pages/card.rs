use std::sync::Arc;

use records::Pool;
use report::{Card, DEFAULT_PRECISION, Leaderboard};
use serde_json::json;

use crate::{
    Error,
    site::Site,
    slug::{Scope, slug},
};

impl Site {
    /// The boards whose models have cards: one for each back end and edition that a run was made for.
    pub fn boards_with_cards(&self) -> Result<Vec<Arc<Leaderboard>>, Error> {
        let runs = self.home_runs().all()?;
        let mut scopes = Vec::new();
        for model in runs.iter().map(|run| &run.model) {
            let scope = Scope { edition: model.edition, ..Scope::of(Pool::board(model.backend)) };
            if !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }
        scopes.iter().map(|scope| self.board(scope)).collect()
    }

    /// The card of the model whose name has this slug, as `html` or `json`.
    pub fn card(&self, name: &str, form: &str) -> Result<Vec<u8>, Error> {
        for board in self.boards_with_cards()? {
            let Some(model) = board.models.iter().find(|model| slug(&model.name) == name) else {
                continue;
            };
            let card = Card::new(self.home_runs(), &board, model, DEFAULT_PRECISION)?;
            let hidden = |text: String| Ok(self.paths.hide(&text).into_owned().into_bytes());
            return match form {
                "json" => hidden(store::to_json(&card)),
                _ => {
                    let page =
                        json!({"card": card, "facts": card.facts(), "markdown": card.markdown()});
                    self.render("card.html", "../", page)
                }
            };
        }
        Err(Error::NotFound)
    }
}
