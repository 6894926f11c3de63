//! The standings' chart of rating against cost.

use entries::CurvePoint;
use report::{Leaderboard, figures::dollars, in_words};
use serde_json::{Value, json};
use standings::Standing;

use crate::{
    Error,
    chart::pareto_front,
    scatter::{Point, Scatter, best_so_far},
    site::Site,
    slug::slug,
};

impl Site {
    pub fn cost_chart(&self, board: &Leaderboard, lines: &[&Standing]) -> Result<Value, Error> {
        let (mut points, mut left_out, mut builds) = (Vec::new(), Vec::new(), Vec::new());
        for (line, run) in lines.iter().filter_map(|line| Some((line, board.run_of(line)?))) {
            let Some(point) =
                run.spent.cost_usd.and_then(|cost| Point::of_rating(cost, line.estimate))
            else {
                left_out.push(&line.name);
                continue;
            };
            let title = format!(
                "{}: {}, {}",
                line.name,
                in_words(line.estimate),
                dollars(run.spent.cost_usd)
            );
            let link = format!("engine/{}.html", slug(&line.name));
            points.push(Point { label: line.name.clone(), title, link, is_faint: true, ..point });
            let place = |build: &CurvePoint| build.cost_usd.zip(build.estimate.elo);
            builds.extend(self.rated_builds(run)?.iter().filter_map(place));
        }
        points.sort_by(|a, b| a.at.0.total_cmp(&b.at.0));
        // A bound says too little to put an engine on the front.
        let rated: Vec<_> =
            points.iter().filter(|point| !point.is_ring).map(|point| point.at).collect();
        let front: Vec<_> =
            rated.iter().zip(pareto_front(&rated)).filter(|it| it.1).map(|it| *it.0).collect();
        points
            .iter_mut()
            .for_each(|point| point.is_faint = point.is_ring || !front.contains(&point.at));
        let (has_bounds, has_builds) = (rated.len() < points.len(), !builds.is_empty());
        let mut lines = vec![("front", front)];
        lines.extend(has_builds.then(|| ("reached", best_so_far([builds, rated].concat()))));
        let chart = Scatter { points, lines }.drawn();
        Ok(
            json!({"chart": chart, "has_bounds": has_bounds, "has_builds": has_builds, "left_out": left_out}),
        )
    }
}
