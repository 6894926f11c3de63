//! A chart of points and lines, for the `scatter` macro. `site.js` keeps its labels apart.

use serde::Serialize;
use serde_json::{Value, json};
use standings::Estimate;

use crate::chart::Axis;

/// A place in the chart's own units: across, then up.
pub(crate) type Place = (f64, f64);

#[derive(Clone, Default, Serialize)]
pub(crate) struct Point {
    #[serde(skip)]
    pub at: Place,
    /// The ends of its interval. An infinite one runs to the edge of the chart.
    #[serde(skip)]
    pub range: Option<(f64, f64)>,
    pub label: String,
    /// What a pointer that rests on it shows.
    pub title: String,
    /// Where it leads, from the top of the site.
    pub link: String,
    pub is_ring: bool,
    pub is_faint: bool,
}

impl Point {
    /// A rating with its interval. One that has only a bound is a ring at that bound.
    pub fn of_rating(x: f64, Estimate { elo, low, high }: Estimate) -> Option<Point> {
        let range = Some((low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)));
        Some(Point {
            at: (x, elo.or(low).or(high)?),
            range,
            is_ring: elo.is_none(),
            ..Point::default()
        })
    }
}

#[derive(Default)]
pub(crate) struct Scatter {
    pub points: Vec<Point>,
    /// Each line's class, and the places that it joins.
    pub lines: Vec<(&'static str, Vec<Place>)>,
}

impl Scatter {
    /// The chart in percentages, or null if it has no point. The axis across begins at zero.
    pub fn drawn(&self) -> Value {
        if self.points.is_empty() {
            return Value::Null;
        }
        let places = || {
            self.points
                .iter()
                .map(|point| &point.at)
                .chain(self.lines.iter().flat_map(|line| &line.1))
        };
        let ends = self.points.iter().flat_map(|point| point.range).flat_map(<[f64; 2]>::from);
        let x = Axis::over(places().map(|at| at.0).chain([0.0]), 4);
        let y = Axis::over(places().map(|at| at.1).chain(ends.filter(|end| end.is_finite())), 5);
        let place = |&(across, up): &Place| [x.at(across), 100.0 - y.at(up)];
        let point = |point: &Point| {
            let mut json = json!(point);
            json["at"] = json!(place(&point.at));
            json["range"] =
                json!(point.range.map(|(low, high)| [low, high].map(|end| 100.0 - y.at(end))));
            json
        };
        let segments = self.lines.iter().flat_map(|(class, places)| {
            places.array_windows().map(move |[from, to]| json!([class, place(from), place(to)]))
        });
        json!({
            "x": x.ticks(), "y": y.ticks(), "segments": segments.collect::<Vec<_>>(),
            "points": self.points.iter().map(point).collect::<Vec<_>>(),
        })
    }
}

/// The corners of the line that shows, for each cost, the greatest height that is reached for no more.
pub(crate) fn best_so_far(mut places: Vec<Place>) -> Vec<Place> {
    places.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let (mut corners, last) = (Vec::<Place>::new(), places.last().map(|last| last.0));
    for (cost, height) in places {
        match corners.last() {
            None => corners.push((cost, height)),
            Some(&(_, best)) if height > best => corners.extend([(cost, best), (cost, height)]),
            Some(_) => {}
        }
    }
    corners.extend(last.zip(corners.last().map(|best| best.1)));
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_so_far_rises_in_steps_and_never_falls() {
        let places = vec![(3.0, 10.0), (1.0, 20.0), (2.0, 25.0), (2.0, 30.0)];
        assert_eq!(best_so_far(places), [(1.0, 20.0), (2.0, 20.0), (2.0, 30.0), (3.0, 30.0)]);
    }
}
