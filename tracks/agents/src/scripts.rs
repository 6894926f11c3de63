//! Writing, reading and running an agent's Python.

use std::{collections::BTreeMap, fs};

use llm::ToolResult;
use rusqlite::params;
use sandbox::Python;

use crate::{Error, memory::AgentMemory};

const MAX_CODE_BYTES: usize = 256 << 10;
const MAX_INPUT_BYTES: usize = 16 << 10;
const MAX_SCRIPTS: usize = 100;

impl AgentMemory<'_> {
    /// The latest version of each of its scripts, by name.
    pub fn scripts(&self) -> Result<BTreeMap<String, String>, Error> {
        let sql = "SELECT name, code, max(scripts.id) FROM scripts JOIN requests ON requests.id = request_id
            WHERE series = ? AND agent = ? GROUP BY name";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?));
        let scripts = self.archive.select(sql, params![self.series.id, self.agent], read)?;
        Ok(scripts.into_iter().collect())
    }

    /// Keeps a new version, unless the latest is the same.
    pub fn write_script(&self, request: i64, name: &str, code: &str) -> Result<ToolResult, Error> {
        let (scripts, name) = (self.scripts()?, file_name(name));
        let stem = name.trim_end_matches(".py");
        let is_word = stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let has_room = scripts.len() != MAX_SCRIPTS || scripts.contains_key(&name);
        if !is_word || !(1..=60).contains(&stem.len()) {
            let rule = "A script's name is up to 60 letters, digits and underscores, and .py.";
            return Ok(ToolResult::error(rule));
        } else if code.len() > MAX_CODE_BYTES || !has_room {
            let rule = format!("You may keep {MAX_SCRIPTS} scripts of 256 KiB each.");
            return Ok(ToolResult::error(rule));
        } else if scripts.get(&name).is_none_or(|latest| latest != code) {
            let insert = "INSERT INTO scripts (request_id, name, code) VALUES (?, ?, ?)";
            self.archive.execute(insert, params![request, name, code])?;
        }
        Ok(ToolResult::ok(format!("Saved {name}.")))
    }

    pub fn read_script(&self, name: &str) -> Result<ToolResult, Error> {
        let code = self.scripts()?.remove(&file_name(name));
        Ok(code.map_or_else(|| no_script(name), |code| ToolResult::ok(code + "\n")))
    }

    /// Runs one in a fresh folder that holds them all.
    pub fn run_script(
        &self,
        python: &Python,
        name: &str,
        input: &str,
    ) -> Result<ToolResult, Error> {
        let scripts = self.scripts()?;
        if !scripts.contains_key(&file_name(name)) {
            return Ok(no_script(name));
        } else if input.len() > MAX_INPUT_BYTES || input.contains('\0') {
            return Ok(ToolResult::error("The input must be text of at most 16 KiB."));
        }
        let folder = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
        for (name, code) in scripts {
            fs::write(folder.path().join(name), code).map_err(Error::file(folder.path()))?;
        }
        let run = python.run(folder.path(), vec![file_name(name), input.to_owned()])?;
        Ok(match (run.succeeded, run.output.trim_end()) {
            (true, "") => ToolResult::ok("It printed nothing."),
            (true, output) => ToolResult::ok(output),
            (false, output) => {
                ToolResult::error(format!("{output}\nThe script failed.").trim_start())
            }
        })
    }
}

fn file_name(name: &str) -> String {
    format!("{}.py", name.trim().trim_end_matches(".py"))
}

fn no_script(name: &str) -> ToolResult {
    ToolResult::error(format!("You have no script named {name:.80}."))
}
