use brief::{Edition, Tool};
use records::{Backend, EditionName};
use serde_json::json;

use crate::{Error, site::Site};

impl Site {
    pub fn method(&self) -> Result<Vec<u8>, Error> {
        let tool = |tool: Tool| json!({"name": tool.name, "description": tool.description, "arguments": tool.parameters["required"]});
        let edition = |edition: &Edition| {
            json!({
                "name": edition.name, "version": edition.version, "hash": edition.hash(Backend::Native),
                "system": edition.system_prompt, "user": edition.user_message, "turns": edition.turns,
                "tools": edition.describe_tools(Backend::Native).map(tool).collect::<Vec<_>>(),
            })
        };
        let book = brief::book();
        let page = json!({
            "editions": EditionName::ALL.map(Edition::named).map(edition),
            "controls": brief::TIME_CONTROLS, "limits": brief::LIMITS,
            "anchors": brief::ANCHORS.map(|anchor| (anchor.name, anchor.elo)),
            "book": {"lines": book.len(), "plies": book[0].moves.len()},
        });
        self.render("method.html", "", page)
    }
}
