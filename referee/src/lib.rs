//! Plays one game of chess between untrusted players and records all of it.
