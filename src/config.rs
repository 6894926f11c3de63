// SHIM: the whole file. Use `Context::config`.
use std::path::{Path, PathBuf};

use crate::context::Context;

pub struct Config(models::Config);

impl Config {
    pub fn path(home: &Path) -> PathBuf {
        models::Config::path(home)
    }

    pub fn load(home: &Path) -> anyhow::Result<Config> {
        Ok(Config(Context { home: home.to_owned(), json: false }.config()?))
    }
}

impl std::ops::Deref for Config {
    type Target = models::Config;

    fn deref(&self) -> &models::Config {
        &self.0
    }
}
