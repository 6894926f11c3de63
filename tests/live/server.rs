//! A real llama.cpp server on a free loopback port.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The name that the server gives its model.
pub const MODEL: &str = "smollm2";
/// The key that it insists on.
pub const KEY: &str = "live-test-key-0123456789";
/// Its context, in tokens.
pub const CONTEXT: usize = 4096;

pub struct Server {
    child: Child,
    address: SocketAddr,
}

impl Server {
    pub fn start() -> Server {
        let setting = |name| std::env::var(name).expect("run these tests with `make test-live`");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let template = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/tools.jinja");
        let log = tempfile::NamedTempFile::new().unwrap();
        let child = Command::new(setting("CHESSBENCH_LIVE_SERVER"))
            .args(["--model", &setting("CHESSBENCH_LIVE_MODEL"), "--alias", MODEL])
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .args(["--ctx-size", &CONTEXT.to_string(), "--parallel", "1", "--threads", "1"])
            .args(["--jinja", "--chat-template-file", template, "--api-key", KEY])
            .stdout(Stdio::null())
            .stderr(log.reopen().unwrap())
            .spawn()
            .expect("llama-server starts");
        let mut server = Server { child, address };
        let deadline = Instant::now() + Duration::from_secs(120);
        while !server.is_ready().unwrap_or(false) {
            let alive = server.child.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(alive, "llama-server failed:\n{}", std::fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(200));
        }
        server
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    fn is_ready(&self) -> std::io::Result<bool> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
        let mut status = [0; 12];
        stream.read_exact(&mut status)?;
        Ok(status.ends_with(b"200"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
