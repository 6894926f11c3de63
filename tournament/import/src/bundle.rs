//! One run as one file: a tar archive, compressed with zstd.
//!
//! | Entry | Holds |
//! | --- | --- |
//! | `bundle.json` | The format's version, the run's manifest and its engine; always first |
//! | `transcript.jsonl` | The transcript |
//! | `sources/PATH` | Each source |
//! | `games/ID.json` | Each game of the engine, with its raw log |
//!
//! It holds no executable: whoever imports it builds the sources. It names no private server.

use std::{
    cell::Cell,
    fs::File,
    io::{self, Read, Write},
    path::{Component, Path},
};

use harness::Folder;
use records::{Digest, Engine, GameRecord, GameSpec, Origin, Program, Side, run::RunRecord};
use serde::{Deserialize, Serialize};
use store::{Filter, LimitedReader, Store, to_json};

use crate::{
    Error,
    error::unreadable,
    foreign::{
        ForeignGame, ForeignRun, MAX_SOURCE_BYTES, MAX_SOURCE_FILES, Recipe, Visit, fingerprint,
    },
};

const VERSION: u64 = 1;
const INDEX: &str = "bundle.json";
const TRANSCRIPT: &str = "transcript.jsonl";
const MAX_ENTRY_BYTES: u64 = 256 << 20;
/// What may stand before an entry's content, or after the last. A long name is held in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// What stands between a name and its program in an engine's id. No name holds a slash.
const PROGRAM_MARK: &str = "/=";

#[derive(Serialize, Deserialize)]
struct Index {
    version: u64,
    run: RunRecord,
    engine: Option<Engine>,
}

/// An engine's id in a bundle: its name and its program, so that two homes' engines of one name are
/// kept apart unless they play alike. A rung's name alone says how it plays, whoever compiled it.
pub(crate) fn id(engine: &Engine) -> String {
    let program = match (engine.nodes, engine.program) {
        (Some(_), _) => "rung".to_owned(),
        (_, Program::Binary(digest) | Program::Wasm(digest)) => format!("{digest:.12}"),
        (_, Program::Reference(version)) => format!("reference-{version}"),
        (_, Program::Absent) => "absent".to_owned(),
    };
    format!("{}{PROGRAM_MARK}{program}", engine.name)
}

pub(crate) fn without_program(id: &str) -> &str {
    id.split_once(PROGRAM_MARK).map_or(id, |(name, _)| name)
}

/// Writes a run with its sources, its transcript and the games that its engine has played in this
/// home. Returns the number of games.
pub fn write_bundle(store: &Store, run: &RunRecord, out: impl Write) -> Result<u64, Error> {
    let mut encoder = zstd::Encoder::new(out, 9).map_err(Error::Bundle)?;
    encoder.include_checksum(true).map_err(Error::Bundle)?;
    let mut archive = tar::Builder::new(encoder);
    let mut add = |path: &str, text: &str| {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, text.as_bytes()).map_err(Error::Bundle)
    };
    let folder = Folder::new(store.run_dir(&run.id));
    let engine = run.engine.as_ref().map(|name| store.engine(name)).transpose()?;
    let engine = engine.map(|known| known.engine);
    let (manifest, transcript) = folder.published(run)?;
    add(INDEX, &to_json(&Index { version: VERSION, run: manifest, engine }))?;
    let lines = transcript.entries().iter().map(|entry| to_json(entry) + "\n");
    add(TRANSCRIPT, &lines.collect::<String>())?;
    for (path, text) in folder.sources(run)? {
        add(&format!("sources/{path}"), &text)?;
    }
    let mut games = 0;
    if let Some(name) = &run.engine {
        let filter = Filter::default().played_by(name).and_unscored();
        store.for_each_game(&filter, |summary| {
            let mut game = store.game(summary.id)?;
            // The paths of this machine are nobody else's business.
            for side in Side::BOTH {
                let engine = &mut game.spec.engines[side];
                (engine.readable, engine.folder) = Default::default();
            }
            games += 1;
            add(&format!("games/{}.json", summary.id), &to_json(&game))
        })?;
    }
    archive.into_inner().and_then(zstd::Encoder::finish).map_err(Error::Bundle)?;
    Ok(games)
}

/// Whether a file that is compressed with zstd begins as a bundle does, or is too damaged to tell.
pub(crate) fn may_be_one(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read =
        |file| zstd::Decoder::new(file)?.take(INDEX.len() as u64).read_to_end(&mut start);
    File::open(path).and_then(&mut read).is_err() || start == INDEX.as_bytes()
}

/// Visits the bundle's games, and returns its run.
pub(crate) fn read(path: &Path, visit: Visit) -> Result<ForeignRun, Error> {
    let file = File::open(path).map_err(unreadable(path))?;
    let (bytes, room) = (zstd::Decoder::new(file).map_err(damaged)?, Cell::new(MAX_HEADER_BYTES));
    // A small file can unpack to any size.
    let problem = "over 1 MiB stands between its entries";
    let mut archive = tar::Archive::new(LimitedReader { bytes, room: &room, problem });
    let entries = archive.entries().map_err(damaged)?;
    let mut entries = entries.filter_map(|entry| content(entry, &room).transpose());
    let mut run = match entries.next() {
        Some(Ok((name, bytes))) if name == INDEX => read_index(&bytes)?,
        _ => return Err(damaged(format!("it does not begin with {INDEX}"))),
    };
    let mut source_bytes = 0;
    for entry in entries {
        let (name, bytes) = entry.map_err(damaged)?;
        if name == TRANSCRIPT {
            run.transcript = bytes;
        } else if name.starts_with("games/") {
            visit(read_game(&bytes)?)?;
        } else if let Some(path) = name.strip_prefix("sources/") {
            source_bytes += bytes.len() as u64;
            if source_bytes > MAX_SOURCE_BYTES || run.sources.len() >= MAX_SOURCE_FILES {
                return Err(damaged("it holds more than 2,000 sources or 64 MiB of them"));
            }
            run.sources.push((path.to_owned(), String::from_utf8(bytes).map_err(damaged)?));
        }
    }
    // The checksum comes after the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    let hashes = run.sources.iter().map(|(path, text)| (path.clone(), Digest::of(text))).collect();
    match &run.record.build {
        Some(build) if build.sources != hashes => {
            Err(damaged("its sources are not the manifest's"))
        }
        _ => Ok(run),
    }
}

/// The path and the bytes of an entry, if it is a file. It makes `room` for those, and for the next
/// entry's header.
fn content(
    entry: io::Result<tar::Entry<impl Read>>,
    room: &Cell<u64>,
) -> io::Result<Option<(String, Vec<u8>)>> {
    let mut entry = entry?;
    let path = entry.path()?.into_owned();
    if entry.size() > MAX_ENTRY_BYTES {
        return Err(io::Error::other(format!("{} is over 256 MiB", path.display())));
    }
    if !path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::Error::other(format!("{} leads out of it", path.display())));
    }
    room.set(entry.size() + MAX_HEADER_BYTES);
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes)?;
    Ok(entry.header().entry_type().is_file().then(|| (path.to_string_lossy().into_owned(), bytes)))
}

fn read_index(bytes: &[u8]) -> Result<ForeignRun, Error> {
    let index: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
    if index["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(Error::Invalid("a newer chessbench wrote it; upgrade to read it".to_owned()));
    }
    let Index { run, engine, .. } = serde_json::from_value(index).map_err(damaged)?;
    let (id, recipe) = match engine {
        Some(engine) => (id(&engine), Recipe::Make),
        None => (format!("{}{PROGRAM_MARK}{}", run.id, run.started), Recipe::NoEngine),
    };
    Ok(ForeignRun { id, record: run, transcript: Vec::new(), sources: Vec::new(), recipe })
}

fn read_game(bytes: &[u8]) -> Result<ForeignGame, Error> {
    let mut game: GameRecord = serde_json::from_slice(bytes).map_err(damaged)?;
    for side in Side::BOTH {
        game.spec.engines[side].name = id(&game.spec.engines[side]).into();
    }
    let GameSpec { pool, round, engines, .. } = &game.spec;
    let (names, started) =
        ([&engines.white.name, &engines.black.name], game.started.as_nanosecond());
    let earlier = game.origin.as_ref().map(|origin| [&origin.label, &origin.id]);
    let id = fingerprint(&(pool, round, names, started, earlier));
    let origin = Origin { id, ..Origin::default() };
    Ok(ForeignGame { pair: Some(game.spec.round.to_string()), game, origin })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("it is not a whole bundle: {cause}"))
}
