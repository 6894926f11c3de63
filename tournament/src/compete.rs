//! The tournament's loop: hand out games, take them back, store them.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use records::{BySide, Engine, GameRecord, GameSpec, Termination};
use sandbox::Jail;
use store::{GameSummary, Lock, Store};

use crate::{
    Error, Placing, Plan, Schedule, Slot, WorkerStatus,
    chooser::Chooser,
    cluster::Coordinator,
    launch::Executables,
    venue::{News, Venue},
    workers::{Job, Workers},
};

/// How often the observer is asked whether to stop.
const POLL: Duration = Duration::from_millis(100);
/// How often an endless tournament looks for new engines.
const FIELD_LIFETIME: Duration = Duration::from_secs(1);
/// A tournament with a goal gives up when one game has been void this often.
const MAX_VOIDS: u32 = 4;
/// The pause after a void game doubles each time, up to this.
const MAX_PAUSE: Duration = Duration::from_secs(300);

/// Follows a tournament, and may end it early.
pub trait Observer {
    /// Play begins, and will take this many games, unless it is endless.
    fn started(&mut self, games: Option<u64>);

    /// A game is stored. `void` says why it is void, if it is.
    fn stored(&mut self, game: &GameSummary, void: Option<&str>);

    /// Where the newcomers of a placement stand now, and about how many more games they need.
    fn placing(&mut self, _newcomers: &[Placing], _games_left: u64) {}

    /// Something about the server or a worker that the user should know.
    fn note(&mut self, _text: &str) {}

    /// The workers that are alive. It is told every second, if the games go to workers.
    fn workers(&mut self, _workers: &[WorkerStatus]) {}

    /// Whether to start no more games. Those in hand, of which there are `in_hand`, are finished.
    fn should_stop(&mut self, in_hand: u64) -> bool;
}

/// Plays a tournament, continuing from the games that its pool already has.
///
/// One tournament runs in a home at a time. `holder` is how a second is told of this one.
pub fn compete(
    store: &Store,
    jail: &Jail,
    plan: &Plan,
    holder: &str,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let _alone = Lock::take(store, "tournament", holder)?;
    let mut venue: Box<dyn Venue> = match &plan.nats {
        Some(nats) => match Coordinator::start(store, nats, observer)? {
            Some(coordinator) => Box::new(coordinator),
            None => return Ok(()),
        },
        None => Box::new(Workers::start(store.home(), jail, plan.jobs)?),
    };
    let mut tournament = Tournament::load(store, jail, plan)?;
    observer.started(tournament.games_left);
    tournament.report(observer, 0);

    let mut set_aside = 0;
    loop {
        if !tournament.stopping && observer.should_stop(venue.in_hand()) {
            tournament.stopping = true;
            venue.stop();
        }
        tournament.hand_out(&mut *venue)?;
        if venue.in_hand() == 0 && (tournament.stopping || tournament.is_over()) {
            venue.close();
            return if set_aside == 0 { Ok(()) } else { Err(Error::SetAside(set_aside)) };
        }
        let mut games = Vec::new();
        for news in venue.news(POLL)? {
            match news {
                News::Played(more) => games.extend(more),
                News::Note(text) => observer.note(&text),
                News::Workers(workers) => observer.workers(&workers),
                News::SetAside(specs, why) => {
                    set_aside += specs.len() as u64;
                    let GameSpec { engines: BySide { white, black }, round, .. } = &specs[0];
                    let (white, black) = (&white.name, &black.name);
                    observer
                        .note(&format!("round {round} of {white} - {black} is set aside: {why}"));
                }
            }
        }
        if !games.is_empty() {
            tournament.take_back(games, &mut *venue, observer)?;
        }
    }
}

fn reason(game: &GameRecord) -> String {
    game.faults.first().map(|fault| fault.detail.clone()).unwrap_or_default()
}

struct Tournament<'a> {
    store: &'a Store,
    plan: &'a Plan,
    schedule: Schedule,
    /// What chooses pairings by the results so far, unless the least played goes next.
    chooser: Option<Chooser>,
    /// Whether there was no game to give when one was last asked for.
    exhausted: bool,
    /// Whether the observer wants no more games.
    stopping: bool,
    /// Everyone who has been in the field.
    engines: HashMap<String, Engine>,
    field: Vec<(Engine, bool)>,
    field_read: Instant,
    executables: Executables,
    /// The games yet to be handed out, unless the tournament is endless.
    games_left: Option<u64>,
    /// How often each game has been void, by White, Black and round.
    voids: HashMap<(String, String, u32), u32>,
    paused_until: Instant,
}

impl<'a> Tournament<'a> {
    fn load(store: &'a Store, jail: &Jail, plan: &'a Plan) -> Result<Tournament<'a>, Error> {
        let mut tournament = Tournament {
            store,
            plan,
            schedule: Schedule::load(store, &plan.pool, &plan.rules.controls)?,
            chooser: Chooser::load(store, plan)?,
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
        tournament.read_field()?;
        let schedule = &tournament.schedule;
        if !schedule.has_pairings() && !plan.goals.is_empty() {
            return Err(Error::NoPairing);
        }
        let games =
            plan.goals.iter().map(|&goal| schedule.games_to(goal, plan.field.is_everyone()));
        tournament.games_left = games.min();
        Ok(tournament)
    }

    fn read_field(&mut self) -> Result<(), Error> {
        let mut field = self.plan.field.members(self.store, self.plan.rules.backend)?;
        if let Some(chooser) = &mut self.chooser {
            chooser.set_field(self.store, &mut field)?;
        }
        if field != self.field {
            for (engine, _) in &field {
                self.executables.find(self.store, engine)?;
                self.engines.insert(engine.name.clone(), engine.clone());
            }
            let names: Vec<_> =
                field.iter().map(|(engine, leads)| (&*engine.name, *leads)).collect();
            self.schedule.set_field(&names);
            self.field = field;
        }
        self.field_read = Instant::now();
        Ok(())
    }

    /// Stores games that have ended, all or none.
    fn take_back(
        &mut self,
        games: Vec<store::Parcel>,
        venue: &mut dyn Venue,
        observer: &mut dyn Observer,
    ) -> Result<(), Error> {
        let (mut voids, mut hopeless) = (Vec::new(), None);
        for store::Parcel { game, .. } in &games {
            let void = (game.termination == Termination::Void).then(|| reason(game));
            if void.is_some()
                && self.put_back(&game.spec) >= MAX_VOIDS
                && !self.plan.goals.is_empty()
            {
                hopeless.clone_from(&void);
            }
            voids.push(void);
            self.chooser.iter_mut().for_each(|chooser| chooser.record(game));
        }
        // The core gets its next game first, so that it does not wait for the disk.
        let handed_out = self.hand_out(venue);
        for (id, void) in self.store.add_games(games)?.into_iter().zip(voids) {
            observer.stored(&self.store.game_summary(id)?, void.as_deref());
        }
        handed_out?;
        self.report(observer, venue.in_hand());
        hopeless.map_or(Ok(()), |reason| Err(Error::Voids(reason)))
    }

    /// Gives out games while there is room for them.
    fn hand_out(&mut self, venue: &mut dyn Venue) -> Result<(), Error> {
        if self.games_left.is_none() && self.field_read.elapsed() > FIELD_LIFETIME {
            self.read_field()?;
        }
        while venue.has_room()
            && !self.stopping
            && self.games_left != Some(0)
            && Instant::now() >= self.paused_until
        {
            let slot = self.next_game();
            self.exhausted = slot.is_none();
            let Some(slot) = slot else { break };
            let with_partner = venue.takes_rounds() && self.games_left != Some(1);
            let partner = with_partner.then(|| self.schedule.partner_of(&slot)).flatten();
            let jobs = [slot].into_iter().chain(partner).map(|slot| self.job(slot));
            let jobs = jobs.collect::<Result<Vec<_>, _>>()?;
            self.games_left = self.games_left.map(|games| games - jobs.len() as u64);
            venue.play(jobs);
        }
        Ok(())
    }

    fn next_game(&mut self) -> Option<Slot> {
        let Some(chooser) = &mut self.chooser else { return self.schedule.next_game() };
        self.schedule.next_due().or_else(|| {
            let (leader, opponent) = chooser.choose(&self.schedule)?;
            Some(self.schedule.begin(&leader, &opponent))
        })
    }

    fn is_over(&self) -> bool {
        self.games_left == Some(0) || self.exhausted && !self.plan.goals.is_empty()
    }

    fn report(&mut self, observer: &mut dyn Observer, in_hand: u64) {
        let Some(newcomers) = self.chooser.as_mut().and_then(Chooser::placings) else { return };
        let wanted = newcomers.iter().map(|newcomer| newcomer.games_left).sum::<u64>();
        observer.placing(&newcomers, in_hand + wanted.min(self.games_left.unwrap_or(wanted)));
    }

    fn job(&mut self, slot: Slot) -> Result<Job, Error> {
        let rules = &self.plan.rules;
        let engines = BySide::from_fn(|side| self.engines[&slot.engines[side]].clone());
        let names = [&*slot.engines.white, &*slot.engines.black];
        let opening = slot
            .opening
            .unwrap_or_else(|| rules.book.opening(rules.seed, names, slot.round).clone());
        let mut spec = GameSpec::new(&self.plan.pool, engines, slot.control, rules.limits);
        (spec.round, spec.opening, spec.wasm) = (slot.round, opening, rules.wasm(slot.round));
        self.executables.job(self.store, spec)
    }

    /// Has a void game played again after a pause, and returns how often it has been void.
    fn put_back(&mut self, spec: &GameSpec) -> u32 {
        let engines = BySide::from_fn(|side| spec.engines[side].name.clone());
        let voids = self
            .voids
            .entry((engines.white.clone(), engines.black.clone(), spec.round))
            .or_default();
        *voids += 1;
        let pause = Duration::from_millis(500).saturating_mul(2u32.saturating_pow(*voids - 1));
        self.paused_until = Instant::now() + pause.min(MAX_PAUSE);
        let (round, control, opening) = (spec.round, spec.control, Some(spec.opening.clone()));
        self.exhausted = false;
        self.schedule.retry(Slot { engines, round, control, opening });
        self.games_left = self.games_left.map(|games| games + 1);
        *voids
    }
}
