//! A run's builds and their ratings, as a table.

use entries::CurvePoint;

use crate::{Cell, Sheet, figures::dollars, interval};

pub fn sheet(curve: &[CurvePoint]) -> Sheet {
    let mut sheet = Sheet::default();
    for point in curve {
        let remark = point.same_as.map(|build| format!("the same executable as build {build}"));
        sheet.row([
            ("Build", Cell::figure(Some(point.build))),
            ("Turn", Cell::figure(Some(point.turn))),
            ("Output tokens", Cell::figure(point.output_tokens)),
            ("Cost", Cell::figure(point.cost_usd.map(Some).map(dollars))),
            ("Elo", Cell::figure(point.estimate.elo.map(|elo| format!("{elo:.0}")))),
            ("95% interval", Cell::Figure(interval(point.estimate))),
            ("Games", Cell::figure(Some(point.games))),
            ("Forfeits", Cell::figure(Some(point.forfeits))),
            ("", Cell::Text(remark.unwrap_or_default())),
        ]);
    }
    sheet
}
