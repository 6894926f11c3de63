use records::Backend;
use serde_json::json;

use crate::{Error, site::Site};

impl Site {
    pub fn method(&self) -> Result<Vec<u8>, Error> {
        let tool = |tool: brief::Tool| json!({"name": tool.name, "description": tool.description, "arguments": tool.parameters["required"]});
        let book = brief::book();
        let page = json!({
            "brief": {"version": brief::VERSION, "hash": brief::hash(Backend::Native)},
            "system": brief::SYSTEM_PROMPT, "user": brief::USER_MESSAGE, "turns": brief::TURNS,
            "tools": brief::tools(Backend::Native).map(tool), "controls": brief::TIME_CONTROLS, "limits": brief::LIMITS,
            "anchors": brief::ANCHORS.map(|anchor| (anchor.name, anchor.elo)),
            "book": {"lines": book.len(), "plies": book[0].moves.len()},
        });
        self.render("method.html", "", page)
    }
}
