//! Seeded simulations of the rating maths, which print the figures of `docs/ratings.md`.
//!
//! ```text
//! cargo run --release -p chessbench-rating --example simulate [STUDY]...
//! ```
//!
//! With no study named it runs all of [`STUDIES`]. `ordo` needs that program on `PATH`.

mod adaptive;
mod card;
mod coverage;
mod ordo;
mod scale;
mod world;

use std::{env, error::Error, fs, hint::black_box, path::Path, time::Instant};

use chessbench_rating::fit;
use coverage::Field;
use world::{BIASED, DECISIVE, DRAWISH, Style, World};

const STUDIES: [&str; 8] =
    ["coverage", "card", "scale", "placement", "drift", "board", "speed", "ordo"];

fn main() -> Result<(), Box<dyn Error>> {
    let asked: Vec<String> = env::args().skip(1).collect();
    let asked = if asked.is_empty() { STUDIES.map(String::from).to_vec() } else { asked };
    for study in asked {
        println!("\n== {study}");
        match study.as_str() {
            "coverage" => print_coverage(),
            "scale" => print_scale(),
            "card" => print_card(),
            "placement" => print_placement(&entries()?),
            "drift" => print_drift(&entries()?),
            "board" => print_board(),
            "speed" => print_speed(),
            "ordo" => print_ordo()?,
            _ => return Err(format!("no study `{study}`: choose from {STUDIES:?}").into()),
        }
    }
    Ok(())
}

/// The true strengths of the board's entries.
fn entries() -> Result<Vec<f64>, Box<dyn Error>> {
    let Some(folder) = env::var_os("CHESSBENCH_EXTRA_DATA") else {
        println!(
            "on an invented board; CHESSBENCH_EXTRA_DATA/published-board.csv would replace it"
        );
        return Ok(adaptive::INVENTED.to_vec());
    };
    println!("on the published board");
    let text = fs::read_to_string(Path::new(&folder).join("published-board.csv"))?;
    let rows = text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    let entries = rows.filter(|row| row.len() > 1 && !["stockfish", "megalodon"].contains(&row[0]));
    Ok(entries.map(|row| row[1].parse()).collect::<Result<_, _>>()?)
}

fn print_card() {
    for (scatter, failure) in [(300.0, 0.2), (100.0, 0.2), (500.0, 0.2), (300.0, 0.0), (300.0, 0.5)]
    {
        print!("scatter {scatter}, failure {failure:.1}:");
        for runs in [1, 3, 5, 6, 8, 12, 20, 50] {
            let (covered, half_widths) = card::cards(runs, scatter, failure, 4000);
            print!("  {runs}: {:.1}% ±{:.0}", covered.percent(), half_widths.mean());
        }
        println!();
    }
}

fn print_scale() {
    use scale::Design::{EvenRotation, FastestAlone, Pooled, Weighted};
    for weakness in [0.0, 200.0, 600.0, 2000.0] {
        let even = scale::placements(EvenRotation, weakness, 92, 4000).cost.mean();
        for (design, pairs) in [
            (EvenRotation, 92),
            (Weighted, 133),
            (Weighted, 1000),
            (Pooled, 92),
            (FastestAlone, 92),
        ] {
            let run = scale::placements(design, weakness, pairs, 4000);
            println!(
                "weaker by {weakness:4} on the clock, {design:?}, {} games: covers {:.1}% ±{:.0}, by the games alone {:.1}%; costs {:.2}",
                2 * pairs,
                run.covered.percent(),
                run.half_width.mean(),
                run.covered_by_games_alone.percent(),
                run.cost.mean() / even,
            );
        }
    }
}

fn print_coverage() {
    let print = |name: &str, run: coverage::Coverage| {
        println!("{name:52} covers {:.1}%  ±{:.0}", run.covered.percent(), run.half_width.mean());
    };
    for (name, field, style, pairs) in [
        ("close field, no draws", Field::Close, DECISIVE, 20),
        ("close field, no draws", Field::Close, DECISIVE, 2),
        ("close field, 60% draws", Field::Close, DRAWISH, 20),
        (
            "close field, biased, read as unpaired",
            Field::Close,
            Style { paired: false, ..BIASED },
            20,
        ),
        ("close field, biased pairs", Field::Close, BIASED, 20),
        ("close field, biased pairs", Field::Close, BIASED, 2),
        ("centred field, biased pairs", Field::Centred, BIASED, 20),
        ("lopsided field", Field::Lopsided, DECISIVE, 6),
        ("lopsided field", Field::Lopsided, DECISIVE, 100),
        ("alone between the anchors", Field::Gap, DECISIVE, 6),
    ] {
        print(
            &format!("{name}, {} games", 2 * pairs),
            coverage::round_robins(field, style, pairs, 2000),
        );
    }
    for pairs in [10, 100] {
        print(
            &format!("match, biased pairs, {} games", 2 * pairs),
            coverage::matches(BIASED, pairs, 2000),
        );
    }
    let (wrong, games) = coverage::sequential_tests(BIASED, 20.0, 2000);
    println!(
        "SPRT of 0 against 20: wrong {:.1}%, after {:.0} games",
        wrong.percent(),
        games.mean()
    );
}

fn print_placement(entries: &[f64]) {
    for (name, style) in [("no draws", DECISIVE), ("biased pairs, 60% draws", BIASED)] {
        println!("{name}: 200 placements each to ±30, and 10 by least-played");
        for elo in [600.0, 1400.0, 2000.0, 2500.0, 2900.0] {
            let run = adaptive::placements(entries, elo, style, true, 30.0, 200);
            let even = adaptive::placements(entries, elo, style, false, 30.0, 10);
            println!(
                "{elo:5}: {:.0} games, at most {:.0}; least-played {:.0}; error {:+.1} ± {:.1}; covers {:.1}% ±{:.0}",
                run.games.mean(),
                run.games.max(),
                even.games.mean(),
                run.error.mean(),
                1.96 * run.error.standard_error(),
                run.covered.percent(),
                run.half_width.mean(),
            );
        }
    }
}

fn print_drift(entries: &[f64]) {
    for shortfall in [0.0, 150.0, 300.0, 1000.0] {
        let run = adaptive::drift(entries, shortfall, 100);
        println!(
            "pin {shortfall:4} too high: warned {:.0}%; drift {:+.0} ± {:.0}; intervals ±{:.0} and ±{:.0}; error {:+.0}, with one anchor {:+.0}",
            run.warned.percent(),
            run.drift.mean(),
            1.96 * run.drift.standard_error(),
            run.half_widths[0].mean(),
            run.half_widths[1].mean(),
            run.errors[0].mean(),
            run.errors[1].mean(),
        );
    }
}

fn print_board() {
    for (name, informative) in [("least-played", false), ("informative", true)] {
        let (covered, half_widths) = adaptive::whole_board(informative, 10, 1000);
        println!(
            "{name:12} 1,820 games: covers {:.1}%  ±{:.0}",
            covered.percent(),
            half_widths.mean()
        );
    }
}

fn print_speed() {
    for pairs in [500_000, 20_000, 2000] {
        let mut world = World::new(&[1300.0], DRAWISH, 1);
        for _ in 1..200 {
            let elo = world.uniform(800.0, 1800.0);
            world.join(elo);
        }
        for _ in 0..pairs {
            let [a, b] = [(); 2].map(|()| world.uniform(0.0, 200.0) as usize);
            world.play(a, b, 1);
        }
        let start = Instant::now();
        let fit = fit(&world.results, &[(0, 1300.0)]);
        let fitted = start.elapsed();
        black_box(Vec::from_iter((0..200).map(|player| fit.rating(player))));
        let rated = start.elapsed();
        black_box(fit.rank_ranges_among(|_| true));
        black_box(Vec::from_iter(
            (1..200).map(|player| fit.probability_stronger(player - 1, player)),
        ));
        println!(
            "200 players, {} games: fit {fitted:.0?}, with intervals {rated:.0?}, with ranks and 199 comparisons {:.0?}",
            2 * pairs,
            start.elapsed(),
        );
    }
}

fn print_ordo() -> Result<(), Box<dyn Error>> {
    for (players, pairs) in [(14, 26), (50, 5), (200, 1)] {
        let difference = ordo::largest_difference(players, pairs, 1)?;
        let games = players * (players - 1) * pairs;
        println!("{players} players, {games} games: at most {difference:.3} Elo from Ordo");
    }
    Ok(())
}
