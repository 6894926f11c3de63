//! Choosing the terms of a turn's requests, and changing them after a rejection.

use super::remote::Learned;
use crate::capabilities::{Capabilities, Description};
use crate::hosts::{self, Host};
use crate::providers::Dialect;
use crate::wire::{Reasoning, Request};
use crate::{
    Conversation, Fault, FaultKind, Message, PausedTurn, Protocol, Reply, Settings, Terms, cap,
};

/// How many times a request may be reworded after a rejection.
const MOST_REWORDINGS: usize = 20;
/// How many times a host may fail before the next is tried, while a run has none yet.
const FAILURES_A_HOST: usize = 3;
/// The least room that Ollama is first asked to leave for a reply, with tools and without.
const ROOM_WITH_TOOLS: u64 = 16_384;
const ROOM_WITHOUT_TOOLS: u64 = 2048;

/// The choices for one turn. They become the client's once a request has been answered.
pub(super) struct Choices<'a> {
    settings: &'a Settings,
    pub learned: Learned,
    pub description: Description,
    /// The most output that the context has room for, once a server has said.
    room: Option<u64>,
    /// The most output that the account allows for now, and the fault that said so.
    allowance: Option<(u64, Fault)>,
    host_failures: usize,
    rewordings: usize,
}

impl<'a> Choices<'a> {
    pub fn new(settings: &'a Settings, learned: Learned) -> Choices<'a> {
        let (description, room, allowance, host_failures, rewordings) = Default::default();
        Choices { settings, learned, description, room, allowance, host_failures, rewordings }
    }

    pub fn request<'r>(
        &self,
        conversation: &'r Conversation,
        paused: Option<&'r PausedTurn>,
    ) -> Request<'r> {
        let mut capabilities = self.learned.capabilities;
        capabilities.thinking_budget |= self.description.thinking_budget;
        let temperature = self.settings.temperature.filter(|_| !capabilities.no_temperature);
        let host = self.host(conversation);
        let limits = self.room.into_iter().chain(self.allowance.as_ref().map(|it| it.0));
        Request {
            conversation,
            settings: Settings { temperature, ..self.settings.clone() },
            capabilities,
            reasoning: self.reasoning(),
            cap: limits.fold(self.cap(host.as_ref()), u64::min),
            context: self.context(conversation),
            host,
            paused,
        }
    }

    pub fn defaults(&self) -> u32 {
        self.learned.terms.as_ref().map_or(Terms::DEFAULTS, |terms| terms.defaults)
    }

    fn reasoning(&self) -> Reasoning {
        let can =
            self.description.reasons != Some(false) && !self.learned.capabilities.no_reasoning;
        let is_on = self.learned.terms.as_ref().map_or(can, |terms| terms.recommended_reasoning);
        match self.settings.effort {
            Some(effort) => Reasoning::Chosen(effort),
            None if is_on => Reasoning::Recommended,
            None => Reasoning::Unasked,
        }
    }

    fn cap(&self, host: Option<&Host>) -> u64 {
        let Description { maximum, hosts, .. } = &self.description;
        let of_host = host.or(hosts.first()).and_then(|host| host.maximum);
        let most =
            [self.learned.capabilities.maximum, *maximum, of_host].into_iter().flatten().min();
        self.settings.max_output_tokens.unwrap_or(match most {
            _ if self.defaults() == 0 => most.unwrap_or(cap::UNPUBLISHED),
            _ => most.map_or(cap::DEFAULT, |most| most.min(cap::DEFAULT)),
        })
    }

    /// The host that the run is kept on, or else the one to try next.
    fn host(&self, conversation: &Conversation) -> Option<Host> {
        let Learned { terms, host_is_chosen, .. } = &self.learned;
        if *host_is_chosen {
            let terms = terms.as_ref()?;
            let tag = terms.host.clone()?;
            let listed = self.description.hosts.iter().find(|it| it.tag == tag || it.name == tag);
            let unlisted = Host { name: tag.clone(), ..Host::default() };
            let host = listed.cloned().unwrap_or(unlisted);
            return Some(Host { tag, quantization: terms.quantization.clone(), ..host });
        }
        self.candidates(conversation).cycle().nth(self.host_failures / FAILURES_A_HOST).cloned()
    }

    fn candidates(&self, conversation: &Conversation) -> impl Iterator<Item = &Host> + Clone {
        let is_routed_by_user = hosts::without_route(&self.settings.model) != self.settings.model;
        let needs_tools = !conversation.tools.is_empty();
        let fits = move |host: &&Host| !is_routed_by_user && (host.has_tools || !needs_tools);
        self.description.hosts.iter().filter(fits)
    }

    /// The context to ask Ollama for. Its memory grows with it, so it is no larger than is needed.
    fn context(&self, conversation: &Conversation) -> Option<u64> {
        let trained = self.description.context.filter(|_| self.defaults() > 0)?;
        let bytes = conversation.messages.iter().map(|message| match message {
            Message::User(text) | Message::Example(text) => text.len(),
            Message::Assistant { reply, results } => {
                reply.raw.to_string().len() + results.iter().map(|it| it.text.len()).sum::<usize>()
            }
        });
        let prompt = (conversation.system.len() + bytes.sum::<usize>()) as u64 / 3;
        let room = if conversation.tools.is_empty() { ROOM_WITHOUT_TOOLS } else { ROOM_WITH_TOOLS };
        Some((prompt + room).next_power_of_two().max(self.learned.context).min(trained))
    }

    /// Doubles the context that Ollama is asked for, unless `request` had all that the model has.
    pub fn grow_context(&mut self, request: &Request<'_>) -> bool {
        let smaller = request.context.filter(|&size| Some(size) < self.description.context);
        smaller.inspect(|size| self.learned.context = size.saturating_mul(2)).is_some()
    }

    /// The fault that lowered the cap for the account's sake, if that cap is the one in `request`.
    pub fn lowered_by(&self, request: &Request<'_>) -> Option<Fault> {
        self.allowance.clone().filter(|(cap, _)| *cap == request.cap).map(|(_, fault)| fault)
    }

    /// Moves on to the next host, if the run has none yet and there is one left to try.
    pub fn pass_over_host(&mut self, request: &Request<'_>) -> bool {
        let next = (self.host_failures + 1).next_multiple_of(FAILURES_A_HOST);
        let is_trying_host = request.host.is_some() && !self.learned.host_is_chosen;
        let can = is_trying_host
            && next / FAILURES_A_HOST < self.candidates(request.conversation).count();
        self.host_failures = if can { next } else { self.host_failures };
        can
    }

    /// Whether the fault showed how to word the request so that it may be taken at once.
    pub fn reword(&mut self, fault: &Fault, request: &Request<'_>) -> bool {
        let is_trying_host = request.host.is_some() && !self.learned.host_is_chosen;
        if fault.status == Some(404) && self.pass_over_host(request) {
            // The account's own settings rule that host out.
            return true;
        }
        if fault.kind == FaultKind::ContextFull && request.context.is_some() {
            return self.grow_context(request);
        }
        if let Some(room) = cap::room_left(fault, request.cap) {
            self.room = Some(room);
        } else if let Some(allowance) = cap::allowance(fault, request.cap) {
            self.allowance = Some((allowance, fault.clone()));
        } else if let Some(learned) = self.learn(fault, request) {
            self.learned.capabilities = learned;
        } else {
            self.host_failures += usize::from(is_trying_host);
            return false;
        }
        self.rewordings += 1;
        self.rewordings <= MOST_REWORDINGS
    }

    fn learn(&self, fault: &Fault, request: &Request<'_>) -> Option<Capabilities> {
        let mut known = request.capabilities;
        known.no_reasoning |= request.reasoning == Reasoning::Unasked;
        let learned = known.learn(fault, &request.settings, request.cap)?;
        // Reasoning is never switched off in the middle of a run.
        let gives_up_reasoning = learned.no_reasoning && !known.no_reasoning;
        (!gives_up_reasoning || self.learned.terms.is_none()).then_some(learned)
    }

    /// Adds to the terms of `reply` what the server has said about its host, and settles them.
    pub fn settle(&mut self, request: &Request<'_>, reply: &mut Reply) {
        let is_router = self.settings.dialect() == Dialect::OpenRouter
            && self.settings.protocol != Some(Protocol::Decisions);
        let served_by = reply.served_by.as_deref();
        let asked = request.host.as_ref().filter(|it| served_by.is_none_or(|name| name == it.name));
        let mut named = self.description.hosts.iter().filter(|it| Some(&*it.name) == served_by);
        let only_one = named.next().filter(|_| named.next().is_none());
        let terms = &mut reply.terms;
        terms.defaults = self.defaults();
        terms.recommended_reasoning = request.reasoning == Reasoning::Recommended;
        terms.quantization = match asked.or(only_one) {
            Some(host) => host.quantization.clone(),
            None => self.description.quantization.clone(),
        };
        terms.host = request.host.as_ref().map(|host| host.tag.clone());
        if !self.learned.host_is_chosen {
            let found = only_one.map(|host| &*host.tag).or(served_by).filter(|_| is_router);
            terms.host = terms.host.take().or(found.map(str::to_owned));
            (self.learned.terms, self.learned.host_is_chosen) = (Some(terms.clone()), true);
        }
        self.learned.context = request.context.unwrap_or(0);
    }
}
