//! Getting one turn out of a server, however many attempts it takes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::OnceCell;

use crate::capabilities::{self, Capabilities};
use crate::http::Endpoint;
use crate::providers::PROVIDERS;
use crate::retry::Retries;
use crate::secret::Secrets;
use crate::wire::{End, PartialReply, Request};
use crate::{
    Conversation, FailedAttempt, Fault, FaultKind, Price, Progress, Protocol, Reply, RetryPolicy,
    Settings, SetupError,
};

/// How many times one turn may be paused by the vendor and taken up again.
const MOST_CONTINUATIONS: usize = 32;
/// How many times a request may be reworded after a rejection.
const MOST_REWORDINGS: usize = 20;
/// How many times an empty or malformed reply is asked for again before it counts as the model's.
const MOST_UNUSABLE_REPLIES: usize = 2;

pub(super) struct Remote {
    endpoint: Endpoint,
    capabilities: Mutex<Capabilities>,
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
                let names: Vec<_> = PROVIDERS.iter().map(|it| it.name).chain(["replay"]).collect();
                let (provider, known) = (settings.provider.clone(), names.join(", "));
                return Err(SetupError::UnknownProvider { provider, known });
            }
        };
        settings.base_url = Some(base.clone());
        let usual = known.map_or(Protocol::ChatCompletions, |known| known.protocol);
        let protocol = *settings.protocol.get_or_insert(usual);
        Ok(Remote {
            endpoint: Endpoint::new(base, protocol, Secrets::find(settings, keys)?)?,
            capabilities: Mutex::default(),
            looked_up: OnceCell::new(),
            reached: AtomicBool::new(false),
        })
    }

    pub async fn ask(
        &self,
        settings: &Settings,
        price: Option<Price>,
        retry_policy: &RetryPolicy,
        conversation: &Conversation,
        progress: &mut impl FnMut(Progress<'_>),
        mut failed: impl FnMut(FailedAttempt) -> bool,
    ) -> Result<Reply, Fault> {
        let (mut attempts, mut retries) = (Attempts::default(), Retries::new(retry_policy));
        // The finished parts of a turn that the vendor has paused.
        let mut paused: Option<PartialReply> = None;
        loop {
            let capabilities = self.capabilities(settings).await;
            let cap = capabilities.cap(settings).min(attempts.room.unwrap_or(u64::MAX));
            let before = paused.as_ref();
            let request =
                Request { conversation, settings, retry_policy, capabilities, cap, paused: before };
            let mut partial = self.endpoint.attempt(&request, progress).await;
            partial.price_and_check_cap(price, cap);
            if !matches!(&partial.end, End::Failed(fault) if fault.kind == FaultKind::Unreachable) {
                self.reached.store(true, Ordering::Relaxed);
            }
            let fault = match partial.end.clone() {
                _ if partial.may_be_vendors_fault(before)
                    && attempts.unusable_replies < MOST_UNUSABLE_REPLIES =>
                {
                    attempts.unusable_replies += 1;
                    let message =
                        format!("it gave no usable reply ({})", partial.reply.vendor_stop);
                    Fault::new(FaultKind::Server, message)
                }
                End::Stopped(stop) => return Ok(partial.after(paused).into_reply(stop, cap)),
                End::Paused(_) if attempts.continuations < MOST_CONTINUATIONS => {
                    attempts.continuations += 1;
                    paused = Some(partial.after(paused));
                    continue;
                }
                End::Paused(_) => {
                    Fault::new(FaultKind::UnknownStop, "it is paused again and again")
                }
                End::Unknown => Fault::new(FaultKind::UnknownStop, &partial.reply.vendor_stop),
                End::Open => {
                    Fault::new(FaultKind::Stream, "the stream closed before its last event")
                }
                End::Failed(fault) => fault,
            };
            let fault = fault.cleaned(&self.endpoint.secrets);
            let go_on = failed(partial.into_failure(fault.clone()));
            if go_on && self.reword(&fault, &request, &mut attempts) {
                continue;
            }
            let reached = self.reached.load(Ordering::Relaxed);
            let Some(wait) = retries.next_wait(&fault, reached).filter(|_| go_on) else {
                if let Some(parts) = paused {
                    failed(parts.into_failure(fault.clone()));
                }
                return Err(fault);
            };
            progress(Progress::Retrying { attempt: retries.made, wait, fault: &fault });
            if retry_policy.sleeps {
                tokio::time::sleep(wait).await;
            }
        }
    }

    /// What is known of the model, after asking its vendor if that has not been done.
    async fn capabilities(&self, settings: &Settings) -> Capabilities {
        if settings.max_output_tokens.is_none() {
            let look_up = || async {
                let maximum = self.endpoint.look_up_maximum(settings).await?;
                let mut capabilities = self.capabilities.lock().expect("no holder panics");
                capabilities.maximum = capabilities.maximum.or(maximum);
                Ok::<(), ()>(())
            };
            // If the lookup fails for now, this attempt has the default cap and the next asks again.
            let _ = self.looked_up.get_or_try_init(look_up).await;
        }
        *self.capabilities.lock().expect("no holder panics")
    }

    /// Whether the rejection showed how to word the request so that it will be taken.
    fn reword(&self, fault: &Fault, request: &Request<'_>, attempts: &mut Attempts) -> bool {
        if let Some(room) = capabilities::room_left(fault, request.cap) {
            attempts.room = Some(room);
        } else if let Some(learned) = request.capabilities.learn(fault, request.settings) {
            *self.capabilities.lock().expect("no holder panics") = learned;
        } else {
            return false;
        }
        attempts.rewordings += 1;
        attempts.rewordings <= MOST_REWORDINGS
    }
}

/// What has been tried for one turn, other than waiting.
#[derive(Default)]
struct Attempts {
    rewordings: usize,
    unusable_replies: usize,
    continuations: usize,
    /// The most output that the context has room for, once a server has said.
    room: Option<u64>,
}
