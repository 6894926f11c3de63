// SHIM: the whole file. Use `Context::config`.
use std::path::{Path, PathBuf};

use crate::context::Context;

pub struct Config;

impl Config {
    pub fn path(home: &Path) -> PathBuf {
        models::Config::path(home)
    }

    pub fn load(home: &Path) -> Result<models::Config, models::Error> {
        Context { home: home.to_owned(), json: false }.config()
    }
}
