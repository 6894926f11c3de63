//! The tournament's loop: hand out games, take them back, store them.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use engines::Executables;
use records::{BySide, Engine, EngineName, GameSpec, StopFlag, Termination};
use sandbox::Jail;
use serde::Serialize;
use store::{EncodedGame, GameSummary, Lock, Store};

use crate::{
    Error, Goal, Job, Observer, Placement, Rounds, Runner, RunnerEvent, Schedule, ScheduledGame,
    Tournament, ladder::prepare_rungs, local::LocalRunner, schedule::Chooser,
};

/// How often the stop flag is looked at.
const POLL: Duration = Duration::from_millis(100);
/// How often an endless tournament looks for new engines.
const FIELD_LIFETIME: Duration = Duration::from_secs(1);
/// A tournament with a goal gives up when one game has been void this often.
const MAX_VOIDS: u32 = 4;
/// The pause after a void game doubles each time, up to this.
const MAX_PAUSE: Duration = Duration::from_secs(300);

/// What one tournament added to the home.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Played {
    /// The games that were played to an end.
    pub played: u64,
    /// Those of them that were lost by forfeit.
    pub forfeits: u64,
    /// The games that were void, and so did not count.
    pub void: u64,
    pub interrupted: bool,
}

/// What any tournament needs besides its own description.
pub struct PlayContext<'a> {
    /// The home. One tournament runs in it at a time.
    pub store: &'a Store,
    pub jail: &'a Jail,
    /// The name by which a second tournament is told of this one.
    pub holder: &'a str,
    pub observer: &'a mut dyn Observer,
    /// Once this is set, only the games in hand are finished.
    pub stop: &'a StopFlag,
}

/// Plays a tournament, continuing from the games that its pool already has. It first registers the
/// anchors, and the rungs if the schedule uses them.
pub fn compete(context: PlayContext, tournament: &Tournament) -> Result<Played, Error> {
    if let Some(missing) = engines::register_anchors(context.store, context.jail)? {
        context.observer.note(&missing.warning());
    }
    if let Some(games) = tournament.schedule.link_games().filter(|_| tournament.pool.is_board()) {
        prepare_rungs(context.store, context.jail, games, context.observer, context.stop)?;
    }
    play_until(context, tournament, |_| false)
}

/// Rates `newcomers` against the field of `tournament`, under its rules and within its goals. Each
/// meets whoever will narrow its interval most for the core time.
pub fn place(
    context: PlayContext,
    tournament: &Tournament,
    newcomers: Vec<EngineName>,
    placement: Placement,
) -> Result<Played, Error> {
    if newcomers.is_empty() || context.stop.is_set() {
        return Ok(Played { interrupted: context.stop.is_set(), ..Played::default() });
    }
    let mut tournament =
        Tournament { schedule: Schedule::Placement(placement), ..tournament.clone() };
    tournament.goals.push(Goal::More(placement.max_games.saturating_mul(newcomers.len() as u64)));
    tournament.field.gauntlet = newcomers;
    compete(context, &tournament)
}

/// Plays a tournament, and ends it early once `is_enough` returns true for a stored game.
pub(crate) fn play_until(
    PlayContext { store, jail, holder, observer, stop }: PlayContext,
    tournament: &Tournament,
    mut is_enough: impl FnMut(&GameSummary) -> bool,
) -> Result<Played, Error> {
    let _alone = Lock::take(store, "tournament", holder)?;
    let mut runner = match &tournament.remote {
        Some(remote) => match remote.connect(store, observer, stop)? {
            Some(runner) => runner,
            None => return Ok(Played { interrupted: true, ..Played::default() }),
        },
        None => Box::new(LocalRunner::start(store.home(), jail, tournament.jobs)?),
    };
    let mut director = Director::load(store, jail, tournament)?;
    // The tournament is now known to be playable, so no mistake in it can cost the board its games.
    if tournament.restart
        && let Some(aside) = store.set_games_aside(&tournament.pool)?
    {
        observer.note(&format!(
            "The earlier games are kept in the pool `{aside}`. If this round robin is stopped, \
             carry it on without restarting."
        ));
        director = Director::load(store, jail, tournament)?;
    }
    observer.started(director.games_left);
    director.report(observer, 0);

    let (mut played, mut set_aside, mut had_enough) = (Played::default(), 0, false);
    loop {
        observer.tick();
        if !director.stopping && (stop.is_set() || had_enough) {
            director.stopping = true;
            if stop.is_set() {
                observer.stopping(runner.in_hand());
            }
            runner.stop();
        }
        director.hand_out(&mut *runner)?;
        if runner.in_hand() == 0 && (director.stopping || director.is_over()) {
            runner.close();
            played.interrupted = stop.is_set();
            return if set_aside == 0 { Ok(played) } else { Err(Error::SetAside(set_aside)) };
        }
        let mut games = Vec::new();
        for event in runner.events(POLL)? {
            match event {
                RunnerEvent::Played(more) => games.extend(more),
                RunnerEvent::Note(text) => observer.note(&text),
                RunnerEvent::Workers(workers) => observer.workers(&workers),
                RunnerEvent::SetAside(specs, why) => {
                    set_aside += specs.len() as u64;
                    let GameSpec { engines: BySide { white, black }, round, .. } = &specs[0];
                    let (white, black) = (&white.name, &black.name);
                    observer
                        .note(&format!("round {round} of {white} - {black} is set aside: {why}"));
                }
            }
        }
        if !games.is_empty() {
            director.take_back(games, &mut *runner, |game, void| {
                observer.stored(game, void);
                played.void += u64::from(void.is_some());
                played.played += u64::from(void.is_none());
                played.forfeits += u64::from(game.forfeited_by.is_some());
                had_enough |= is_enough(game);
            })?;
            director.report(observer, runner.in_hand());
        }
    }
}

/// Runs one tournament: it gives games to the runner, and stores those that come back.
struct Director<'a> {
    store: &'a Store,
    tournament: &'a Tournament,
    rounds: Rounds,
    chooser: Box<dyn Chooser>,
    /// Whether there was no game to give when one was last asked for.
    exhausted: bool,
    /// Whether no more games are to be started.
    stopping: bool,
    /// Everyone who has been in the field.
    engines: HashMap<EngineName, Engine>,
    /// Each engine, and whether all its pairings are played.
    field: Vec<(Engine, bool)>,
    field_read: Instant,
    executables: Executables,
    /// The games yet to be handed out, unless the tournament is endless.
    games_left: Option<u64>,
    /// How often each game has been void, by White, Black and round.
    voids: HashMap<(EngineName, EngineName, u32), u32>,
    paused_until: Instant,
}

impl<'a> Director<'a> {
    fn load(
        store: &'a Store,
        jail: &Jail,
        tournament: &'a Tournament,
    ) -> Result<Director<'a>, Error> {
        let mut director = Director {
            store,
            tournament,
            rounds: Rounds::load(store, &tournament.pool, &tournament.rules.controls)?,
            chooser: tournament.schedule.chooser(store, &tournament.pool, tournament.jobs)?,
            exhausted: false,
            stopping: false,
            engines: HashMap::new(),
            field: Vec::new(),
            field_read: Instant::now(),
            executables: Executables::new(jail),
            games_left: None,
            voids: HashMap::new(),
            paused_until: Instant::now(),
        };
        director.read_field()?;
        let Director { rounds, chooser, .. } = &director;
        if !rounds.has_pairings() && !tournament.goals.is_empty() {
            return Err(Error::NoPairing);
        }
        let games = tournament.goals.iter().map(|goal| match *goal {
            Goal::More(games) => games,
            Goal::Total(games) => {
                games.saturating_sub(rounds.stored_games(tournament.field.is_everyone()))
            }
            Goal::Cycle => chooser.games_in_cycle(rounds),
        });
        director.games_left = games.min();
        Ok(director)
    }

    fn read_field(&mut self) -> Result<(), Error> {
        let mut field = self.tournament.field.members(self.store, self.tournament.rules.backend)?;
        if let Some(rated) = self.chooser.rated_field() {
            rated.set_field(self.store, &mut field, self.tournament.field.engines.is_empty())?;
        }
        if field != self.field {
            for (engine, _) in &field {
                self.executables.find(self.store, engine)?;
                self.engines.insert(engine.name.clone(), engine.clone());
            }
            let names: Vec<_> =
                field.iter().map(|(engine, leads)| (&*engine.name, *leads)).collect();
            self.rounds.set_field(&names);
            self.field = field;
        }
        self.field_read = Instant::now();
        Ok(())
    }

    /// Stores games that have ended, all or none. `stored` is given each, with the reason if it is void.
    fn take_back(
        &mut self,
        games: Vec<EncodedGame>,
        runner: &mut dyn Runner,
        mut stored: impl FnMut(&GameSummary, Option<&str>),
    ) -> Result<(), Error> {
        let (mut voids, mut hopeless) = (Vec::new(), None);
        for game in games.iter().map(EncodedGame::game) {
            let reason =
                || game.faults.first().map(|fault| fault.detail.clone()).unwrap_or_default();
            let void = (game.termination == Termination::Void).then(reason);
            if void.is_some()
                && self.put_back(&game.spec) >= MAX_VOIDS
                && !self.tournament.goals.is_empty()
            {
                hopeless.clone_from(&void);
            }
            voids.push(void);
            if let Some(rated) = self.chooser.rated_field() {
                rated.record(game);
            }
        }
        // The core gets its next game first, so that it does not wait for the disk.
        let handed_out = self.hand_out(runner);
        for (id, void) in self.store.add_games(games)?.into_iter().zip(voids) {
            stored(&self.store.game_summary(id)?, void.as_deref());
        }
        handed_out?;
        hopeless.map_or(Ok(()), |reason| Err(Error::Voids(reason)))
    }

    /// Gives out games while there is room for them.
    fn hand_out(&mut self, runner: &mut dyn Runner) -> Result<(), Error> {
        if self.games_left.is_none() && self.field_read.elapsed() > FIELD_LIFETIME {
            self.read_field()?;
        }
        while runner.has_room()
            && !self.stopping
            && self.games_left != Some(0)
            && Instant::now() >= self.paused_until
        {
            let game =
                self.rounds.next_due().or_else(|| self.chooser.begin_round(&mut self.rounds));
            self.exhausted = game.is_none();
            let Some(game) = game else { break };
            let with_partner = runner.takes_rounds() && self.games_left != Some(1);
            let partner = with_partner.then(|| self.rounds.partner_of(&game)).flatten();
            let jobs = [game].into_iter().chain(partner).map(|game| self.job(game));
            let jobs = jobs.collect::<Result<Vec<_>, _>>()?;
            self.games_left = self.games_left.map(|games| games - jobs.len() as u64);
            runner.play(jobs);
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.games_left == Some(0) || self.exhausted && !self.tournament.goals.is_empty()
    }

    fn report(&mut self, observer: &mut dyn Observer, in_hand: u64) {
        let Some(newcomers) = self.chooser.placings(&self.rounds) else { return };
        let wanted = newcomers.iter().map(|newcomer| newcomer.games_left).sum::<u64>();
        observer.placing(&newcomers, in_hand + wanted.min(self.games_left.unwrap_or(wanted)));
    }

    fn job(&mut self, game: ScheduledGame) -> Result<Job, Error> {
        let rules = &self.tournament.rules;
        let engines = BySide::from_fn(|side| self.engines[&game.engines[side]].clone());
        let names = [&*game.engines.white, &*game.engines.black];
        let from_book = || rules.book.opening(rules.seed, names, game.round).clone();
        let opening = game.opening.unwrap_or_else(from_book);
        let mut spec =
            GameSpec::new(self.tournament.pool.clone(), engines, game.control, rules.limits);
        (spec.round, spec.opening, spec.wasm) = (game.round, opening, rules.wasm(game.round));
        Job::new(self.store, &mut self.executables, spec)
    }

    /// Has a void game played again after a pause, and returns how often it has been void.
    fn put_back(&mut self, spec: &GameSpec) -> u32 {
        let engines = BySide::from_fn(|side| spec.engines[side].name.clone());
        let key = (engines.white.clone(), engines.black.clone(), spec.round);
        let voids = self.voids.entry(key).or_default();
        *voids += 1;
        let pause = Duration::from_millis(500).saturating_mul(2u32.saturating_pow(*voids - 1));
        self.paused_until = Instant::now() + pause.min(MAX_PAUSE);
        let (round, control, opening) = (spec.round, spec.control, Some(spec.opening.clone()));
        self.exhausted = false;
        self.rounds.retry(ScheduledGame { engines, round, control, opening });
        self.games_left = self.games_left.map(|games| games + 1);
        *voids
    }
}
