//! What sets each optimizer apart, and its exact number of calls, with 200 positions of training and
//! 60 of validation.

use std::collections::HashSet;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::*;
use crate::{Judgement, Position, Prompt, Verdict, prompt::answer};

const T: usize = 200;
const V: usize = 60;

enum Heard {
    /// A batch for the target: how many calls it has, and whether they are sampled.
    Target(usize, bool),
    Meta(String),
}

/// A target that is right when `is_right` says so of a prompt, a position's number and a call's.
struct Script {
    is_right: fn(&Prompt, usize, usize) -> bool,
    heard: Vec<Heard>,
    calls: usize,
    asked: HashSet<usize>,
}

impl ModelCaller for Script {
    fn ask_target(&mut self, questions: &[Question], sampled: bool) -> Result<Vec<Answer>, Error> {
        self.heard.push(Heard::Target(questions.len(), sampled));
        let reply = |&(prompt, position): &Question| {
            let number = position.puzzle.parse().unwrap();
            self.calls += 1;
            self.asked.insert(number);
            let (verdict, uci) = match (self.is_right)(prompt, number, self.calls) {
                true => (Verdict::Correct, "a1a2"),
                false => (Verdict::Wrong, "a1b1"),
            };
            Answer {
                text: format!("I say {}", answer(uci)),
                judgement: Judgement { verdict, played: Some(uci.into()) },
            }
        };
        Ok(questions.iter().map(reply).collect())
    }

    fn ask_meta(&mut self, requests: &[String], _: Option<f64>) -> Result<Vec<String>, Error> {
        let reply = |request: &String| {
            self.heard.push(Heard::Meta(request.clone()));
            format!(
                "<instruction>idea {0}</instruction><advice>rule {0}</advice>",
                self.heard.len()
            )
        };
        Ok(requests.iter().map(reply).collect())
    }
}

impl Script {
    fn requests(&self) -> Vec<&str> {
        self.heard
            .iter()
            .filter_map(|it| if let Heard::Meta(text) = it { Some(&**text) } else { None })
            .collect()
    }

    fn batches(&self) -> Vec<usize> {
        self.heard
            .iter()
            .filter_map(|it| if let Heard::Target(size, _) = it { Some(*size) } else { None })
            .collect()
    }

    fn saw_validation(&self) -> bool {
        self.asked.iter().any(|&number| number >= T)
    }
}

fn examples(validation: usize) -> Examples {
    let position = |number: usize| Position {
        puzzle: number.to_string(),
        reference: "a1a2".into(),
        ..Position::open(format!("7k/7p/8/8/8/8/8/K7 w - - 0 {}", number + 1))
    };
    Examples {
        train: (0..T).map(position).collect(),
        validation: (T..T + validation).map(position).collect(),
    }
}

/// Compiles, and checks the calls against the budget that `--dry-run` gives.
fn compile(settings: Value, is_right: fn(&Prompt, usize, usize) -> bool) -> (Prompt, Script) {
    let (optimizer, examples): (Optimizer, _) =
        (serde_json::from_value(settings).unwrap(), examples(V));
    optimizer.algorithm().check(&examples).unwrap();
    let mut script = Script { is_right, heard: Vec::new(), calls: 0, asked: HashSet::new() };
    let random = ChaCha8Rng::seed_from_u64(42);
    let study = &mut Study { caller: &mut script, examples: &examples, random };
    let prompt = optimizer.algorithm().compile(study).unwrap();
    let CallEstimate { target, meta } = optimizer.algorithm().estimate_calls(&examples);
    assert!((target.0..=target.1).contains(&script.calls), "{} of {target:?}", script.calls);
    assert!(
        (meta.0..=meta.1).contains(&script.requests().len()),
        "{} of {meta:?}",
        script.requests().len()
    );
    (prompt, script)
}

fn bootstrapped(prompt: &Prompt) -> Vec<bool> {
    prompt.demos.iter().map(|demo| demo.bootstrapped).collect()
}

#[test]
fn bootstrap_few_shot_stops_at_four_successes() {
    let settings = json!({"method": "bootstrap_few_shot"});
    let (prompt, script) = compile(settings.clone(), |_, _, _| true);
    assert_eq!(
        (script.calls, bootstrapped(&prompt)),
        (4, [vec![true; 4], vec![false; 12]].concat())
    );
    assert!(
        prompt.demos[0].answer.starts_with("I say")
            && prompt.instruction == Prompt::default().instruction
    );

    // This target copies a demonstration of its own position, and must never be given one.
    let copies = |prompt: &Prompt, number, _| {
        prompt.demos.iter().any(|it| it.question.contains(&format!(" 0 {}\n", number + 1)))
    };
    let (prompt, script) = compile(settings, copies);
    assert_eq!(
        (script.calls, bootstrapped(&prompt), script.saw_validation()),
        (T, vec![false; 16], false)
    );

    let (_, script) =
        compile(json!({"method": "bootstrap_few_shot", "max_rounds": 2}), |_, _, call| {
            call % 2 == 0
        });
    assert!(
        script.calls == 8
            && matches!(script.heard[..2], [Heard::Target(.., false), Heard::Target(.., true)])
    );
}

#[test]
fn random_search_keeps_the_base_unless_demonstrations_help() {
    let settings = json!({"method": "bootstrap_random_search"});
    let (prompt, script) = compile(settings.clone(), |_, _, _| false);
    assert_eq!((script.calls, prompt), (19 * V + 17 * T, Prompt::default()));
    assert_eq!(compile(settings.clone(), |_, number, _| number % 3 == 0).0, Prompt::default());
    let likes_two = |prompt: &Prompt, number, _| {
        number < T || bootstrapped(prompt).iter().filter(|&&it| it).count() == 2
    };
    assert_eq!(
        bootstrapped(&compile(settings, likes_two).0),
        [vec![true; 2], vec![false; 14]].concat()
    );
}

#[test]
fn copro_shows_scores_in_rising_order_and_never_a_position() {
    let by_idea = |prompt: &Prompt, number: usize, _| {
        prompt
            .instruction
            .strip_prefix("idea ")
            .is_some_and(|idea| number < idea.parse::<usize>().unwrap() * 7 % 31)
    };
    let (prompt, script) = compile(json!({"method": "copro"}), by_idea);
    assert_eq!(
        (script.calls, script.requests().len(), script.saw_validation()),
        (30 * T, 29, false)
    );
    assert_eq!(prompt, Prompt::of("idea 22"));
    assert!(script.requests().iter().all(|request| !request.contains("FEN")));
    for request in &script.requests()[9..] {
        let score =
            |line: &str| line.strip_prefix("Score: ")?.strip_suffix('%')?.parse::<f64>().ok();
        let scores: Vec<_> = request.lines().filter_map(score).collect();
        assert!(scores.len() == 10 && scores.is_sorted(), "{scores:?}");
    }
    // Among equals the first that was scored wins, and the base is scored last.
    assert_eq!(compile(json!({"method": "copro"}), |_, _, _| true).0, Prompt::of("idea 1"));
}

#[test]
fn mipro_proposes_without_scores_and_then_searches() {
    let (prompt, script) = compile(json!({"method": "mipro_v2"}), |_, _, _| true);
    let searching = script.heard.iter().rposition(|it| matches!(it, Heard::Meta(_))).unwrap() + 1;
    assert!(script.heard[..searching].iter().all(|it| !matches!(it, Heard::Target(2.., _))));
    assert_eq!(script.requests().len(), 38);
    assert!(script.requests().iter().all(|request| !request.to_lowercase().contains("score")));
    let five = [35, 35, 35, 35, 35, V];
    assert!(script.batches().ends_with(&[&[V][..], &five.repeat(5), &[35, 35, V]].concat()));
    assert_eq!(script.batches().iter().filter(|&&size| size > 1).sum::<usize>(), 945 + 7 * V);
    assert_eq!(prompt, Prompt::default(), "only a better score replaces the best");

    let (prompt, _) = compile(json!({"method": "mipro_v2"}), |prompt, _, _| {
        !prompt.demos.is_empty() && prompt.instruction.contains("idea")
    });
    assert!(prompt.demos.len() == 4 && prompt.instruction.starts_with("idea"));
    let both: Optimizer =
        serde_json::from_value(json!({"method": "mipro_v2", "auto": "light", "num_trials": 3}))
            .unwrap();
    assert!(both.algorithm().check(&examples(V)).is_err());
}

#[test]
fn simba_writes_rules_only_where_answers_disagree() {
    for is_right in [(|_, _, _| true) as fn(&Prompt, usize, usize) -> bool, |_, _, _| false] {
        let (_, script) = compile(json!({"method": "simba"}), is_right);
        assert_eq!(
            (script.calls, script.requests().len(), script.saw_validation()),
            (3328 + 7 * T, 0, false)
        );
    }
    let (prompt, script) = compile(json!({"method": "simba"}), |prompt, _, call| {
        call % 5 <= prompt.instruction.matches("rule").count().min(3)
    });
    assert_eq!(script.calls, 3328 + 7 * T);
    assert!(matches!(script.heard[0], Heard::Target(192, true)));
    assert!(
        prompt.instruction.starts_with(&format!("{}\n\nrule", Prompt::default().instruction))
            && prompt.demos.len() <= 4
    );
    assert!(script.requests().iter().all(|request| request.contains("The solution is a1a2")));
}

#[test]
fn gepa_reflects_on_mistakes_and_keeps_a_child_only_if_it_is_better() {
    let (prompt, script) = compile(json!({"method": "gepa"}), |_, _, _| true);
    assert!(script.batches()[1..].iter().all(|&size| size == 3) && script.requests().is_empty());
    assert_eq!((script.calls, prompt), (1035 + 7 * V, Prompt::default()));

    let (prompt, script) = compile(json!({"method": "gepa"}), |_, _, _| false);
    assert_eq!((script.calls, prompt), (V + 6 * script.requests().len(), Prompt::default()));
    assert!(script.requests().iter().all(|request| !request.contains("The solution")));

    let heavy: Optimizer = serde_json::from_value(json!({"method": "gepa"})).unwrap();
    assert_eq!(heavy.algorithm().estimate_calls(&examples(343)).target.0, 3436);
}

#[test]
fn gepa_breeds_from_a_weak_candidate_that_alone_solves_a_position() {
    let rows =
        [[true, true, true, false], [false, false, false, true], [true, false, false, false]];
    assert_eq!(gepa::pareto_weights(&rows.map(Vec::from)), [3, 1, 0]);
    // A child is better on training, and solves one position of validation where the base solves ten.
    let is_right = |prompt: &Prompt, number: usize, _| match prompt.instruction.starts_with("idea")
    {
        true => number <= T && number % 4 != 1,
        false => number > T && number <= T + 10,
    };
    let bred_from_a_child = |strategy| {
        let (prompt, script) =
            compile(json!({"method": "gepa", "candidate_selection_strategy": strategy}), is_right);
        assert_eq!(prompt, Prompt::default());
        script.requests().iter().any(|request| request.contains("<current>\nidea"))
    };
    assert!(bred_from_a_child("pareto") && !bred_from_a_child("current_best"));
}
