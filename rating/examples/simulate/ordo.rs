//! The same games rated by Ordo, an independent implementation.

use std::{error::Error, fmt::Write, fs, process::Command};

use chessbench_rating::fit;

use crate::world::{BIASED, World};

/// The largest difference in Elo between our ratings and those of the `ordo` on `PATH`, after a
/// round robin of `players` from 1000 to 2000, the first of them pinned at 1300.
pub fn largest_difference(players: usize, pairs: usize, seed: u64) -> Result<f64, Box<dyn Error>> {
    let mut world = World::new(&[1300.0], BIASED, seed);
    for _ in 1..players {
        let elo = world.uniform(1000.0, 2000.0);
        world.join(elo);
    }
    let mut pgn = String::new();
    for (a, b) in (0..players).flat_map(|b| (0..b).map(move |a| (a, b))) {
        for _ in 0..pairs {
            let (as_white, as_black) = world.pair(a, b);
            world.results.add_pair(a, b, as_white, as_black, 1);
            for (white, black, half_points) in [(a, b, as_white), (b, a, 2 - as_black)] {
                let result = ["0-1", "1/2-1/2", "1-0"][usize::from(half_points)];
                writeln!(pgn, "[White \"{white}\"]\n[Black \"{black}\"]")?;
                writeln!(pgn, "[Result \"{result}\"]\n\n{result}\n")?;
            }
        }
    }
    let (ours, theirs) = (fit(&world.results, &[(0, 1300.0)]), rate(&pgn)?);
    if theirs.len() != players {
        return Err(format!("Ordo rated {} of {players} players", theirs.len()).into());
    }
    let difference = |&(player, elo): &(usize, f64)| {
        ours.elo(player).map_or(f64::INFINITY, |ours| (ours - elo).abs())
    };
    Ok(theirs.iter().map(difference).fold(0.0, f64::max))
}

/// Each player's number and its rating by Ordo.
fn rate(pgn: &str) -> Result<Vec<(usize, f64)>, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("games.pgn"), pgn)?;
    // Ordo's scale is the lead that scores 76%. Its default of 202 is not quite the Elo curve's.
    let scale = 400.0 * (0.76f64 / 0.24).log10();
    let output = Command::new("ordo")
        .args("-q -p games.pgn -c ratings.csv -A 0 -a 1300 -N 3".split(' '))
        .args(["-z", &scale.to_string()])
        .current_dir(&folder)
        .output()
        .map_err(|error| format!("cannot run `ordo`, which must be on PATH: {error}"))?;
    if !output.status.success() {
        return Err(format!("Ordo failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let table = fs::read_to_string(folder.path().join("ratings.csv"))?;
    let row = |line: &str| {
        let mut cells = line.split(',').skip(1).map(|cell| cell.trim_matches('"'));
        Some((cells.next()?.parse().ok()?, cells.next()?.parse().ok()?))
    };
    Ok(table.lines().filter_map(row).collect())
}
