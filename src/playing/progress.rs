//! Showing a tournament as it runs: a bar on a terminal, and a line for each game in a pipe.

use indicatif::{HumanDuration, ProgressBar};
use play::{Observer, Placing, WorkerStatus};
use report::outcomes;
use store::GameSummary;

use crate::{bars, output};

pub struct Progress {
    pub bar: ProgressBar,
    /// The workers that were last seen.
    pub workers: Option<Vec<WorkerStatus>>,
}

impl Observer for Progress {
    fn started(&mut self, games: Option<u64>) {
        let template = match games {
            Some(games) => {
                self.bar.set_length(games);
                "{bar:24} {pos}/{len} games, {elapsed}{left}  {wide_msg}{prefix}"
            }
            None => "{spinner} {pos} games, {elapsed}  {wide_msg}{prefix}",
        };
        self.bar.set_style(bars::style(template));
    }

    fn stored(&mut self, game: &GameSummary, void: Option<&str>) {
        let line = outcomes::of_game(game);
        if let Some(reason) = void {
            return self.note(&format!("{line}: {reason}; it will be played again"));
        }
        self.bar.inc(1);
        if self.bar.is_hidden() {
            let of = self.bar.length().map(|games| format!("/{games}")).unwrap_or_default();
            output::note(format_args!("[{}{of}] {line}", self.bar.position()));
        } else {
            self.bar.set_message(line);
        }
    }

    fn placing(&mut self, newcomers: &[Placing], games_left: u64) {
        self.bar.set_length(self.bar.position() + games_left);
        let places = outcomes::of_placings(newcomers);
        if !self.bar.is_hidden() {
            self.bar.set_message(places);
        } else if !places.is_empty() && self.bar.position() > 0 && games_left > 0 {
            let left = self.bar.elapsed().mul_f64(games_left as f64 / self.bar.position() as f64);
            output::note(format_args!("  {places}; about {} left", HumanDuration(left)));
        }
    }

    fn note(&mut self, text: &str) {
        self.bar.suspend(|| output::note(text));
    }

    /// A terminal shows them under the bar. A pipe hears of each that comes or goes.
    fn workers(&mut self, workers: &[WorkerStatus]) {
        let before = self.workers.replace(workers.to_vec());
        if workers.is_empty() && before.as_ref().is_none_or(|before| !before.is_empty()) {
            self.note(outcomes::NO_WORKER);
        }
        match self.bar.is_hidden() {
            true => {
                outcomes::of_arrivals(&before.unwrap_or_default(), workers).for_each(output::note)
            }
            false => self.bar.set_prefix(outcomes::of_workers(workers)),
        }
    }

    fn tick(&mut self) {
        self.bar.tick();
    }

    fn stopping(&mut self, in_hand: u64) {
        if self.workers.as_ref().is_none_or(|all| !all.is_empty()) {
            let games = output::count(in_hand, "game");
            self.note(&format!("Finishing the {games} in hand. Press Ctrl-C again to stop now."));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
