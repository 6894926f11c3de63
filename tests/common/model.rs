//! A server on loopback whose every answer a test decides: a model, a search engine or a page.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Asked {
    /// The path and the query.
    pub target: String,
    /// The lines before the body.
    pub head: Vec<String>,
    pub body: Value,
}

impl Asked {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The text of each message that has this role.
    pub fn texts(&self, role: &str) -> Vec<&str> {
        let own = self.messages().iter().filter(|message| message["role"] == role);
        own.map(|message| message["content"].as_str().unwrap_or_default()).collect()
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.body["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|tool| tool["function"]["name"] == name)
    }

    /// Why a strict server of Chat Completions would refuse it.
    fn flaw(&self) -> Option<&'static str> {
        let known = [
            "model",
            "messages",
            "stream",
            "stream_options",
            "max_tokens",
            "temperature",
            "tools",
            "reasoning_effort",
        ];
        let calls =
            self.messages().iter().filter_map(|it| it["tool_calls"].as_array()).map(Vec::len);
        if self.body.as_object()?.keys().any(|key| !known.contains(&key.as_str())) {
            Some("an unknown field")
        } else if calls.sum::<usize>() != self.texts("tool").len() {
            Some("a call without its result")
        } else {
            (self.messages().last()?["role"] == "assistant")
                .then_some("the last message is the assistant's")
        }
    }
}

/// A status, further lines of the head, and a body.
pub struct Response(pub u16, pub String, pub String);

impl Response {
    pub fn json(status: u16, body: Value) -> Response {
        Response(status, "content-type: application/json\r\n".into(), body.to_string())
    }

    pub fn words(text: &str) -> Response {
        Response::reply(json!({"content": text}), "stop")
    }

    pub fn call(name: &str, arguments: Value) -> Response {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        Response::reply(
            json!({"tool_calls": [{"index": 0, "id": "c", "function": function}]}),
            "tool_calls",
        )
    }

    /// Each reply counts 1,000 tokens in and 10 out.
    pub fn reply(delta: Value, reason: &str) -> Response {
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": 10});
        let event = json!({"choices": [{"delta": delta, "finish_reason": reason}], "usage": usage});
        Response(
            200,
            "content-type: text/event-stream\r\n".into(),
            format!("data: {event}\n\ndata: [DONE]\n\n"),
        )
    }
}

/// Prices at which each reply of the model `mock/a` or `mock/b` costs a cent.
pub const PRICES: &str =
    "[prices.\"mock/a\"]\ninput = 9\noutput = 100\n[prices.\"mock/b\"]\ninput = 9\noutput = 100\n";

pub struct Mock {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Asked) -> Response + Send + Sync + 'static) -> Mock {
        Mock::start_at("127.0.0.1:0", answer)
    }

    pub fn start_at(
        address: &str,
        answer: impl Fn(&Asked) -> Response + Send + Sync + 'static,
    ) -> Mock {
        let listener = TcpListener::bind(address).unwrap();
        let mock = Mock {
            url: format!("http://{}", listener.local_addr().unwrap()),
            asked: Arc::default(),
        };
        let (answer, asked) = (Arc::new(answer), Arc::clone(&mock.asked));
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (answer, asked) = (Arc::clone(&answer), Arc::clone(&asked));
                thread::spawn(move || {
                    let mut reader = BufReader::new(&socket);
                    while let Some(request) = read(&mut reader) {
                        asked.lock().unwrap().push(request.clone());
                        let flaw = request
                            .flaw()
                            .filter(|_| request.target.ends_with("/chat/completions"));
                        let refuse =
                            |flaw| Response::json(400, json!({"error": {"message": flaw}}));
                        let Response(status, head, body) =
                            flaw.map_or_else(|| answer(&request), refuse);
                        let text = format!(
                            "HTTP/1.1 {status} \r\n{head}content-length: {}\r\n\r\n{body}",
                            body.len()
                        );
                        let _ = (&socket).write_all(text.as_bytes());
                    }
                });
            }
        });
        mock
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.asked.lock().unwrap().len()
    }
}

fn read(reader: &mut BufReader<&TcpStream>) -> Option<Asked> {
    let head: Vec<_> =
        reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let target = head.first()?.split(' ').nth(1)?.to_owned();
    Some(Asked { target, head, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// The FEN of the last line of `text` that gives one.
pub fn last_fen(text: &str) -> &str {
    text.lines().rev().find_map(|line| line.strip_prefix("FEN: ")).unwrap()
}

pub fn legal_moves(fen: &str) -> Vec<String> {
    let opening = records::Opening { fen: Some(fen.to_owned()), moves: Vec::new() };
    referee::Board::new(&opening).unwrap().legal_moves()
}
