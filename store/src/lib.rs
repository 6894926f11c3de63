//! The home of chessbench on disk: its database and frozen engines.
