//! Just enough HTTP/1.1, written by hand so that a stream can be chopped at chosen bytes.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// The method and the path, as in `POST /v1/messages`.
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Request {
    pub(super) fn read(socket: &TcpStream) -> io::Result<Request> {
        let mut reader = BufReader::new(socket);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let target = head.first().and_then(|line| line.strip_suffix(" HTTP/1.1"));
        let fields = head.iter().filter_map(|line| line.split_once(": "));
        let mut request = Request {
            target: target.ok_or(io::ErrorKind::UnexpectedEof)?.to_owned(),
            headers: fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
            body: Value::Null,
        };
        let mut body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut body)?;
        request.body = serde_json::from_slice(&body).unwrap_or_default();
        Ok(request)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// Sends it, and returns the whole response.
    pub fn send(mut self, address: SocketAddr) -> String {
        let body = self.body.to_string();
        self.headers.insert("content-length".into(), body.len().to_string());
        let fields = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let text = format!("{} HTTP/1.1\r\n{}\r\n{body}", self.target, String::from_iter(fields));
        let (mut socket, mut response) = (TcpStream::connect(address).unwrap(), Vec::new());
        socket.write_all(text.as_bytes()).unwrap();
        socket.read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into_owned()
    }
}

/// A whole response. Any retry may follow at once.
pub(super) fn respond(mut socket: &TcpStream, (status, body): (u16, Value)) -> io::Result<()> {
    let wait = if status >= 500 { "retry-after-ms: 1\r\n" } else { "" };
    let response = format!(
        "HTTP/1.1 {status} \r\ncontent-type: application/json\r\n{wait}connection: close\r\n\r\n{body}"
    );
    socket.write_all(response.as_bytes())
}

/// Begins a stream, and sends `bytes` in chunks of 1 to 256 bytes, half of them of 16 or fewer. They
/// end anywhere: inside a line end, an escape or a character. A client reads each on its own.
pub(super) fn stream(mut socket: &TcpStream, mut bytes: &[u8], seed: u64) -> io::Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    socket.set_nodelay(true)?;
    socket.write_all(
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\
          transfer-encoding: chunked\r\nconnection: close\r\n\r\n",
    )?;
    while !bytes.is_empty() {
        let size = (random.random_range(0.0..8.0_f64).exp2() as usize).min(bytes.len());
        let chunk = bytes.split_off(..size).unwrap();
        socket.write_all(&[format!("{size:x}\r\n").as_bytes(), chunk, b"\r\n"].concat())?;
    }
    Ok(())
}

pub(super) fn end_stream(mut socket: &TcpStream) -> io::Result<()> {
    socket.write_all(b"0\r\n\r\n")
}
