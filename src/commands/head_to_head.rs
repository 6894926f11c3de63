use std::process::ExitCode;

use anyhow::bail;
use rating::{Hypothesis, Sprt};
use sandbox::Jail;
use serde_json::json;
use store::Filter;
use tournament::{Duel, Field, Goal, Plan};

use crate::{
    context::{Context, Usage},
    flags::BackendFlag,
    output,
    play::{self, PlayOptions, Progress},
};

/// The length of a match that no limit and no verdict ends sooner.
const DEFAULT_GAMES: u64 = 1000;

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
    a: String,
    /// Its opponent
    b: String,
    /// Play at most this many more games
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

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    if args.a.eq_ignore_ascii_case(&args.b) {
        bail!(Usage("an engine cannot meet itself; add it again under a second name".into()));
    }
    let sprt = Sprt::new(args.elo0, args.elo1, args.alpha, args.beta)
        .map_err(|error| Usage(error.to_string()))?;
    let sprt = (!args.no_sprt).then_some(sprt);
    let rules = args.play.rules(args.backend.backend)?;
    let (jail, store) = (Jail::new()?, context.store()?);
    play::register_named_anchors(&store, &jail, &[&args.a, &args.b])?;
    let engines = vec![store.engine(&args.a)?.engine.name, store.engine(&args.b)?.engine.name];
    let pool = rules.match_pool();

    let mut duel = Duel::new(&engines[0], sprt);
    let mut filter = Filter::of_pool(&pool);
    filter.engines = engines.clone();
    store.for_each_game(&filter, |game| {
        duel.add(&game);
        anyhow::Ok(())
    })?;
    if duel.verdict().is_none() {
        let total = args.until_games.or(args.max_games.is_none().then_some(DEFAULT_GAMES));
        let goals =
            args.max_games.map(Goal::More).into_iter().chain(total.map(Goal::Total)).collect();
        let field = Field { engines: engines.clone(), gauntlet: Vec::new() };
        let mut plan = Plan::new(rules, field, goals);
        (plan.pool, plan.jobs) = (pool.clone(), args.play.jobs(args.backend.backend));
        let progress = Progress::until(|game| {
            duel.add(game);
            duel.verdict().is_some()
        });
        play::play(&store, &jail, &plan, "match", progress)?;
    }

    let report = Report { engines: &engines, pool: &pool, duel: &duel, sprt, args: &args };
    if context.json { output::json(&report.json()) } else { output::say(report.text()) }?;
    Ok(ExitCode::SUCCESS)
}

struct Report<'a> {
    engines: &'a [String],
    pool: &'a str,
    duel: &'a Duel,
    sprt: Option<Sprt>,
    args: &'a Args,
}

impl Report<'_> {
    fn json(&self) -> serde_json::Value {
        let (record, pairs) = (self.duel.record(), self.duel.pairs());
        let Args { elo0, elo1, alpha, beta, .. } = self.args;
        let sprt = self.sprt.map(|sprt| {
            let (lower, upper) = sprt.bounds();
            let accepted = self.duel.verdict().map(|hypothesis| format!("{hypothesis:?}"));
            json!({
                "elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta,
                "llr": sprt.llr(&pairs), "lower": lower, "upper": upper, "accepted": accepted,
            })
        });
        let lead = pairs.difference();
        json!({
            "a": self.engines[0], "b": self.engines[1], "pool": self.pool,
            "games": record.games, "score": record.score,
            "wins": record.wins, "draws": record.draws, "losses": record.losses,
            "pentanomial": pairs.0, "elo": lead.elo, "low": lead.low, "high": lead.high,
            "los": pairs.likelihood_of_superiority(), "sprt": sprt,
        })
    }

    fn text(&self) -> String {
        let (record, pairs) = (self.duel.record(), self.duel.pairs());
        let lead = pairs.difference();
        let lead = match (lead.elo, lead.low, lead.high) {
            (Some(elo), Some(low), Some(high)) => {
                format!("{elo:+.1} (95%: {low:+.1} to {high:+.1})")
            }
            (_, Some(low), _) => format!("above {low:+.1} (95%)"),
            (_, _, Some(high)) => format!("below {high:+.1} (95%)"),
            _ => "unknown until a pair is finished".to_owned(),
        };
        let mut lines = vec![
            format!("{} against {}, in the pool `{}`", self.engines[0], self.engines[1], self.pool),
            format!(
                "Games  {}: {} won, {} drawn, {} lost",
                record.games, record.wins, record.draws, record.losses
            ),
            format!("Pairs  {:?} scored 0, 0.5, 1, 1.5 and 2 points", pairs.0),
            format!("Elo    {lead}"),
            format!("LOS    {:.1}%", 100.0 * pairs.likelihood_of_superiority()),
        ];
        if let Some(sprt) = self.sprt {
            let (Args { elo0, elo1, .. }, (lower, upper)) = (self.args, sprt.bounds());
            let verdict = match self.duel.verdict() {
                Some(Hypothesis::H0) => {
                    format!("H0 accepted: the lead is {elo0} rather than {elo1}")
                }
                Some(Hypothesis::H1) => {
                    format!("H1 accepted: the lead is {elo1} rather than {elo0}")
                }
                None => format!("no verdict yet between {elo0} and {elo1}"),
            };
            lines.push(format!(
                "SPRT   {verdict}; LLR {:.2} ({lower:.2}, {upper:.2})",
                sprt.llr(&pairs)
            ));
        }
        lines.join("\n")
    }
}
