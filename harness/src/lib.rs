//! Takes a model through the brief with its three tools.
