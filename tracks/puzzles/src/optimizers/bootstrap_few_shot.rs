//! BootstrapFewShot: the target's own right answers become demonstrations. Nothing is evaluated.

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::algorithm::{Algorithm, CallEstimate, Examples, Study, in_range};
use crate::{Demo, Error, Position, Prompt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(super) max_bootstrapped_demos: usize,
    /// Labelled demonstrations fill the prompt up to this many in all.
    pub(super) max_labeled_demos: usize,
    /// How often a position is tried. Every try but the first is at temperature 1.
    pub(super) max_rounds: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { max_bootstrapped_demos: 4, max_labeled_demos: 16, max_rounds: 1 }
    }
}

/// A sample of the positions with their reference moves. It does not depend on the run's seed.
pub(super) fn labelled(positions: &[Position], count: usize) -> Vec<Demo> {
    positions.sample(&mut ChaCha8Rng::seed_from_u64(0), count).map(Demo::labelled).collect()
}

impl Settings {
    /// Walks `train` in order until enough of it has been answered rightly.
    pub(super) fn bootstrap(
        &self,
        study: &mut Study,
        train: &[Position],
    ) -> Result<Vec<Demo>, Error> {
        let teaching = labelled(train, self.max_labeled_demos);
        let (mut demos, mut rest) = (Vec::new(), Vec::new());
        for position in train {
            let mut found = None;
            if demos.len() < self.max_bootstrapped_demos {
                let question = position.question();
                let others = teaching.iter().filter(|demo| demo.question != question).cloned();
                let teacher = Prompt::default().with(others.collect());
                for round in 0..self.max_rounds {
                    let answers = study.caller.ask_target(&[(&teacher, position)], round > 0)?;
                    found = answers.into_iter().find(|answer| answer.is_right());
                    if found.is_some() {
                        break;
                    }
                }
            }
            match found {
                Some(answer) => demos.push(Demo::bootstrapped(position, &answer.text)),
                None => rest.push(position.clone()),
            }
        }
        demos.extend(labelled(&rest, self.max_labeled_demos.saturating_sub(demos.len())));
        Ok(demos)
    }

    /// The most calls that one walk takes.
    pub(super) fn longest_walk(&self, examples: &Examples) -> usize {
        if self.max_bootstrapped_demos == 0 { 0 } else { examples.train.len() * self.max_rounds }
    }
}

impl Algorithm for Settings {
    fn check(&self, _: &Examples) -> Result<(), String> {
        in_range(&[
            ("max_bootstrapped_demos", self.max_bootstrapped_demos, 0),
            ("max_labeled_demos", self.max_labeled_demos, 0),
            ("max_rounds", self.max_rounds, 1),
        ])
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let least = self.max_bootstrapped_demos.min(examples.train.len());
        CallEstimate { target: (least, self.longest_walk(examples)), meta: (0, 0) }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        Ok(Prompt::default().with(self.bootstrap(study, &study.examples.train)?))
    }
}
