//! One game of a series, through the referee.

use std::{cell::RefCell, time::Duration};

use llm::Ending;
use records::{BySide, Engine, GameRecord, GameSpec, Limits, Side, Termination, TimeControl};
use referee::{Answer, Board, EnginePlayer, Failure, Player};
use sandbox::{Jail, Python};
use store::{Filter, GameId, Store};
use tokio::runtime::Runtime;

use crate::{
    Archive, Error, Lineup, Memory, Opponent, POOL, Series, Sitting,
    desk::Answered,
    forms::text,
    seat::{Mover, Seat},
    table::Table,
    team::Role,
};

/// What the names of each seat's agents begin with.
const PREFIXES: [&str; 2] = ["", "opponent-"];

/// Where a series is played. Seat 0 is the team under test, and seat 1 its opponent.
pub(crate) struct Hall<'a> {
    pub store: &'a Store,
    pub jail: &'a Jail,
    pub archive: &'a Archive,
    pub series: &'a Series,
    pub sitting: &'a Sitting<'a>,
    pub python: Option<Python>,
    pub runtime: Runtime,
    pub engines: [Engine; 2],
}

impl Hall<'_> {
    fn seat(&self, game: u32, side: Side) -> usize {
        usize::from(side != self.series.config.side(game))
    }

    fn spec(&self, game: u32) -> GameSpec {
        let config = &self.series.config;
        let engines = BySide::from_fn(|side| self.engines[self.seat(game, side)].clone());
        let control = match config.opponent {
            Opponent::Engine { control, .. } => control,
            Opponent::Team(_) => TimeControl::Unknown,
        };
        let limits = Limits { max_plies: config.caps.plies, ..brief::LIMITS };
        let mut spec = GameSpec::new(POOL, engines, control, limits);
        spec.round = game;
        spec
    }

    /// Plays a game and stores it, unless an earlier sitting got that far.
    pub fn game(&self, number: u32) -> Result<(GameId, GameRecord), Error> {
        let filter = Filter::of_pool(POOL).played_by(&self.engines[0].name);
        if let Some(stored) =
            self.store.last_games(&filter, 1, 0)?.pop().filter(|last| last.round == number)
        {
            return Ok((stored.id, self.store.game_without_log(stored.id)?));
        }
        let (spec, pause) = (self.spec(number), RefCell::new(None));
        let player = |side| {
            let (seat, engine) = (self.seat(number, side), &spec.engines[side]);
            let mover = match self.series.config.lineups().nth(seat) {
                Some(lineup) => Mover::Team(lineup, seat),
                None => {
                    let launch = tournament::launch(self.store, self.jail, engine)?;
                    Mover::Engine(Box::new(EnginePlayer::new(launch, engine.clone(), spec.limits)))
                }
            };
            Ok::<_, Error>(Seat { hall: self, game: number, mover, pause: &pause })
        };
        let (white, black): (&mut dyn Player, &mut dyn Player) =
            (&mut player(Side::White)?, &mut player(Side::Black)?);
        let record = referee::play(spec, BySide { white, black }, referee::measure_machine())
            .map_err(Error::paused)?;
        pause.take().map_or(Ok(()), Err)?;
        if let (None, Some(fault)) = (record.result, record.faults.first()) {
            return Err(Error::paused(&fault.detail));
        }
        Ok((self.store.add_game(record.clone())?.id, record))
    }

    /// The table for the move after `board`, whose conversations are named from `root`.
    fn table<'a>(
        &'a self,
        (lineup, seat): (&'a Lineup, usize),
        game: u32,
        board: &'a Board,
        root: &'a str,
    ) -> Table<'a> {
        let Hall { archive, series, sitting, .. } = *self;
        let (python, models) = (self.python.as_ref(), &sitting.models[seat]);
        let (prefix, ply) = (PREFIXES[seat], board.plies() + 1);
        Table { archive, series, sitting, python, lineup, models, prefix, game, ply, board, root }
    }

    /// Does an agent's work, which can be dropped at any point and taken up again.
    fn until_stopped<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let stopped = async {
            while !(self.sitting.should_stop)() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Err(Error::paused("interrupted"))
        };
        self.runtime.block_on(async {
            tokio::select! { biased; ended = stopped => ended, ended = work => ended }
        })
    }

    /// Lets each insightful chess agent learn from how the game ended.
    pub fn look_back(&self, number: u32, record: &GameRecord) -> Result<(), Error> {
        let board = Board::after(record).map_err(Error::paused)?;
        let (how, moves) = (record.termination.words(), board.numbered_moves().join(" "));
        let ours = self.series.config.side(number);
        for (lineup, side) in self.series.config.lineups().zip([ours, !ours]) {
            if lineup.memory != Memory::Insightful {
                continue;
            }
            let half_points = record.result.map_or(1, |result| result.half_points(side));
            let outcome = ["lost", "drew", "won"][usize::from(half_points)];
            let situation =
                format!("Game {number} is over. You had {side} and {outcome} ({how}).\n{moves}");
            let seat = self.seat(number, side);
            let root = format!("game{number}/{}end", PREFIXES[seat]);
            let table = self.table((lineup, seat), number, &board, &root);
            self.until_stopped(table.reflect(Role::Chess, &situation, &root, 0))?;
        }
        Ok(())
    }

    /// A team's move, or the way in which it loses.
    pub fn team_move(
        &self,
        team: (&Lineup, usize),
        game: u32,
        board: &Board,
    ) -> Result<Result<Answer, Failure>, Error> {
        let (ply, moves) = (board.plies() + 1, board.numbered_moves().join(" "));
        let moves = if moves.is_empty() { "none" } else { &moves };
        let request = format!(
            "Game {game}. You have {}, and it is your move.\nMoves so far: {moves}\nFEN: {}",
            board.side(),
            board.fen()
        );
        // A refusal has paused the game and closed that conversation. The team then begins the move
        // again under another name, with all its calls, so that no number of refusals loses a game.
        let (mut root, mut refusals) = (format!("game{game}/ply{ply}"), 0);
        loop {
            let table = self.table(team, game, board, &root);
            let answered = self.until_stopped(table.ask(Role::Chess, &request, &root, 0))?;
            if answered.ending != Ending::Refused {
                return Ok(verdict(answered));
            }
            refusals += 1;
            root = format!("game{game}/ply{ply}-again{refusals}");
        }
    }
}

/// The move that the chess agent made, or the way in which it loses.
fn verdict(answered: Answered) -> Result<Answer, Failure> {
    let silence = match answered.ending {
        Ending::ContextFull => "filled its context without making a move",
        _ if answered.was_cut => {
            "made no move within its calls, and was cut off at the cap on tokens"
        }
        _ => "made no move within its calls",
    };
    match (answered.result, answered.illegal) {
        (Some(form), _) if form["resign"] == true => {
            Err(Failure::new(Termination::Resignation, "gave up")
                .with_text(text(&form, "explanation")))
        }
        (Some(form), _) => Ok(Answer::new(text(&form, "move"))),
        (None, (_, 0)) => Err(Failure::new(Termination::NoMove, silence)),
        (None, (last, tries)) => Err(Failure::new(
            Termination::IllegalMove,
            format!("found no legal move in {tries} tries"),
        )
        .with_text(&last)),
    }
}
