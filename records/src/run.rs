//! The record of one model's attempt at the brief.
