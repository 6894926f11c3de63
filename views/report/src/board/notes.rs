//! What is said above and below a board.

use records::{Backend, EditionName, Pool};
use standings::FreedAnchor;

use super::{gains::Gain, leaderboard::Leaderboard};
use crate::{count, first_few, in_words};

impl Leaderboard {
    /// What is said when the rungs are asked for, and none is in the fit.
    pub const NO_RUNGS: &str = "No rung is in this fit. The ladder's opponents join the standard pool with the first \
        `bench` or `compete --schedule informative`. `chessbench ladder` shows their own games.";

    /// What is said above the engines that have at most a bound.
    pub const UNRANKED: &str = "These engines have no finite rating yet, and so no rank:";

    /// Which games were rated, or how to get some.
    pub fn heading(&self) -> String {
        let games = count(self.standings.games, "game");
        let control = self.time_control.map(|control| format!(" at {control}")).unwrap_or_default();
        let forfeits = if self.without_forfeits { ", forfeits left out" } else { "" };
        let Some(pool) = &self.pool else { return format!("Rated {games}{forfeits}.") };
        let others: Vec<_> = self.pools_with_games.iter().map(Pool::to_string).collect();
        let next = match (self.standings.games, others.join("`, `")) {
            (1.., _) => String::new(),
            _ if self.pools_with_games.contains(pool) => {
                " It has games at other controls.".to_owned()
            }
            (_, pools) if !pools.is_empty() => {
                format!(" These have games; choose one with --pool: `{pools}`.")
            }
            _ if self.standings.engines.iter().any(|line| !line.anchored) => {
                " `chessbench compete` plays some.".to_owned()
            }
            _ => " Start with `chessbench bench MODEL` or `chessbench demo`.".to_owned(),
        };
        let edition = self.edition.filter(|it| !it.is_standard());
        let edition = edition
            .map(|it| format!("This is the board of the {it} edition. "))
            .unwrap_or_default();
        format!("{edition}The pool `{pool}` has {games}{control}{forfeits}.{next}")
    }

    /// All that a reader should know beside the ratings, a sentence or two each.
    pub fn notes(&self) -> Vec<String> {
        let standings = &self.standings;
        let mut notes: Vec<_> =
            self.unreadable.iter().map(|why| format!("Warning: {why}.")).collect();
        for model in self.models.iter().filter(|model| model.runs.len() > 1) {
            notes.push(format!("{} has {}.", model.name, model.in_words()));
        }
        for model in &self.models {
            let failed = model.runs.iter().find(|run| run.entry && run.engine.is_none());
            notes.extend(failed.map(|run| format!("No engine: {} ({}).", model.name, run.status)));
        }
        notes.extend(self.gains.iter().map(Gain::in_words));
        let other = EditionName::ALL.into_iter().find(|&it| Some(it) != self.edition);
        notes.extend(other.filter(|_| !standings.unlisted.is_empty()).map(|other| {
            format!("The {other} edition has a board of its own, on the same scale: `chessbench leaderboard --edition {other}`.")
        }));
        notes.extend(self.withdrawn.iter().map(|(run, why)| format!("Withdrawn: {run} ({why}).")));
        if let Some(left_out) = &self.left_out {
            let reasons = [(left_out.unfinished, "unfinished"), (left_out.unnamed, UNNAMED)];
            let reasons = reasons.into_iter().filter(|(games, _)| *games > 0);
            notes.extend(reasons.map(|(n, why)| format!("Left out: {} {why}.", count(n, "game"))));
            let numbers = left_out.games.iter().map(|number| format!("game {number}"));
            let which = first_few(left_out.unfinished + left_out.unnamed, numbers);
            notes.extend((!which.is_empty()).then(|| format!("Not rated: {which}.")));
        }
        if standings.games > 0 && self.pool.as_ref().is_some_and(Pool::is_imported) {
            notes.push("These games were refereed elsewhere.".to_owned());
        }
        if standings.games > 0 && self.pool == Some(Pool::board(Backend::Wasm)) {
            notes.push(
                "These games were played in virtual time, with the anchors at fixed nodes, so their \
                 ratings are not comparable with native ones. `chessbench verify --all` replays them."
                    .to_owned(),
            );
        }
        if let Some(centre) = standings.centred_on {
            notes.push(format!("No anchor plays, so the ratings are centred on {centre}."));
        }
        if let Some(elo) = standings.white_advantage {
            notes.push(format!("White's advantage fits at {elo:+.0} Elo."));
        }
        if !standings.rungs.is_empty() && standings.ladder_games > 0 {
            let (rungs, games) = (standings.rungs.len(), standings.ladder_games);
            notes.push(format!(
                "The ladder's {rungs} rungs, which are opponents of known strength, and their {games} games with each other are also rated. `chessbench leaderboard --rungs` lists them."
            ));
        }
        notes.extend(self.anchor_verdict());
        notes
    }

    /// What the anchor check found, if the games contradict a pin. Of several, it names the highest.
    fn anchor_verdict(&self) -> Option<String> {
        let contradicted = self.standings.anchor_check.iter().filter(|anchor| anchor.disagrees);
        let FreedAnchor { name, pinned, freed, .. } =
            contradicted.max_by(|a, b| a.pinned.total_cmp(&b.pinned))?;
        let place = format!("{}{}", if freed.elo.is_some() { "at " } else { "" }, in_words(*freed));
        Some(format!(
            "Warning: {name} is fixed at {pinned:.0}, but the games put it {place}. That distorts the ratings, \
             so compare engines by the column \"One anchor\"."
        ))
    }

    /// Whether the games put any anchor elsewhere than its pin.
    pub fn pins_disagree(&self) -> bool {
        self.standings.anchor_check.iter().any(|anchor| anchor.disagrees)
    }
}

const UNNAMED: &str = "without two named players";
