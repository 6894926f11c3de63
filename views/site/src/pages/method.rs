use records::Backend;
use serde_json::json;

use crate::{Error, site::Site};

impl Site {
    pub fn method(&self) -> Result<Vec<u8>, Error> {
        let tool = |tool: brief::Tool| json!({"name": tool.name, "description": tool.description, "arguments": tool.parameters["required"]});
        let (edition, book) = (&self.edition, brief::book());
        let tools: Vec<_> = edition.describe_tools(Backend::Native).map(tool).collect();
        let page = json!({
            "brief": {"version": edition.version, "hash": edition.hash(Backend::Native)},
            "system": edition.system_prompt, "user": edition.user_message, "turns": edition.turns,
            "tools": tools, "controls": brief::TIME_CONTROLS, "limits": brief::LIMITS,
            "anchors": brief::ANCHORS.map(|anchor| (anchor.name, anchor.elo)),
            "book": {"lines": book.len(), "plies": book[0].moves.len()},
        });
        self.render("method.html", "", page)
    }
}
