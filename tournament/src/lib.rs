//! Admits engines, chooses the next game and plays it on a free core.
