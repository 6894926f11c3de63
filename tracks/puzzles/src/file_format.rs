//! The form of the JSON files that each run writes.

use serde::Serialize;

/// The format of a run's files. It rises when one can no longer be read as before, and not for a new field.
pub(crate) const FILE_FORMAT: u64 = 1;

pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a run is plain data") + "\n"
}

/// The text of a file that holds `fields`, and its `format` before them.
pub(crate) fn with_format(fields: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct File<T> {
        format: u64,
        #[serde(flatten)]
        fields: T,
    }
    pretty(&File { format: FILE_FORMAT, fields })
}
