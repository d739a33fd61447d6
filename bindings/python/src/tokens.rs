//! Objects' tokens, from Python.

use mvr_data::Tokens;
use mvr_data::write::tokens_of_column;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

use crate::arrow::import_batch;
use crate::call::call_python;
use crate::errors::OrRaise;

/// Each object's tokens, from a `_arrays.Shaped`.
pub(crate) fn tokens_in(shaped: &Bound<'_, PyAny>, ids: &[impl AsRef<str>]) -> PyResult<Vec<Tokens>> {
    let mut all = Vec::new();
    for columns in shaped.getattr("tokens")?.try_iter()? {
        let id = ids.get(all.len()).map_or("", AsRef::as_ref);
        let mut tokens = Tokens::default();
        for column in columns?.try_iter()? {
            let (name, entries): (String, Bound<'_, PyList>) = column?.extract()?;
            if add_plain(&mut tokens, &name, &entries).is_none() {
                let batch = import_batch(&call_python(shaped.py(), "_arrays", "token_batch", (&name, entries))?)?;
                tokens
                    .extend(tokens_of_column(&name, batch.column(0)).map_err(|error| error.in_object(id)).or_raise()?);
            }
        }
        all.push(tokens);
    }
    Ok(all)
}

/// Adds a list that has exactly its column's type. Arrow converts or refuses any other, in ten times the time.
fn add_plain(tokens: &mut Tokens, column: &str, entries: &Bound<'_, PyList>) -> Option<()> {
    // A bool is an integer too, but not exactly.
    let integer = |entry: Bound<'_, PyAny>| entry.cast_exact::<PyInt>().ok()?.extract::<i64>().ok();
    let span = |entry: Bound<'_, PyAny>| {
        let [start, end] = entry.extract::<[Bound<'_, PyAny>; 2]>().ok()?.map(|end| integer(end)?.try_into().ok());
        Some([start?, end?])
    };
    match column {
        "token_id" => tokens.token_ids = Some(entries.iter().map(integer).collect::<Option<_>>()?),
        "token" => tokens.tokens = Some(entries.extract().ok()?),
        "span" => tokens.spans = Some(entries.iter().map(span).collect::<Option<_>>()?),
        _ => return None,
    }
    Some(())
}
