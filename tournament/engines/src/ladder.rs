//! The ladder: engines at fixed node counts, which fill the gap between the anchors.
//!
//! Their games depend on no clock, so they come out the same on every machine, and only the totals
//! are kept: some ship with the program, and a home may hold more.

use std::{
    fmt,
    io::{self, Write},
    path::Path,
};

use records::{EngineRecord, Role, TimeControl};
use serde::{Deserialize, Serialize};
use store::Store;
use tempfile::NamedTempFile;

use crate::Error;

const SHIPPED: &str = include_str!("../data/ladder.jsonl");
const SCALE_STOCKFISH: &str = "stockfish-15.1";
const FILE: &str = "ladder.jsonl";
const MAX_FILE_MIB: u64 = 1;

/// One version of an engine at one node count. Written as its name, such as `stockfish-15.1@400`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rung {
    /// The engine and its version.
    pub engine: String,
    /// The nodes of each move. The reference engine at full strength has none: it turns the game's
    /// control into nodes itself.
    pub nodes: Option<u32>,
}

impl fmt::Display for Rung {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.engine)?;
        self.nodes.map_or(Ok(()), |nodes| write!(f, "@{nodes}"))
    }
}

impl Rung {
    /// The registered engine that plays as this rung. The reference engine at full strength stands in
    /// for the lower anchor, and so is whichever engine has that anchor's name.
    pub fn among<'a>(&self, engines: &'a [EngineRecord]) -> Option<&'a EngineRecord> {
        let (role, name) = match self.nodes {
            None => (Role::Anchor, brief::MEGALODON.name.to_owned()),
            Some(_) => (Role::Rung, self.to_string()),
        };
        engines.iter().find(|known| known.role == role && known.engine.name == name)
    }

    /// Whether it is a rung of the Stockfish that the scale is built on.
    pub fn is_of_scale(&self) -> bool {
        self.engine == SCALE_STOCKFISH
    }
}

/// The totals of the games between two neighbouring rungs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub lower: Rung,
    pub upper: Rung,
    /// The control, where one of the two has no node count of its own.
    #[serde(rename = "time_control")]
    pub control: Option<TimeControl>,
    /// The pairs of games, by the upper rung's half points as White and then as Black.
    pub pairs: [[u32; 3]; 3],
}

impl Link {
    /// Each kind of pair: the upper rung's half points as White and as Black, and how many there are.
    pub fn kinds(&self) -> impl Iterator<Item = (u8, u8, u64)> {
        let results = (0..3u8).flat_map(|white| (0..3u8).map(move |black| (white, black)));
        results.map(|(w, b)| (w, b, self.pairs[usize::from(w)][usize::from(b)].into()))
    }

    pub fn games(&self) -> u64 {
        self.kinds().map(|(.., count)| 2 * count).sum()
    }

    /// The upper rung's points.
    pub fn score(&self) -> f64 {
        self.kinds().map(|(w, b, count)| f64::from(w + b) / 2.0 * count as f64).sum()
    }

    /// What is wrong with the link, if no real games could have produced it.
    fn flaw(&self) -> Option<&'static str> {
        let nodes = [self.lower.nodes, self.upper.nodes];
        if self.lower == self.upper {
            Some("its rungs are the same")
        } else if nodes.contains(&Some(0)) {
            Some("a rung has 0 `nodes`")
        } else if nodes.contains(&None) != self.control.is_some() {
            Some("it needs either `nodes` in both rungs or a `time_control`")
        } else if self.games() == 0 {
            Some("it has no games")
        } else {
            None
        }
    }

    /// What tells this link from any other.
    pub fn key(&self) -> (&Rung, &Rung, Option<TimeControl>) {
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
        let mut ladder = Ladder::shipped();
        Ladder::own(store)?.links.into_iter().for_each(|link| ladder.add(link));
        Ok(ladder)
    }

    pub fn shipped() -> Ladder {
        Ladder::parse(SHIPPED).expect("the shipped ladder is well formed")
    }

    /// Both ends of every link.
    pub fn rungs(&self) -> impl Iterator<Item = &Rung> {
        self.links.iter().flat_map(|link| [&link.lower, &link.upper])
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Writes the links as the home's file holds them: a line of JSON for each.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        self.links.iter().try_for_each(|link| writeln!(out, "{}", serde_json::to_string(link)?))
    }

    /// Only the links that the home's own file holds.
    pub fn own(store: &Store) -> Result<Ladder, Error> {
        let path = store.home().join(FILE);
        match Ladder::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Ladder::default()),
            read => read.map_err(|cause| Error::LadderFile { path, cause }),
        }
    }

    fn read(path: &Path) -> io::Result<Ladder> {
        Ladder::parse(&store::read_text(path, MAX_FILE_MIB)?).map_err(|why| {
            io::Error::other(format!(
                "{why}. It must hold what `chessbench ladder export` prints; mend it, or move it away"
            ))
        })
    }

    fn parse(text: &str) -> Result<Ladder, String> {
        let mut ladder = Ladder::default();
        for (number, link) in (1..).zip(serde_json::Deserializer::from_str(text).into_iter()) {
            let link: Link = link.map_err(|error| error.to_string())?;
            if let Some(flaw) = link.flaw() {
                return Err(format!("link {number} is wrong: {flaw}"));
            }
            ladder.add(link);
        }
        Ok(ladder)
    }

    /// Adds a link. Two totals of one link begin with the same games, so the larger one is kept.
    pub fn add(&mut self, link: Link) {
        match self.links.iter_mut().find(|known| known.key() == link.key()) {
            Some(known) if link.games() > known.games() => *known = link,
            Some(_) => {}
            None => self.links.push(link),
        }
    }

    /// Replaces the home's own file with these links.
    pub fn save(&self, store: &Store) -> Result<(), Error> {
        let path = store.home().join(FILE);
        let write = || {
            let mut file = NamedTempFile::new_in(store.home())?;
            self.write(&mut file)?;
            file.as_file().sync_all()?;
            io::Result::Ok(file.persist(&path)?)
        };
        write().map(drop).map_err(|cause| Error::LadderFile { path, cause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINK: &str = r#"{"lower":{"engine":"e","nodes":1},"upper":{"engine":"e","nodes":2},"time_control":null,"pairs":[[0,0,0],[0,0,0],[0,0,7]]}"#;

    fn read(bytes: impl AsRef<[u8]>) -> io::Result<Ladder> {
        let mut file = NamedTempFile::new()?;
        file.write_all(bytes.as_ref())?;
        Ladder::read(file.path())
    }

    #[test]
    fn a_file_that_windows_saved_gives_the_same_links() {
        let text = format!("\u{feff}{LINK}\r\n\r\n");
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into_bytes(), wide] {
            assert_eq!(read(bytes).unwrap().links, read(LINK).unwrap().links);
        }
    }

    #[test]
    fn a_link_that_would_bend_the_scale_is_refused_by_its_number() {
        for (good, bad, why) in [
            (r#""nodes":2"#, r#""Nodes":2"#, "either `nodes`"),
            ("null", r#""movetime:50""#, "either `nodes`"),
            (r#""nodes":2"#, r#""nodes":1"#, "the same"),
            (r#""nodes":1"#, r#""nodes":0"#, "0 `nodes`"),
            ("7", "0", "no games"),
        ] {
            let error =
                read(format!("{LINK}\n{}", LINK.replace(good, bad))).unwrap_err().to_string();
            assert!(error.starts_with("link 2") && error.contains(why), "{error}");
        }
        assert_eq!(read(LINK.repeat(10_000)).unwrap_err().to_string(), "it is larger than 1 MiB");
    }
}
