//! One file for each kind of page: what its template is given.

mod agents;
mod card;
mod cost_chart;
mod curve;
mod engine;
mod forfeits;
mod game;
mod games;
mod method;
mod puzzles;
mod run;
mod standings;
