//! Strict stand-ins for the vendors, on loopback.
//!
//! A mock plays a [`Script`], and keeps no conversation: like a vendor, it works out from each
//! request's history which turn is next, and rejects a history that is not what it sent. The rules
//! come from the vendors' SDKs, documentation and error reports, and share no code with the clients.

mod chat;
mod gemini;
mod http;
mod messages;
mod ollama;
mod responses;

use std::{
    collections::VecDeque,
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use serde_json::Value;

pub use self::{
    chat::Chat, gemini::Gemini, http::Request, messages::Messages, ollama::Ollama,
    responses::Responses,
};
use crate::script::{Script, Turn};

/// The model that every mock serves.
pub const MODEL: &str = "mock-model";
/// The name that its replies give it.
pub const REPORTED_MODEL: &str = "mock-model-0101";
/// The key that every mock insists on.
pub const KEY: &str = "sk-mock-4Rj8wQz1TnB6yKc3VdH9";
/// The model's largest cap on output tokens with the vendors that publish one, and with the others.
pub const MAXIMUM: u64 = 100_000;
const UNPUBLISHED_MAXIMUM: u64 = 200_000;
/// The host that OpenRouter has for it.
pub const HOST: &str = "Mockery";
/// What a turn costs with the vendors that say.
pub const REPORTED_COST: f64 = 0.125;

/// One vendor for each protocol.
pub const PROTOCOLS: [&dyn Vendor; 4] = [&Messages, &Responses::OpenAi, &Gemini, &Chat::DeepSeek];

/// A vendor's side of its protocol.
pub trait Vendor: Sync {
    /// Its provider's name, and the variable for its key if it wants one.
    fn provider(&self) -> (&'static str, Option<&'static str>);

    /// The target of a request for a turn.
    fn target(&self) -> String;

    /// The last part of its base URL.
    fn version(&self) -> String {
        self.target().split('/').nth(1).unwrap().to_owned()
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        request.header("authorization").strip_prefix("Bearer ").unwrap_or_default()
    }

    /// Where it describes the model, and how.
    fn description(&self) -> Option<(String, Value)> {
        None
    }

    /// How many of the script's turns the request's history holds, or why it is rejected.
    fn check(&self, request: &Request, script: &Script) -> Result<usize, String>;

    /// A turn's events, each with its framing.
    fn stream(&self, turn: &Turn) -> Vec<String>;

    /// The status and body with which it says `message`.
    fn error(&self, trouble: Trouble, message: &str) -> (u16, Value);

    /// Such a body, in the middle of a stream.
    fn error_event(&self, body: &Value) -> String {
        format!("data: {body}\n\n")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    Invalid,
    BadKey,
    Quota,
    Overloaded,
}

/// What can happen to a sound request instead of its reply.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// An error response.
    Refusal(Trouble),
    /// All of the reply but its end, then an error.
    ErrorInStream(Trouble),
    /// This share of the reply's bytes, then silence until the client goes. It happens every time.
    Stall(f64),
    /// This status and body.
    Verbatim(u16, &'static str),
}

#[derive(Default)]
pub struct State {
    /// What is to happen, in order, each to one request for the turn with this number.
    pub mishaps: VecDeque<(usize, Mishap)>,
    /// Each sound request, with the number of the turn that it asked for.
    pub asked: Vec<(usize, Request)>,
    /// Why each of the others was rejected.
    pub rejections: Vec<String>,
    /// The last turn that was left stalled.
    pub stalled: usize,
}

#[derive(Clone)]
pub struct Mock {
    pub vendor: &'static dyn Vendor,
    pub script: Script,
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start(vendor: &'static dyn Vendor, script: Script) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mock = Mock { vendor, script, address, state: Arc::default() };
        let server = mock.clone();
        thread::spawn(move || {
            for socket in listener.incoming() {
                let server = server.clone();
                // An error here means that the client has gone, which some tests see to.
                thread::spawn(move || server.serve(&socket?));
            }
        });
        mock
    }

    pub fn model(&self) -> String {
        format!("{}/{MODEL}", self.vendor.provider().0)
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}", self.address, self.vendor.version())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The turn that each request asked for. None may have been rejected.
    #[track_caller]
    pub fn turns_asked(&self) -> Vec<usize> {
        let state = self.state();
        assert!(state.rejections.is_empty(), "{}: {:#?}", self.model(), state.rejections);
        state.asked.iter().map(|asked| asked.0).collect()
    }

    fn serve(&self, socket: &TcpStream) -> io::Result<()> {
        let (vendor, request) = (self.vendor, Request::read(socket)?);
        // Every error repeats the key, as some vendors' errors and many proxies' do.
        let key = vendor.key(&request);
        let error = |trouble| vendor.error(trouble, &format!("{} ({key})", words(trouble)));
        if key != vendor.provider().1.map_or("", |_| KEY) {
            return http::respond(socket, error(Trouble::BadKey));
        }
        if let Some((_, model)) = vendor.description().filter(|it| it.0 == request.target) {
            return http::respond(socket, (200, model));
        }
        // Ollama's own routes are not there behind a proxy that passes on only Chat Completions.
        if request.target == "POST /api/show" {
            return http::respond(socket, (404, Value::Null));
        }
        let turn = match self.next_turn(&request) {
            Ok(turn) => turn,
            Err(reason) => {
                self.state().rejections.push(reason.clone());
                return http::respond(socket, vendor.error(Trouble::Invalid, &reason));
            }
        };
        let (mut events, seed) = (vendor.stream(turn), turn.number as u64);
        match self.note(turn, &request) {
            None => http::stream(socket, events.concat().as_bytes(), seed)?,
            Some(Mishap::Refusal(trouble)) => return http::respond(socket, error(trouble)),
            Some(Mishap::ErrorInStream(trouble)) => {
                *events.last_mut().unwrap() = vendor.error_event(&error(trouble).1);
                http::stream(socket, events.concat().as_bytes(), seed)?;
            }
            Some(Mishap::Verbatim(200, body)) => http::stream(socket, body.as_bytes(), seed)?,
            Some(Mishap::Verbatim(status, body)) => {
                return http::respond(socket, (status, serde_json::from_str(body).unwrap()));
            }
            Some(Mishap::Stall(share)) => {
                let bytes = events[..events.len() - 1].concat().into_bytes();
                http::stream(socket, &bytes[..(share * bytes.len() as f64) as usize], seed)?;
                self.state().stalled = turn.number;
                return io::copy(&mut { socket }, &mut io::sink()).map(drop);
            }
        }
        http::end_stream(socket)
    }

    fn next_turn(&self, request: &Request) -> Result<&Turn, String> {
        require(request.target == self.vendor.target(), "there is nothing at this address")?;
        require(request.header("content-type") == "application/json", "the body must be JSON")?;
        self.script.after(self.vendor.check(request, &self.script)?)
    }

    fn note(&self, turn: &Turn, request: &Request) -> Option<Mishap> {
        let mut state = self.state();
        state.asked.push((turn.number, request.clone()));
        let &(_, mishap) = state.mishaps.front().filter(|next| next.0 == turn.number)?;
        if !matches!(mishap, Mishap::Stall(_)) {
            state.mishaps.pop_front();
        }
        Some(mishap)
    }
}

/// What every mock says of a trouble. A client must tell them apart by the vendors' codes.
pub fn words(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::Invalid => "We cannot take this",
        Trouble::BadKey => "We do not know you",
        Trouble::Quota => "Please see our accounts office",
        Trouble::Overloaded => "We are rushed off our feet",
    }
}

fn require(condition: bool, otherwise: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Rejects a field of `object` that is not among the words of `known`.
fn only_fields(object: &Value, known: &str) -> Result<(), String> {
    let mut fields = object.as_object().ok_or("an object is required")?.keys();
    let unknown = fields.find(|field| known.split_whitespace().all(|known| known != *field));
    unknown.map_or(Ok(()), |field| Err(format!("unknown field `{field}`")))
}

fn check_cap(vendor: &dyn Vendor, cap: &Value) -> Result<(), String> {
    let most = if vendor.description().is_some() { MAXIMUM } else { UNPUBLISHED_MAXIMUM };
    require(cap.as_u64().is_some_and(|cap| (1..=most).contains(&cap)), "the cap is out of range")
}

/// Checks that the three tools are there, each an object with its schema under `schema`.
fn check_tools<'a>(tools: impl IntoIterator<Item = &'a Value>, schema: &str) -> Result<(), String> {
    let sound = tools.into_iter().filter(|tool| tool[schema]["type"] == "object");
    let names: Vec<_> = sound.map(|tool| &tool["name"]).collect();
    require(names == ["read_file", "write_file", "compile_engine"], "the tools are not declared")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text in the fragments that it is streamed in.
fn fragments(text: &str) -> Vec<String> {
    let letters: Vec<_> = text.chars().collect();
    letters.chunks(5 + letters.len() / 40).map(String::from_iter).collect()
}

/// An event that is named after its type.
fn named(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
}
