//! IDs and fields as a page shows them.

use mvr_data::text::{printable, shortened};
use serde_json::{Map, Value};

/// An ID or name, with escapes for the characters that cannot be seen or that would reorder the text around it.
pub(crate) fn shown_id(id: &str) -> String {
    printable(&shortened(id, 200)).into_owned()
}

/// Each field's name and value. A string loses its quotes.
pub(crate) fn fields_as_text(fields: &Map<String, Value>) -> Vec<(String, String)> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    fields.iter().map(|(name, value)| (shown_id(name), as_text(value))).collect()
}
