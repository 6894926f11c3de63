use anyhow::bail;
use play::{Goal, SprtSettings};
use records::EngineName;
use sandbox::Jail;

use crate::{
    context::{Context, Usage},
    flags::BackendFlag,
    playing::{self, PlayOptions},
};

/// Play two engines head to head, with pentanomial statistics and an SPRT
///
/// The match ends when the test accepts a hypothesis about A's lead over B, or after 1,000 games in
/// all. Running it again continues it. Its games have a pool of their own, and leave the board alone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench match new old --time-control clock:10000+100 --elo0 0 --elo1 10
  chessbench match mine stockfish --time-control nodes:1000 --no-sprt --max-games 200")]
pub struct Args {
    /// The engine under test
    a: EngineName,
    /// Its opponent
    b: EngineName,
    /// Play at most this many more games; --until-games gives a total instead
    #[arg(long, value_name = "N", visible_alias = "games")]
    max_games: Option<u64>,
    /// Play until the match has this many games in all
    #[arg(long, value_name = "N")]
    until_games: Option<u64>,
    /// A's lead under the null hypothesis, in logistic Elo
    #[arg(long, value_name = "ELO", default_value_t = 0.0, allow_negative_numbers = true)]
    elo0: f64,
    /// A's lead under the alternative
    #[arg(long, value_name = "ELO", default_value_t = 10.0, allow_negative_numbers = true)]
    elo1: f64,
    /// The chance of wrongly accepting the alternative
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    alpha: f64,
    /// The chance of wrongly accepting the null hypothesis
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    beta: f64,
    /// Play all the games, with no test
    #[arg(long, conflicts_with_all = ["elo0", "elo1", "alpha", "beta"])]
    no_sprt: bool,
    #[command(flatten)]
    backend: BackendFlag,
    #[command(flatten)]
    play: PlayOptions,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { a, b, elo0, elo1, alpha, beta, backend: BackendFlag { backend }, .. } = args;
    if a == b {
        bail!(Usage("an engine cannot meet itself; add it again under a second name".into()));
    }
    let sprt = SprtSettings { elo0, elo1, alpha, beta };
    sprt.test().map_err(|error| Usage(error.to_string()))?;
    let mut tournament = args.play.tournament(backend)?;
    tournament.goals = Goal::limits(args.max_games, args.until_games);
    let (jail, store) = (Jail::new()?, context.store()?);
    playing::register_named_anchors(&store, &jail, &[&a, &b])?;

    let sprt = (!args.no_sprt).then_some(sprt);
    let result =
        playing::run(&store, "match", |it| play::play_match(it, tournament, [a, b], sprt))?;
    context.show(&result, report::outcomes::of_match(&result))
}
