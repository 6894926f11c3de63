//! Carrying a series on under the terms that it began with, and with any price that was added since.

use llm::{Journal, Terms};

use crate::{Error, context::SeriesContext, series::OPPONENT_PREFIX, team::Role};

impl SeriesContext<'_> {
    /// Has each model keep the terms of its first reply, and prices the requests that had no cost.
    pub(crate) fn take_up(&self) -> Result<(), Error> {
        let requests = self.archive.requests(self.series)?;
        for (clients, is_opponent) in self.clients.iter().zip([false, true]) {
            // The helper may be a clone of the main client, whose terms then hold for both.
            for (client, is_helper) in [(&clients.helper, true), (&clients.main, false)] {
                let own = requests.iter().filter(|request| {
                    let helps = request.agent.ends_with(&Role::Research.to_string());
                    request.agent.starts_with(OPPONENT_PREFIX) == is_opponent
                        && (helps || request.is_reflection) == is_helper
                });
                let mut terms: Option<Terms> = None;
                for request in own {
                    let price = client.price().filter(|_| request.cost_usd.is_none());
                    let file = self.archive.journal(self.series, &request.path);
                    if terms.is_some() && price.is_none() || !file.exists() {
                        continue;
                    }
                    let mut journal = Journal::open(file)?;
                    terms = terms.or_else(|| journal.transcript().terms().cloned());
                    if let Some(price) = price {
                        journal.apply_price(price)?;
                        self.archive
                            .update_spent(request.id, journal.transcript().totals().spent())?;
                    }
                }
                terms.inspect(|terms| client.keep_terms(terms));
            }
        }
        Ok(())
    }
}
