//! Judgments as `{query: {object: label}}` or `{query: [object, …]}`.

use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};
use serde_json::value::RawValue;

use super::columns::Rows;
use crate::source::json::{self, Entries};
use crate::source::lines::Lines;
use crate::source::record::{Place, Value};

pub(super) fn visit(lines: &mut Lines, rows: &mut Rows<'_>) -> Result<()> {
    let (text, path) = (lines.rest()?, lines.path());
    let (mut counted_to, mut line) = (0, 1);
    let mut take = |query: &str, object: Value<'_>, label: Value<'_>, raw: &RawValue| {
        let offset = raw.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted_to..offset].matches('\n').count() as u64;
        counted_to = offset;
        let fields =
            [("query_id".into(), Value::Text(query.into())), ("object_id".into(), object), ("label".into(), label)];
        let blame = |error: Error| error.within(format!("query {}", quoted(query))).at_line(path, line);
        rows.take(Place::Line(line), &fields).map_err(blame)
    };
    for (query, judged) in json::parse::<Entries<'_>>(&text).in_file(path)?.0 {
        if judged.get().starts_with('{') {
            for (object, label) in json::parse::<Entries<'_>>(judged.get()).in_file(path)?.0 {
                take(&query, Value::Text(object), json::value(label).in_file(path)?, label)?;
            }
        } else if judged.get().starts_with('[') {
            take(&query, Value::Json(judged.get().into()), Value::Text("1".into()), judged)?;
        } else {
            let message = format!("{} must hold labels by object, or a list of objects", quoted(&query));
            return Err(Error::invalid(message).in_file(path));
        }
    }
    Ok(())
}
