//! One file for each kind of page: what its template is given.

mod agents;
mod card;
mod copies;
mod cost_chart;
mod curve;
mod engine;
mod forfeits;
mod game;
mod games;
mod method;
mod puzzle_run;
mod puzzles;
mod run;
mod standings;

pub(crate) use puzzle_run::answer_pages;
