//! One file for each kind of page: what its template is given.

mod engine;
mod forfeits;
mod game;
mod games;
mod method;
mod run;
mod standings;
