//! Showing a tournament as it runs: a bar on a terminal, and a line for each game in a pipe.

use indicatif::{HumanDuration, ProgressBar};
use serde::Serialize;
use store::GameSummary;
use tournament::{Observer, Placing, WorkerStatus};

use crate::{bars, interrupt, output};

/// What one command added to the home.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Played {
    /// The games that were played to an end.
    pub played: u64,
    /// Those of them that were lost by forfeit.
    pub forfeits: u64,
    /// The games that were void, and so did not count.
    pub void: u64,
    /// Whether the user stopped it.
    pub interrupted: bool,
}

/// Is told of each game, and says whether that is enough.
type Enough<'a> = Box<dyn FnMut(&GameSummary) -> bool + 'a>;

pub struct Progress<'a> {
    bar: ProgressBar,
    played: Played,
    enough: Enough<'a>,
    had_enough: bool,
    /// The names of the workers that were last seen.
    workers: Option<Vec<String>>,
}

impl<'a> Progress<'a> {
    pub fn new() -> Progress<'a> {
        Progress::until(|_| false)
    }

    /// Also ends the tournament once `enough` says so of a game.
    pub fn until(enough: impl FnMut(&GameSummary) -> bool + 'a) -> Progress<'a> {
        let bar = bars::spinner();
        Progress {
            bar,
            played: Played::default(),
            enough: Box::new(enough),
            had_enough: false,
            workers: None,
        }
    }

    pub fn played(&self) -> Played {
        self.played
    }
}

impl Observer for Progress<'_> {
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
        let result = output::result(game.result);
        let GameSummary { id, white, black, time_control, termination, .. } = game;
        let line = format!(
            "game {id}: {white} - {black} {result} ({time_control}, {})",
            termination.words()
        );
        if let Some(reason) = void {
            self.played.void += 1;
            return self.note(&format!("{line}: {reason}; it will be played again"));
        }
        self.played.played += 1;
        self.played.forfeits += u64::from(game.forfeited_by.is_some());
        self.had_enough |= (self.enough)(game);
        self.bar.inc(1);
        if self.bar.is_hidden() {
            let of = self.bar.length().map(|games| format!("/{games}")).unwrap_or_default();
            output::note(format_args!("[{}{of}] {line}", self.played.played));
        } else {
            self.bar.set_message(line);
        }
    }

    fn placing(&mut self, newcomers: &[Placing], games_left: u64) {
        self.bar.set_length(self.played.played + games_left);
        let known = newcomers.iter().filter(|new| new.estimate.low.or(new.estimate.high).is_some());
        let place = |new: &Placing| format!("{} {}", new.name, report::in_words(new.estimate));
        let places = known.map(place).collect::<Vec<_>>().join(", ");
        if !self.bar.is_hidden() {
            self.bar.set_message(places);
        } else if !places.is_empty() && self.played.played > 0 && games_left > 0 {
            let left = self.bar.elapsed().mul_f64(games_left as f64 / self.played.played as f64);
            output::note(format_args!("  {places}; about {} left", HumanDuration(left)));
        }
    }

    fn note(&mut self, text: &str) {
        self.bar.suspend(|| output::note(text));
    }

    /// A terminal shows them under the bar. A pipe hears of each that comes or goes.
    fn workers(&mut self, workers: &[WorkerStatus]) {
        const SHOWN: usize = 12;
        let names: Vec<_> = workers.iter().map(|worker| worker.name.clone()).collect();
        let before = self.workers.replace(names.clone());
        if names.is_empty() && before.as_ref().is_none_or(|before| !before.is_empty()) {
            self.note(
                "There is no worker. Start one on each machine: chessbench worker --nats URL",
            );
        }
        let describe = |worker: &WorkerStatus| {
            let WorkerStatus { name, jobs, relative_speed, in_hand, .. } = worker;
            let games =
                in_hand.iter().map(|round| round.game.as_str()).collect::<Vec<_>>().join(", ");
            let (cores, busy) = (output::count((*jobs).into(), "core"), in_hand.len());
            format!(
                "{name:.40}: {cores} at {relative_speed:.2} of this machine's speed, {busy} busy  {games:.60}"
            )
        };
        if self.bar.is_hidden() {
            let before = before.unwrap_or_default();
            for new in workers.iter().filter(|worker| !before.contains(&worker.name)) {
                output::note(format_args!("worker {}", describe(new).trim_end()));
            }
            for gone in before.iter().filter(|name| !names.contains(name)) {
                output::note(format_args!("worker {gone:.40} has gone"));
            }
        } else {
            let more =
                workers.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
            let lines = workers.iter().take(SHOWN).map(describe).chain(more);
            self.bar.set_prefix(
                lines.map(|line| format!("\n  {}", output::clean(&line))).collect::<String>(),
            );
        }
    }

    fn should_stop(&mut self, in_hand: u64) -> bool {
        self.bar.tick();
        self.played.interrupted = interrupt::requested();
        if self.played.interrupted && self.workers.as_ref().is_none_or(|all| !all.is_empty()) {
            let games = output::count(in_hand, "game");
            self.note(&format!("Finishing the {games} in hand. Press Ctrl-C again to stop now."));
        }
        self.played.interrupted || self.had_enough
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
