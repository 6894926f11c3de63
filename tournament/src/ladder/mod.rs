//! The ladder: engines at fixed node counts, which fill the gap between the anchors.
//!
//! Their games depend on no clock, so they come out the same on every machine, and only the totals
//! are kept: some ship with the program, and a home may hold more.

mod extend;
mod rungs;

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use records::TimeControl;
use serde::{Deserialize, Serialize};
use store::Store;
use tempfile::NamedTempFile;

pub use self::{
    extend::{LadderPlan, extend_ladder},
    rungs::{Rung, register_rungs},
};
use crate::Error;

const SHIPPED: &str = include_str!("../../data/ladder.jsonl");
const FILE: &str = "ladder.jsonl";

/// The totals of the games between two neighbouring rungs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// The lower rung.
    pub lower: Rung,
    /// The upper rung.
    pub upper: Rung,
    /// The control, where one of the two has no node count of its own.
    pub control: Option<TimeControl>,
    /// The pairs of games, by the upper rung's half points as White and then as Black.
    pub pairs: [[u32; 3]; 3],
}

impl Link {
    /// Each kind of pair: the upper rung's half points as White and as Black, and how many there are.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = (u8, u8, u64)> {
        let results = (0..3u8).flat_map(|white| (0..3u8).map(move |black| (white, black)));
        results.map(|(w, b)| (w, b, self.pairs[usize::from(w)][usize::from(b)].into()))
    }

    /// How many games were played.
    pub fn games(&self) -> u64 {
        self.kinds().map(|(.., count)| 2 * count).sum()
    }

    /// The upper rung's points.
    pub fn score(&self) -> f64 {
        self.kinds().map(|(w, b, count)| f64::from(w + b) / 2.0 * count as f64).sum()
    }

    fn key(&self) -> (&Rung, &Rung, Option<TimeControl>) {
        (&self.lower, &self.upper, self.control)
    }
}

/// A set of links, none of them twice.
#[derive(Clone, Debug, Default)]
pub struct Ladder {
    links: Vec<Link>,
}

impl Ladder {
    /// The links that ship with the program, and the home's own.
    pub fn load(store: &Store) -> Result<Ladder, Error> {
        let mut ladder = Ladder::parse(SHIPPED).expect("the shipped ladder is well formed");
        Ladder::own(store)?.links.into_iter().for_each(|link| ladder.add(link));
        Ok(ladder)
    }

    /// The links.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Writes the links as the home's file holds them: a line of JSON for each.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        self.links.iter().try_for_each(|link| writeln!(out, "{}", serde_json::to_string(link)?))
    }

    fn own(store: &Store) -> Result<Ladder, Error> {
        let read = match fs::read_to_string(path(store)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Ladder::default()),
            text => text.and_then(|text| Ok(Ladder::parse(&text)?)),
        };
        read.map_err(|cause| Error::LadderFile { path: path(store), cause })
    }

    fn parse(text: &str) -> serde_json::Result<Ladder> {
        let mut ladder = Ladder::default();
        for link in serde_json::Deserializer::from_str(text).into_iter() {
            ladder.add(link?);
        }
        Ok(ladder)
    }

    /// Two totals of one link begin with the same games, so the larger replaces the smaller.
    fn add(&mut self, link: Link) {
        match self.links.iter_mut().find(|known| known.key() == link.key()) {
            Some(known) if link.games() > known.games() => *known = link,
            Some(_) => {}
            None => self.links.push(link),
        }
    }

    fn save(&self, store: &Store) -> Result<(), Error> {
        let write = || {
            let mut file = NamedTempFile::new_in(store.home())?;
            self.write(&mut file)?;
            file.as_file().sync_all()?;
            io::Result::Ok(file.persist(path(store))?)
        };
        write().map(drop).map_err(|cause| Error::LadderFile { path: path(store), cause })
    }
}

fn path(store: &Store) -> PathBuf {
    store.home().join(FILE)
}
