//! A scripted Chat Completions server on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

use crate::common::wait_until;

/// Plays its turns, then says that it is done. Each reply is 1,000 tokens in and 100 out.
pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The key and the body of each request for a turn.
    pub requests: Vec<(String, Value)>,
    /// From this turn on, the account has no money.
    pub broke_from: Option<usize>,
    /// This turn is not answered until the field changes.
    pub held: Option<usize>,
}

impl Server {
    pub fn new(turns: Vec<Vec<Value>>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (turns, state) = (turns.clone(), Arc::clone(&shared));
                thread::spawn(move || serve(&stream.unwrap(), &turns, &state));
            }
        });
        Server { url, state }
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn requests(&self) -> usize {
        self.state().requests.len()
    }

    /// `generate` for a model on this server.
    pub fn generate(&self, flags: &str) -> String {
        format!("generate local/m --base-url {} {flags}", self.url)
    }
}

fn serve(mut stream: &TcpStream, turns: &[Vec<Value>], state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or("");
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let (status, body) = match serde_json::from_slice(&body) {
        Ok(body) => answer(header("authorization: Bearer "), body, turns, state),
        Err(_) => (404, String::new()),
    };
    let kind = if status == 200 { "text/event-stream" } else { "application/json" };
    let head =
        format!("content-type: {kind}\r\ncontent-length: {}\r\nconnection: close", body.len());
    // The client may have been killed meanwhile.
    let _ = write!(stream, "HTTP/1.1 {status} X\r\n{head}\r\n\r\n{body}");
}

fn answer(key: &str, body: Value, turns: &[Vec<Value>], state: &Mutex<State>) -> (u16, String) {
    let messages = body["messages"].as_array().unwrap();
    let turn = 1 + messages.iter().filter(|message| message["role"] == "assistant").count();
    state.lock().unwrap().requests.push((key.to_owned(), body));
    wait_until("the turn is let go", || state.lock().unwrap().held != Some(turn));
    if state.lock().unwrap().broke_from.is_some_and(|from| turn >= from) {
        return (402, json!({"error": {"message": "Insufficient Balance"}}).to_string());
    }
    let call = |(index, call): (usize, &Value)| {
        let function = json!({"name": call["name"], "arguments": call["arguments"].to_string()});
        json!({"index": index, "id": format!("{turn}-{index}"), "function": function})
    };
    let (delta, stop) = match turns.get(turn - 1) {
        Some(calls) => (
            json!({"tool_calls": Vec::from_iter(calls.iter().enumerate().map(call))}),
            "tool_calls",
        ),
        None => (json!({"content": "Done."}), "stop"),
    };
    let chunk = json!({
        "model": "m-2026",
        "choices": [{"index": 0, "delta": delta, "finish_reason": stop}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
    });
    (200, format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}
