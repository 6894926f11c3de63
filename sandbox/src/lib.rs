//! Builds and runs untrusted programs in a jail.
