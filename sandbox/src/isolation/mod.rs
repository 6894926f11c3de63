//! The two ways to keep a jailed program from the machine's files, and the choice between them.

pub mod bubblewrap;
pub mod landlock;

use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::sys;

const ABI_CAP: &str = "CHESSBENCH_LANDLOCK_ABI";

/// What guards the files. The seccomp filters and the limits are the same under both.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Isolation {
    /// Landlock, with no feature newer than this ABI.
    Landlock(u32),
    /// Namespaces that this `bwrap` makes.
    Bubblewrap(OsString),
}

impl Isolation {
    /// Landlock if the kernel has it, or else a bubblewrap that works.
    pub(crate) fn choose() -> Result<Isolation> {
        let cap = match std::env::var_os(ABI_CAP) {
            None => u32::MAX,
            Some(text) => {
                let text = text.to_string_lossy();
                text.trim().parse().map_err(|_| Error::BadAbiCap(text.into_owned()))?
            }
        };
        match sys::landlock_abi().min(cap) {
            0 => bubblewrap::find().map(Isolation::Bubblewrap).map_err(Error::NoJail),
            abi => Ok(Isolation::Landlock(abi)),
        }
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Isolation::Landlock(abi) => write!(f, "Landlock ABI {abi}"),
            Isolation::Bubblewrap(path) => write!(f, "bubblewrap ({})", path.display()),
        }
    }
}
