//! One game of a series, through the referee.

use records::{BySide, Engine, GameRecord, GameSpec, Limits, Pool, Side, TimeControl};
use referee::{Board, EnginePlayer, Player};
use sandbox::Jail;
use store::{Filter, GameId, Store};

use crate::{
    Error, Memory, Opponent,
    agent::Assignment,
    context::{SeriesContext, TeamContext, until_stopped},
    player::{Mover, ResumablePlayer},
    prompts,
    series::OPPONENT_PREFIX,
};

impl<'a> SeriesContext<'a> {
    /// The team that has `side` in a game, unless an engine has it.
    fn team(self, game: u32, side: Side) -> Option<TeamContext<'a>> {
        let index = usize::from(side != self.series.config.side(game));
        let lineup = self.series.config.lineups().nth(index)?;
        let (clients, prefix) = (&self.clients[index], ["", OPPONENT_PREFIX][index]);
        Some(TeamContext { shared: self, game, lineup, clients, prefix })
    }

    /// Plays a game and stores it. If it was stored before the series stopped, that record is returned.
    pub fn play_game(
        self,
        store: &Store,
        jail: &Jail,
        [ours, theirs]: &[Engine; 2],
        game: u32,
    ) -> Result<(GameId, GameRecord), Error> {
        let last =
            store.last_games(&Filter::of_pool(&Pool::AGENTS).played_by(&ours.name), 1, 0)?.pop();
        if let Some(stored) = last.filter(|last| last.round == game) {
            return Ok((stored.id, store.game_without_log(stored.id)?));
        }
        let config = &self.series.config;
        let engines =
            BySide::from_fn(|side| if side == config.side(game) { ours } else { theirs }.clone());
        let control = match config.opponent {
            Opponent::Engine { control, .. } => control,
            Opponent::Team(_) => TimeControl::Unknown,
        };
        let limits = Limits { max_plies: config.caps.plies, ..brief::LIMITS };
        let spec =
            GameSpec { round: game, ..GameSpec::new(Pool::AGENTS, engines, control, limits) };

        let player = |side| {
            let mover = match self.team(game, side) {
                Some(team) => Mover::Team(team),
                None => {
                    let launch = engines::launch(store, jail, theirs)?;
                    Mover::Engine(Box::new(EnginePlayer::new(launch, theirs.clone(), limits)))
                }
            };
            Ok::<_, Error>(ResumablePlayer { mover, shared: self, game, pause: None })
        };
        let (mut white, mut black) = (player(Side::White)?, player(Side::Black)?);
        let players = BySide::<&mut dyn Player> { white: &mut white, black: &mut black };
        let record =
            referee::play(spec, players, referee::measure_machine()).map_err(Error::paused)?;
        white.pause.or(black.pause).map_or(Ok(()), Err)?;
        if let (None, Some(fault)) = (record.result, record.faults.first()) {
            return Err(Error::paused(&fault.detail));
        }
        Ok((store.add_game(record.clone())?.id, record))
    }

    /// Lets each chess agent that has an insightful memory learn from how the game ended.
    pub fn reflect_on_game(self, game: u32, record: &GameRecord) -> Result<(), Error> {
        let (board, ours) =
            (&Board::after(record).map_err(Error::paused)?, self.series.config.side(game));
        for side in [ours, !ours] {
            let team = self.team(game, side).filter(|it| it.lineup.memory == Memory::Insightful);
            let Some(team) = team else { continue };
            let request = &prompts::game_over(game, record, board, side);
            let root = &format!("game{game}/{}end", team.prefix);
            until_stopped(self.stop, Assignment::new(team, board, request, root).reflect())?;
        }
        Ok(())
    }
}
