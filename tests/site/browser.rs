//! Headless Chromium, driven through WebDriver.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::server::{Server, client};

pub const LEFT: &str = "\u{e012}";
pub const RIGHT: &str = "\u{e014}";
pub const HOME: &str = "\u{e011}";
pub const END: &str = "\u{e010}";

pub struct Browser {
    session: String,
    _driver: Server,
}

impl Browser {
    pub fn start() -> Browser {
        let mut command = Command::new("chromedriver");
        command.arg("--port=0");
        let driver = Server::start(command, "successfully on port ");
        // Chromium's own sandbox refuses root, and it is shown only our pages. It looks up no name.
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-gpu",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1400,900",
        ];
        let wanted = json!({
            "goog:chromeOptions": {"args": args},
            "goog:loggingPrefs": {"browser": "ALL"},
            // A click may return before the page that it leads to has loaded.
            "timeouts": {"implicit": 30_000},
        });
        let made = post(
            &format!("{}session", driver.url),
            json!({"capabilities": {"alwaysMatch": wanted}}),
        );
        Browser {
            session: format!("{}session/{}", driver.url, made["sessionId"].as_str().unwrap()),
            _driver: driver,
        }
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), body)
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({"url": url}));
    }

    pub fn back(&self) {
        self.command("back", json!({}));
    }

    /// Chooses an option of a drop-down list.
    #[track_caller]
    pub fn choose(&self, field: &str, value: &str) {
        self.click(&format!("//select[@name='{field}']/option[@value='{value}']"));
    }

    /// Whether the first element that matches a selector begins in the window, with nothing over it.
    #[track_caller]
    pub fn shows(&self, selector: &str) -> bool {
        let test = "(it, box = it.getClientRects()[0]) => it.contains(document.elementFromPoint(box.left + 3, box.top + 5))";
        self.eval(&format!("({test})(document.querySelector({}))", json!(selector))) == true
    }

    /// Clicks the first element that an XPath finds.
    #[track_caller]
    pub fn click(&self, xpath: &str) {
        let found = self.command("element", json!({"using": "xpath", "value": xpath}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.command(&format!("element/{id}/click"), json!({}));
    }

    pub fn press(&self, keys: &[&str]) {
        let strokes = keys
            .iter()
            .flat_map(|key| ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key})));
        let keyboard =
            json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.command("actions", json!({"actions": [keyboard]}));
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.command("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each element that matches a selector and is not hidden.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = self.eval(&format!(
            "{all}.filter(it => it.checkVisibility()).map(it => it.textContent.trim())"
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub fn resize(&self, width: u32) {
        let params =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.command(
            "goog/cdp/execute",
            json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}),
        );
    }

    /// What the console has shown since this was last asked.
    pub fn console(&self) -> Value {
        self.command("se/log", json!({"type": "browser"}))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).call();
    }
}

#[track_caller]
fn post(url: &str, body: Value) -> Value {
    let mut response = client().post(url).send_json(&body).unwrap();
    let mut answer: Value = response.body_mut().read_json().unwrap();
    assert!(response.status().is_success(), "{body}: {}", answer["value"]["message"]);
    answer["value"].take()
}
