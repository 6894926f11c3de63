use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Where an imported engine or game came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The label that it was imported under.
    pub label: String,
    /// What tells it from the others of that label. An engine's is its name there, or begins with
    /// that name and a slash.
    pub id: String,
    /// What its source said that has no other place in the record.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, String>,
}
