//! Getting one turn out of a server, however many attempts it takes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::sync::OnceCell;

use crate::http::Endpoint;
use crate::secret::Secrets;
use crate::tuning::{self, Tuning};
use crate::wire::{self, Draft, End, Request};
use crate::{
    Client, Conversation, FailedAttempt, Fault, FaultKind, Patience, Progress, Protocol, Reply,
    Settings, SetupError, vendor,
};

/// How many times one turn may be paused by the vendor and taken up again.
const MOST_LEGS: usize = 32;
/// How many times a request may be reworded after a rejection.
const MOST_REWORDINGS: usize = 20;
/// How many times a reply that may be the vendor's failure is asked for again before it stands.
const MOST_DOUBTS: usize = 2;
/// How many times a server that has never answered is tried again.
const MOST_RETRIES_UNREACHED: u32 = 2;
/// How many times the wait that a server asks for is kept to, however short it is.
const TRUSTED_DELAYS: u32 = 4;

pub(super) struct Remote {
    endpoint: Endpoint,
    tuning: Mutex<Tuning>,
    looked_up: OnceCell<()>,
    reached: AtomicBool,
}

impl Remote {
    /// Also fills in the provider's defaults.
    pub fn new(
        settings: &mut Settings,
        keys: impl Fn(&str) -> Option<String>,
    ) -> Result<Remote, SetupError> {
        let known = settings.known_provider();
        let base = match (settings.base_url.take(), known) {
            (Some(base), _) => base,
            (None, Some(known)) => known.base_url.parse()?,
            (None, None) => {
                let known = vendor::names().chain(["replay"]).collect::<Vec<_>>().join(", ");
                return Err(SetupError::UnknownProvider {
                    provider: settings.provider.clone(),
                    known,
                });
            }
        };
        settings.base_url = Some(base.clone());
        let usual = known.map_or(Protocol::ChatCompletions, |known| known.protocol);
        let wire = wire::of(*settings.protocol.get_or_insert(usual));
        Ok(Remote {
            endpoint: Endpoint::new(base, wire, Secrets::find(settings, keys)?)?,
            tuning: Mutex::default(),
            looked_up: OnceCell::new(),
            reached: AtomicBool::new(false),
        })
    }

    pub async fn ask(
        &self,
        client: &Client,
        conversation: &Conversation,
        progress: &mut impl FnMut(Progress<'_>),
        mut failed: impl FnMut(FailedAttempt) -> bool,
    ) -> Result<Reply, Fault> {
        let Client { settings, patience, price, .. } = client;
        let mut tries = Tries::new(patience);
        // The finished legs of a turn that the vendor has paused.
        let mut paused: Option<Draft> = None;
        loop {
            let tuning = self.tuning(settings).await;
            let cap = tuning.cap(settings).min(tries.room);
            let request = Request { conversation, settings, tuning, cap, paused: paused.as_ref() };
            let mut draft = self.endpoint.attempt(&request, patience, progress).await;
            draft.settle(price.as_ref(), cap);
            if !matches!(&draft.end, End::Failed(fault) if fault.kind == FaultKind::Unreachable) {
                self.reached.store(true, Ordering::Relaxed);
            }
            let fault = match draft.end.clone() {
                _ if draft.is_doubtful(paused.as_ref()) && tries.doubts < MOST_DOUBTS => {
                    tries.doubts += 1;
                    let message = format!("it gave no usable reply ({})", draft.vendor_stop);
                    Fault::new(FaultKind::Server, message)
                }
                End::Stopped(stop) => return Ok(draft.after(paused).into_reply(stop, cap)),
                End::Paused(_) if tries.legs < MOST_LEGS => {
                    tries.legs += 1;
                    paused = Some(draft.after(paused));
                    continue;
                }
                End::Paused(_) => {
                    Fault::new(FaultKind::UnknownStop, "it is paused again and again")
                }
                End::Unknown => Fault::new(FaultKind::UnknownStop, &draft.vendor_stop),
                End::Open => {
                    Fault::new(FaultKind::Stream, "the stream closed before its last event")
                }
                End::Failed(fault) => fault,
            };
            let fault = fault.cleaned(&self.endpoint.secrets);
            let go_on = failed(draft.into_failure(fault.clone()));
            if go_on && self.reword(&fault, &request, &mut tries) {
                continue;
            }
            let reached = self.reached.load(Ordering::Relaxed);
            let Some(wait) = tries.next_wait(&fault, patience, reached).filter(|_| go_on) else {
                if let Some(legs) = paused {
                    failed(legs.into_failure(fault.clone()));
                }
                return Err(fault);
            };
            progress(Progress::Retrying { attempt: tries.retries, wait, fault: &fault });
            if patience.sleeps {
                tokio::time::sleep(wait).await;
            }
        }
    }

    /// What is known of the model, after asking its vendor if that has not been done.
    async fn tuning(&self, settings: &Settings) -> Tuning {
        let wire = self.endpoint.wire;
        if let Some(path) = wire.description_path(settings)
            && settings.max_output_tokens.is_none()
        {
            let look_up = || async {
                let description = self.endpoint.look_up(&path, settings).await?;
                let maximum = wire.maximum(&description, settings).filter(|&tokens| tokens > 0);
                let mut tuning = self.tuning.lock().expect("no holder panics");
                tuning.maximum = tuning.maximum.or(maximum);
                Ok::<(), ()>(())
            };
            // After a passing failure this attempt has the default cap, and the next asks again.
            let _ = self.looked_up.get_or_try_init(look_up).await;
        }
        *self.tuning.lock().expect("no holder panics")
    }

    /// Whether the rejection showed how to word the request so that it will be taken.
    fn reword(&self, fault: &Fault, request: &Request<'_>, tries: &mut Tries) -> bool {
        if let Some(room) = tuning::room_left(fault, request.cap) {
            tries.room = room;
        } else if let Some(learned) = request.tuning.learn(fault, request.settings) {
            *self.tuning.lock().expect("no holder panics") = learned;
        } else {
            return false;
        }
        tries.rewordings += 1;
        tries.rewordings <= MOST_REWORDINGS
    }
}

/// What has been tried for one turn.
struct Tries {
    backoff: ExponentialBackoff,
    retries: u32,
    rewordings: usize,
    doubts: usize,
    legs: usize,
    /// The most output that the context has room for.
    room: u64,
}

impl Tries {
    fn new(patience: &Patience) -> Tries {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(patience.first_wait)
            .with_max_delay(patience.longest_wait)
            .with_max_times(patience.retries)
            .with_jitter()
            .build();
        Tries { backoff, retries: 0, rewordings: 0, doubts: 0, legs: 0, room: u64::MAX }
    }

    fn next_wait(&mut self, fault: &Fault, patience: &Patience, reached: bool) -> Option<Duration> {
        self.retries += 1;
        let hopeless = !fault.retry
            || fault.delay.is_some_and(|delay| delay > patience.longest_server_delay)
            || !reached && self.retries > MOST_RETRIES_UNREACHED;
        let ours = self.backoff.next().filter(|_| !hopeless)?;
        // A server that keeps asking for no wait at all must not use up every retry in a second.
        let least = if self.retries > TRUSTED_DELAYS { ours } else { Duration::ZERO };
        Some(fault.delay.unwrap_or(ours).max(least))
    }
}
