//! SIMBA: sample answers, and where they disagree add a demonstration or a rule.

use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;
use serde::{Deserialize, Serialize};

use super::{
    algorithm::{Algorithm, Answer, CallEstimate, Examples, Study, first_best, in_range, share},
    meta::{between, feedback, tagged, task},
};
use crate::{Demo, Error, Position, Prompt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The positions of a step.
    bsize: usize,
    /// How often each position is answered. A step makes one candidate more than this.
    num_candidates: usize,
    max_steps: usize,
    max_demos: usize,
    /// The temperature of the softmax by which a prompt is picked from the pool.
    temperature: f64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { bsize: 32, num_candidates: 6, max_steps: 8, max_demos: 4, temperature: 0.2 }
    }
}

/// Prompts with their scores. The first is the base, which counts as 0.
type Pool = Vec<(Prompt, f64)>;

/// The sampled answers to one position, the right ones first.
struct SampledAnswers<'a> {
    position: &'a Position,
    answers: Vec<Answer>,
}

impl SampledAnswers<'_> {
    fn best(&self) -> &Answer {
        &self.answers[0]
    }

    fn worst(&self) -> &Answer {
        &self.answers[self.answers.len() - 1]
    }

    /// How much there is to learn from it.
    fn instructiveness(&self) -> [f64; 3] {
        let (best, worst) = (score(self.best()), score(self.worst()));
        [best - worst, best, best - share(&self.answers)]
    }
}

fn score(answer: &Answer) -> f64 {
    f64::from(u8::from(answer.is_right()))
}

/// A percentile of sorted values, by linear interpolation.
fn percentile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

impl Settings {
    /// One of the best of the pool, or the base.
    fn pick<'a>(&self, pool: &'a Pool, random: &mut ChaCha8Rng) -> &'a Prompt {
        let mut top = Vec::from_iter(0..pool.len());
        top.sort_by(|&a, &b| pool[b].1.total_cmp(&pool[a].1));
        top.truncate(self.num_candidates);
        if !top.contains(&0) {
            top.pop();
            top.push(0);
        }
        let weight = |&at: &usize| ((pool[at].1 - pool[top[0]].1) / self.temperature).exp();
        &pool[*top.choose_weighted(random, weight).expect("the first has weight 1")].0
    }

    /// Answers a batch several times over. Returns each position's answers, the most instructive
    /// first, and the 10th and the 90th percentile of all the scores.
    fn sample<'a>(
        &self,
        study: &mut Study,
        pool: &Pool,
        batch: &'a [Position],
    ) -> Result<(Vec<SampledAnswers<'a>>, [f64; 2]), Error> {
        let repeated =
            batch.iter().flat_map(|position| std::iter::repeat_n(position, self.num_candidates));
        let questions: Vec<_> =
            repeated.map(|position| (self.pick(pool, &mut study.random), position)).collect();
        let answers = study.caller.ask_target(&questions, true)?;
        let mut scores: Vec<_> = answers.iter().map(score).collect();
        scores.sort_by(f64::total_cmp);
        let bucket = |(position, answers): (&'a Position, &[Answer])| {
            let mut answers = answers.to_vec();
            answers.sort_by_key(|answer| !answer.is_right());
            SampledAnswers { position, answers }
        };
        let mut buckets: Vec<_> =
            batch.iter().zip(answers.chunks(self.num_candidates)).map(bucket).collect();
        buckets.sort_by(|a, b| {
            b.instructiveness().partial_cmp(&a.instructiveness()).expect("scores are numbers")
        });
        Ok((buckets, [0.1, 0.9].map(|share| percentile(&scores, share))))
    }

    fn drop_demos(&self, prompt: &mut Prompt, random: &mut ChaCha8Rng) {
        let (held, limit) =
            (prompt.demos.len(), if self.max_demos > 0 { self.max_demos } else { 3 });
        let drawn =
            Poisson::new(held as f64 / limit as f64).map_or(0.0, |poisson| random.sample(poisson));
        let count = (drawn as usize).max((held >= limit).into()).min(held);
        let dropped: Vec<_> = (0..count).map(|_| random.random_range(0..held)).collect();
        let kept = prompt.demos.drain(..).enumerate().filter(|(at, _)| !dropped.contains(at));
        prompt.demos = kept.map(|(_, demo)| demo).collect();
    }

    /// A prompt of the pool with one edit, or as it was if the edit has nothing to go on. It is `None` if the
    /// meta-model gave no advice.
    fn edit(
        &self,
        study: &mut Study,
        pool: &Pool,
        bucket: &SampledAnswers,
        [low, high]: [f64; 2],
    ) -> Result<Option<Prompt>, Error> {
        let mut prompt = self.pick(pool, &mut study.random).clone();
        self.drop_demos(&mut prompt, &mut study.random);
        let (best, worst) = (bucket.best(), bucket.worst());
        if self.max_demos > 0 && study.random.random_bool(0.5) {
            let demo = Demo::bootstrapped(bucket.position, &best.text);
            prompt.demos.extend((score(best) > low).then_some(demo));
        } else if score(best) > low && score(worst) < high {
            let reply = study.ask_meta(ask_for_a_rule(&prompt, bucket))?;
            let Some(advice) = between(&reply, "advice") else { return Ok(None) };
            prompt.instruction += &format!("\n\n{advice}");
        }
        Ok(Some(prompt))
    }

    /// The places, among the base and the winners of `steps` steps, of those that are scored at the end.
    fn finalists(&self, steps: usize) -> Vec<usize> {
        let place = |at: usize| {
            ((at * steps) as f64 / self.num_candidates as f64).round_ties_even() as usize
        };
        let mut places: Vec<_> = (0..=self.num_candidates).map(place).collect();
        places.dedup();
        places
    }
}

fn ask_for_a_rule(prompt: &Prompt, bucket: &SampledAnswers) -> String {
    let show = |tag, answer: &Answer| {
        let feedback = feedback(answer, bucket.position, false);
        tagged(tag, &format!("{}\nScore: {}\nFeedback: {feedback}", answer.text, score(answer)))
    };
    format!(
        "{}\n{}\n\nIt was asked one position several times.\n{}\nThe solution is {}.\n{}\n{}\n\nFirst discuss \
         what set the better answer apart. Then, between <advice> and </advice>, write advice to be added \
         to the instruction. The model will not see this position again, so the advice must hold for others like it.",
        task(),
        tagged("current", &prompt.instruction),
        tagged("position", &bucket.position.question()),
        bucket.position.reference,
        show("better", bucket.best()),
        show("worse", bucket.worst()),
    )
}

impl Algorithm for Settings {
    fn check(&self, examples: &Examples) -> Result<(), String> {
        in_range(&[
            ("bsize", self.bsize, 1),
            ("num_candidates", self.num_candidates, 1),
            ("max_steps", self.max_steps, 1),
            ("max_demos", self.max_demos, 0),
        ])?;
        if examples.train.len() < self.bsize {
            return Err(format!(
                "bsize is over the {} positions of training",
                examples.train.len()
            ));
        }
        (self.temperature > 0.0).then_some(()).ok_or("temperature must be above 0".to_owned())
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let candidates = (self.num_candidates + 1).min(self.bsize);
        let calls = self.max_steps * (self.num_candidates + candidates) * self.bsize
            + self.finalists(self.max_steps).len() * examples.train.len();
        CallEstimate { target: (calls, calls), meta: (0, self.max_steps * candidates) }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        let (mut pool, mut winners) = (vec![(Prompt::default(), 0.0)], vec![Prompt::default()]);
        let mut unused = Vec::new();
        for _ in 0..self.max_steps {
            if unused.len() < self.bsize {
                unused.clone_from(&study.examples.train);
                unused.shuffle(&mut study.random);
            }
            let batch: Vec<_> = unused.drain(..self.bsize).collect();
            let (buckets, bounds) = self.sample(study, &pool, &batch)?;
            let mut candidates = Vec::new();
            for bucket in &buckets {
                if candidates.len() <= self.num_candidates {
                    candidates.extend(self.edit(study, &pool, bucket, bounds)?);
                }
            }
            let scores = study.scores(&candidates, &batch)?;
            winners.extend(candidates.get(first_best(scores.iter().copied())).cloned());
            pool.extend(candidates.into_iter().zip(scores));
        }
        let finalists = self.finalists(winners.len() - 1).into_iter().map(|at| winners[at].clone());
        study.best(finalists.collect(), &study.examples.train)
    }
}
