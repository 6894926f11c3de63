//! A server that gives scripted answers and remembers what it was asked.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// Each is sent as an HTTP chunk of its own, after `pause`.
    pub chunks: Vec<Vec<u8>>,
    pub pause: Duration,
    /// The connection stays open after the last chunk, until the client closes it.
    pub hangs: bool,
    /// Waited at before answering.
    pub barrier: Option<Arc<Barrier>>,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Answer {
        Answer { status, chunks: vec![body.to_string().into_bytes()], ..Answer::default() }
    }

    pub fn events(events: &[Value]) -> Answer {
        let frame = |event: &Value| match event.as_str() {
            Some(literal) => format!("{literal}\n\n").into_bytes(),
            None => format!("data: {event}\n\n").into_bytes(),
        };
        Answer { status: 200, chunks: events.iter().map(frame).collect(), ..Answer::default() }
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Answer {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn chopped(self, size: usize) -> Answer {
        Answer { chunks: self.chunks.concat().chunks(size).map(<[u8]>::to_vec).collect(), ..self }
    }

    pub fn hanging(self) -> Answer {
        Answer { hangs: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The method and the path.
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    fn is_lookup(&self) -> bool {
        self.target.starts_with("GET") || self.target == "POST /api/show"
    }
}

#[derive(Default)]
struct State {
    answers: VecDeque<Answer>,
    description: Option<Answer>,
    requests: Vec<Request>,
}

pub struct Server {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Answers each POST with the next of `answers`, and with a 400 once they run out.
    pub fn new(answers: impl IntoIterator<Item = Answer>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { address: listener.local_addr().unwrap(), state: Arc::default() };
        server.add(answers);
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || serve(&stream, &state));
            }
        });
        server
    }

    pub fn add(&self, answers: impl IntoIterator<Item = Answer>) {
        self.state.lock().unwrap().answers.extend(answers);
    }

    /// Sets the answer to every request for the model's description, which is otherwise a 404.
    pub fn describe(&self, answer: Answer) {
        self.state.lock().unwrap().description = Some(answer);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The bodies of the other requests.
    pub fn bodies(&self) -> Vec<Value> {
        self.requests().into_iter().filter(|it| !it.is_lookup()).map(|it| it.body).collect()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let request = read(stream)?;
    let answer = {
        let mut state = state.lock().unwrap();
        let is_lookup = request.is_lookup();
        state.requests.push(request);
        match is_lookup {
            true => state.description.clone().unwrap_or(Answer::new(404, "")),
            false => state.answers.pop_front().unwrap_or(Answer::new(400, "the script is over")),
        }
    };
    answer.barrier.as_deref().map(Barrier::wait);
    let headers = answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
    let head = format!(
        "HTTP/1.1 {} -\r\n{}connection: close\r\ntransfer-encoding: chunked\r\n\r\n",
        answer.status,
        headers.collect::<String>()
    );
    stream.set_nodelay(true)?;
    stream.write_all(head.as_bytes())?;
    for chunk in answer.chunks.iter().filter(|chunk| !chunk.is_empty()) {
        thread::sleep(answer.pause);
        stream
            .write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
    }
    if answer.hangs { stream.read(&mut [0]).map(drop) } else { stream.write_all(b"0\r\n\r\n") }
}

fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let target = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?.replace(" HTTP/1.1", "");
    let header = |line: String| line.split_once(": ").map(|(k, v)| (k.to_owned(), v.to_owned()));
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Request { target, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}
