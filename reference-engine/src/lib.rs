//! A small UCI engine of frozen strength, the lower anchor of chessbench.
