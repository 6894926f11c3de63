//! Maximum-likelihood Elo ratings with honest intervals.
