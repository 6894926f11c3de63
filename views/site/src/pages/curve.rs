//! A run's builds: their ratings against turn, tokens and cost, and what changed from each to the next.

use std::collections::BTreeSet;

use entries::CurvePoint;
use harness::{BuildStep, build_history};
use llm::Transcript;
use records::run::RunRecord;
use report::in_words;
use serde_json::{Value, json};

use crate::{
    Error,
    code::diff,
    scatter::{Point, Scatter},
    site::Site,
    slug::slug,
};

impl Site {
    /// The run's builds with their ratings. There are none until `run curve` has played games for it.
    pub fn rated_builds(&self, run: &RunRecord) -> Result<Vec<CurvePoint>, Error> {
        let has_curve = entries::folder(&self.store, &run.id).curve_path().exists();
        Ok(if has_curve { entries::curve(&self.store, run)? } else { Vec::new() })
    }

    pub fn builds(&self, run: &RunRecord, transcript: &Transcript) -> Result<Value, Error> {
        let (steps, curve) = (build_history(transcript), self.rated_builds(run)?);
        let chart = |across: fn(&CurvePoint) -> Option<f64>| {
            let point = |build: &CurvePoint| {
                Some(Point {
                    label: build.build.to_string(),
                    title: format!(
                        "Build {}, in turn {}: {}",
                        build.build,
                        build.turn,
                        in_words(build.estimate)
                    ),
                    link: format!("run/{}.html#build-{}", slug(&run.id), build.build),
                    ..Point::of_rating(across(build)?, build.estimate)?
                })
            };
            let points: Vec<_> = curve.iter().filter_map(point).collect();
            Scatter {
                lines: vec![("front", points.iter().map(|point| point.at).collect())],
                points,
            }
            .drawn()
        };
        let charts = [
            ("turn", "", chart(|build| Some(build.turn.into()))),
            (
                "thousands of output tokens",
                "",
                chart(|build| Some(build.output_tokens? as f64 / 1e3)),
            ),
            ("cost", "$", chart(|build| build.cost_usd)),
        ];
        let build = |(at, step): (usize, &BuildStep)| {
            let rating = curve.get(at).map(|point| in_words(point.estimate));
            let changes = at.checked_sub(1).map(|before| changes(&steps[before], step));
            json!({"number": step.build, "turn": step.turn, "rating": rating, "changes": changes})
        };
        Ok(json!({
            "charts": charts.iter().filter(|chart| !chart.2.is_null()).collect::<Vec<_>>(),
            "all": steps.iter().enumerate().map(build).collect::<Vec<_>>(),
        }))
    }
}

/// Each file that differs between two builds, with its changed lines.
fn changes<'a>(
    old: &BuildStep<'a>,
    new: &BuildStep<'a>,
) -> Vec<(&'a str, Vec<(&'static str, String)>)> {
    let paths: BTreeSet<_> = old.files.keys().chain(new.files.keys()).copied().collect();
    let changed = paths.into_iter().filter(|path| old.files.get(path) != new.files.get(path));
    let text = |step: &BuildStep<'a>, path| step.files.get(path).copied().unwrap_or_default();
    changed.map(|path| (path, diff(text(old, path), text(new, path)))).collect()
}
