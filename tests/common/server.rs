//! Servers that a test starts on loopback, and requests to them.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
};

/// A server on a port of its own choosing. It is killed on drop.
pub struct Server {
    child: Child,
    /// Its address, ending in a slash.
    pub url: String,
}

impl Server {
    /// Starts a server, and reads its port from the first line of its output that holds `before`.
    pub fn start(mut command: Command, before: &str) -> Server {
        let mut child =
            command.stdout(Stdio::piped()).spawn().unwrap_or_else(|e| panic!("{command:?}: {e}"));
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.by_ref().find_map(|line| {
            line.split_once(before)?
                .1
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<u16>()
                .ok()
        });
        thread::spawn(move || lines.for_each(drop));
        Server {
            url: format!("http://127.0.0.1:{}/", port.expect("the server names its port")),
            child,
        }
    }

    /// The status and the body of a page.
    pub fn get(&self, path: &str) -> (u16, String) {
        let mut response = client().get(format!("{}{path}", self.url)).call().unwrap();
        let body = response.body_mut().with_config().limit(1 << 30).read_to_string().unwrap();
        (response.status().as_u16(), body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}
