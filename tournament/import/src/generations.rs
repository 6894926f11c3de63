//! The original ChessBench's `generations/MODEL/RUN/` folders.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use llm::{Entry, Event, Reply, Settings, ToolCall, ToolResult};
use records::{
    Digest,
    run::{CountsAs, Model, RunRecord, Status},
};
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::{
    Error,
    error::unreadable,
    foreign::{ForeignRun, MAX_SOURCE_BYTES, MAX_SOURCE_FILES, Recipe},
};

const MANIFEST: &str = "manifest.json";
const TRANSCRIPT: &str = "transcript.jsonl";
/// The most that a model can write in one file.
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_RECORD_BYTES: u64 = 256 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    provider: String,
    model: String,
    started_at: Timestamp,
    finished_at: Option<Timestamp>,
    status: String,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Line {
    Start { config: Config },
    Assistant { turn: u32, response: Value },
    Tool { turn: u32, result: Outcome },
}

#[derive(Default, Deserialize)]
struct Config {
    temperature: Option<f64>,
    max_turns: u32,
    max_output_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Outcome {
    name: String,
    ok: bool,
    content: String,
}

/// The folder of each run, in order of name.
pub(crate) fn folders(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown =
        |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(root).min_depth(1).max_depth(2).sort_by_file_name().into_iter();
    let mut folders = Vec::new();
    for entry in walk.filter_entry(is_shown) {
        let entry = entry.map_err(|cause| unreadable(root)(cause.into()))?;
        if entry.depth() == 2 && entry.file_type().is_dir() {
            folders.push(entry.into_path());
        }
    }
    Ok(folders)
}

pub(crate) fn read(folder: &Path) -> Result<ForeignRun, Error> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let model = name(folder.parent().unwrap_or(folder));
    let manifest: Manifest = match optional(&folder.join(MANIFEST))? {
        Some(text) => serde_json::from_str(&text).map_err(damaged(&folder.join(MANIFEST)))?,
        None => Manifest::default(),
    };
    let settings = Settings::new(&manifest.provider, &manifest.model)
        .or_else(|_| Settings::new("unknown", &model))
        .map_err(damaged(folder))?;
    let (config, events) = transcript(&folder.join(TRANSCRIPT), &settings)?;
    let seconds = manifest.finished_at.map(|end| end.duration_since(manifest.started_at));
    let turns = events.iter().filter(|event| matches!(event, Event::Turn { .. })).count() as u32;
    let asked = Model {
        name: format!("{}/{}", settings.provider, settings.model),
        temperature: config.temperature,
        max_output_tokens: config.max_output_tokens,
        ..Model::default()
    };
    let no_brief = (0, Digest::of(""));
    let mut record =
        RunRecord::new(asked, CountsAs::Imported, config.max_turns, no_brief, manifest.started_at);
    record.status = match manifest.status.as_str() {
        "turn_limit" => Status::OutOfTurns,
        // The original does not say whose fault an error was.
        "error" | "running" => Status::Interrupted,
        _ => Status::Finished,
    };
    record.detail = manifest.error;
    (record.spent.turns, record.spent.seconds) = (turns, seconds.map_or(0.0, |s| s.as_secs_f64()));
    let line = |event| store::to_json(&Entry { at: manifest.started_at, event }) + "\n";
    let transcript = events.into_iter().map(line).collect::<String>().into_bytes();
    let (sources, executable) = files(folder)?;
    let recipe = match executable {
        _ if engines::has_makefile(folder) => Recipe::Make,
        Some(path) => Recipe::Take(path),
        None => Recipe::NoEngine,
    };
    Ok(ForeignRun { id: format!("{model}/{}", name(folder)), record, transcript, sources, recipe })
}

/// The original's transcript as events of ours. It holds no prompts, and no times.
fn transcript(path: &Path, settings: &Settings) -> Result<(Config, Vec<Event>), Error> {
    let Some(text) = optional(path)? else { return Ok(Default::default()) };
    let (system, user, tools) = Default::default();
    let start = Event::Start { version: 1, settings: settings.clone(), system, user, tools };
    let (mut asked, mut events, mut calls) = (Config::default(), vec![start], 0..0);
    for line in serde_json::Deserializer::from_str(&text).into_iter() {
        match line {
            // A run that was killed may end in half a line.
            Err(error) if error.is_eof() => break,
            Err(error) => return Err(damaged(path)(error)),
            Ok(Line::Start { config }) => asked = config,
            Ok(Line::Assistant { turn, response }) => {
                let reply = reply(response);
                calls = 0..reply.calls.len();
                events.push(Event::Turn { turn, reply });
            }
            Ok(Line::Tool { turn, result: Outcome { name, ok, content } }) => {
                let call = calls.next().ok_or_else(|| damaged(path)("a result has no call"))?;
                let result = if ok { ToolResult::ok(content) } else { ToolResult::error(content) };
                events.push(Event::Result { turn, call, name, result });
            }
        }
    }
    Ok((asked, events))
}

fn reply(response: Value) -> Reply {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let call = |call: &Value| {
        let arguments = call["arguments"].as_object().cloned().unwrap_or_default();
        ToolCall::new(text(&call["name"]), arguments.into())
    };
    let calls = response["tool_calls"].as_array().into_iter().flatten().map(call).collect();
    Reply { text: text(&response["text"]), calls, raw: response, ..Reply::default() }
}

type Sources = Vec<(String, String)>;

/// The text files of a run, and its first executable. Links are not followed, since the original
/// lets a Makefile point them anywhere.
fn files(folder: &Path) -> Result<(Sources, Option<PathBuf>), Error> {
    let (mut sources, mut executable, mut bytes) = (Vec::new(), None, 0);
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.map_err(|cause| unreadable(folder)(cause.into()))?;
        let path = entry.path();
        let relative = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
        if !entry.file_type().is_file() || [MANIFEST, TRANSCRIPT].contains(&relative.as_str()) {
            continue;
        }
        let metadata = fs::metadata(path).map_err(unreadable(path))?;
        let content = (metadata.len() <= MAX_FILE_BYTES).then(|| fs::read(path));
        match content.transpose().map_err(unreadable(path))?.map(String::from_utf8) {
            Some(Ok(text)) if !text.contains('\0') => {
                bytes += metadata.len();
                sources.push((relative, text));
            }
            _ if metadata.permissions().mode() & 0o111 != 0 => {
                executable.get_or_insert(path.to_owned());
            }
            _ => {}
        }
        if bytes > MAX_SOURCE_BYTES || sources.len() > MAX_SOURCE_FILES {
            return Err(damaged(folder)("it holds more than 2,000 text files or 64 MiB of text"));
        }
    }
    Ok((sources, executable))
}

/// The text of a manifest or a transcript, if that is there and is no link.
fn optional(path: &Path) -> Result<Option<String>, Error> {
    match fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        Some(file) if file.len() > MAX_RECORD_BYTES => Err(damaged(path)("it is over 256 MiB")),
        Some(_) => fs::read_to_string(path).map(Some).map_err(unreadable(path)),
        None => Ok(None),
    }
}

fn damaged<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    |cause| Error::Invalid(format!("{}: {cause}", path.display()))
}
