//! BootstrapFewShotWithRandomSearch: many sets of demonstrations, of which validation picks one.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    algorithm::{Algorithm, CallEstimate, Examples, Study, in_range},
    bootstrap_few_shot::{self, labelled},
};
use crate::{Demo, Error, Prompt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    max_bootstrapped_demos: usize,
    max_labeled_demos: usize,
    max_rounds: usize,
    /// How many sets come from shuffled training, besides the three that always stand first.
    num_candidate_programs: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            max_bootstrapped_demos: 4,
            max_labeled_demos: 16,
            max_rounds: 1,
            num_candidate_programs: 16,
        }
    }
}

impl Settings {
    fn walk(&self) -> bootstrap_few_shot::Settings {
        let Settings { max_bootstrapped_demos, max_labeled_demos, max_rounds, .. } = *self;
        bootstrap_few_shot::Settings { max_bootstrapped_demos, max_labeled_demos, max_rounds }
    }
}

/// `count` sets: none, labelled ones, a walk of `train` as it is, and then walks of shuffled copies
/// that stop at a random number of successes. `generator` gives each of those its randomness.
pub(super) fn demo_sets(
    study: &mut Study,
    walk: bootstrap_few_shot::Settings,
    count: usize,
    generator: fn(&mut Study, u64) -> ChaCha8Rng,
) -> Result<Vec<Vec<Demo>>, Error> {
    let train = &study.examples.train;
    let set = |index: usize| match index {
        0 => Ok(Vec::new()),
        1 => Ok(labelled(train, walk.max_labeled_demos)),
        2 => walk.bootstrap(study, train),
        _ => {
            let (mut random, mut shuffled) = (generator(study, index as u64 - 3), train.to_vec());
            shuffled.shuffle(&mut random);
            let most = walk.max_bootstrapped_demos;
            let max_bootstrapped_demos = random.random_range(most.min(1)..=most);
            bootstrap_few_shot::Settings { max_bootstrapped_demos, ..walk }
                .bootstrap(study, &shuffled)
        }
    };
    (0..count).map(set).collect()
}

impl Algorithm for Settings {
    fn check(&self, examples: &Examples) -> Result<(), String> {
        in_range(&[("num_candidate_programs", self.num_candidate_programs, 0)])?;
        self.walk().check(examples)
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let scoring = (self.num_candidate_programs + 3) * examples.validation.len();
        let walks = (self.num_candidate_programs + 1) * self.walk().longest_walk(examples);
        CallEstimate { target: (scoring, scoring + walks), meta: (0, 0) }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        let count = self.num_candidate_programs + 3;
        let sets = demo_sets(study, self.walk(), count, |_, seed| ChaCha8Rng::seed_from_u64(seed))?;
        let candidates = sets.into_iter().map(|demos| Prompt::default().with(demos));
        study.best(candidates.collect(), &study.examples.validation)
    }
}
