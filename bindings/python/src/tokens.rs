//! Objects' tokens, from Python.

use mvr_data::Tokens;
use mvr_data::write::tokens_of_column;
use pyo3::prelude::*;

use crate::arrow::import_batch;
use crate::errors::OrRaise;

/// Each object's tokens, from a `_arrays.Shaped`. Each list is a batch of one column, since their lengths may differ.
pub(crate) fn tokens_in(shaped: &Bound<'_, PyAny>, ids: &[String]) -> PyResult<Vec<Tokens>> {
    let mut all = Vec::new();
    for columns in shaped.getattr("tokens")?.try_iter()? {
        let id = ids.get(all.len()).map_or("", String::as_str);
        let mut tokens = Tokens::default();
        for column in columns?.try_iter()? {
            let batch = import_batch(&column?)?;
            let read = tokens_of_column(batch.schema_ref().field(0).name(), batch.column(0));
            tokens.extend(read.map_err(|error| error.in_object(id)).or_raise()?);
        }
        all.push(tokens);
    }
    Ok(all)
}
