//! Real servers of one small model, each on a free loopback port.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

/// The name that every server gives its model.
pub const MODEL: &str = "smollm2";
/// The key that llama.cpp and LiteLLM insist on. Ollama takes any.
pub const KEY: &str = "sk-live-test-0123456789";
/// The context that the model was trained for, in tokens.
pub const CONTEXT: usize = 8192;

pub struct Server {
    child: Child,
    address: SocketAddr,
    folder: TempDir,
}

/// The path of a program or a model, which `live.sh` has found.
fn path_of(name: &str) -> String {
    std::env::var(format!("CHESSBENCH_LIVE_{name}")).expect("run these tests with `make test-live`")
}

/// A program with none of the tester's keys or settings, whose home is `folder`.
fn program(name: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(path_of(name));
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder.path()).current_dir(folder);
    command
}

fn free_place() -> (SocketAddr, TempDir) {
    (TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap(), TempDir::new().unwrap())
}

impl Server {
    pub fn llama_cpp() -> Server {
        let (address, folder) = free_place();
        let template = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/tools.jinja");
        let mut command = program("LLAMA_CPP", &folder);
        command
            .args(["--model", &path_of("MODEL"), "--alias", MODEL])
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .args(["--ctx-size", &CONTEXT.to_string(), "--parallel", "1", "--threads", "1"])
            .args(["--jinja", "--chat-template-file", template, "--api-key", KEY]);
        Server::start(command, address, folder, "/health")
    }

    /// Ollama with its default settings, except that it does not call its makers' cloud.
    pub fn ollama() -> Server {
        let (address, folder) = free_place();
        fs::write(folder.path().join("Modelfile"), include_str!("Modelfile")).unwrap();
        std::os::unix::fs::symlink(path_of("MODEL"), folder.path().join("model.gguf")).unwrap();
        let [serve, mut create] = [&["serve"][..], &["create", MODEL]].map(|args| {
            let mut command = program("OLLAMA", &folder);
            command.args(args).env("OLLAMA_HOST", address.to_string()).env("OLLAMA_NO_CLOUD", "1");
            command
        });
        let server = Server::start(serve, address, folder, "/api/version");
        let created = create.output().unwrap();
        assert!(created.status.success(), "{created:?}");
        server
    }

    /// LiteLLM's proxy in front of `upstream`. It uses the tables that it ships with, and fetches none.
    pub fn litellm(upstream: &Server) -> Server {
        let (address, folder) = free_place();
        let route = json!({
            "model": format!("hosted_vllm/{MODEL}"), "api_base": upstream.base_url(), "api_key": KEY,
        });
        let config = json!({
            "model_list": [{"model_name": MODEL, "litellm_params": route}],
            "general_settings": {"master_key": KEY},
        });
        fs::write(folder.path().join("config.yaml"), config.to_string()).unwrap();
        let mut command = program("LITELLM", &folder);
        command
            .args(["--config", "config.yaml"])
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
            .env("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True");
        Server::start(command, address, folder, "/health/liveliness")
    }

    /// Waits until the path `health` answers.
    fn start(mut command: Command, address: SocketAddr, folder: TempDir, health: &str) -> Server {
        let log = File::create(folder.path().join("log")).unwrap();
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut server = Server { child, address, folder };
        let deadline = Instant::now() + Duration::from_secs(300);
        while !server.answers(health).unwrap_or(false) {
            let alive = server.child.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(alive, "{command:?} failed:\n{}", server.log());
            std::thread::sleep(Duration::from_millis(200));
        }
        server
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join("log")).unwrap()).into_owned()
    }

    fn answers(&self, path: &str) -> std::io::Result<bool> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
        let mut status = [0; 12];
        stream.read_exact(&mut status)?;
        Ok(status.ends_with(b"200"))
    }
}

impl Drop for Server {
    /// Ollama runs the model in a child process, which a kill would leave behind.
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}
