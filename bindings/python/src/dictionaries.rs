//! Runs and judgments that are given as `{query_id: {object_id: number}}`.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use mvr_data::text::quoted;
use mvr_data::{Error, Qrels, Table};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString};

use crate::call::{builtin, call, call_python, from_input};
use crate::errors::OrRaise;

/// A batch ends after the query that brings it to this many rows.
const BATCH_ROWS: usize = 1 << 16;

/// The mapping as a dictionary whose keys are text.
fn by_id<'py>(mapping: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    match mapping.cast_exact::<PyDict>() {
        Ok(plain) if plain.iter().all(|(key, _)| key.is_exact_instance_of::<PyString>()) => Ok(plain.clone()),
        _ => from_input(&mapping, "by_id"),
    }
}

fn as_score(score: Bound<'_, PyAny>, query: &str, object: &str) -> PyResult<f64> {
    let py = score.py();
    if let Ok(score) = score.cast_exact::<PyFloat>() {
        return Ok(score.value());
    }
    match call(&builtin(py, "float")?, (score,)) {
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            let place = format!("object {} for query {}", quoted(object), quoted(query));
            Err(PyTypeError::new_err(format!("the score of {place} is not a number")))
        }
        score => score?.extract(),
    }
}

pub(crate) fn as_qrels(judgments: &Bound<'_, PyAny>) -> PyResult<Qrels> {
    let mut qrels = BTreeMap::new();
    for (query, judged) in by_id(judgments.clone())? {
        let mut labels = BTreeMap::new();
        for (object, label) in by_id(judged)? {
            let plain = label.cast_exact::<PyInt>().ok().and_then(|label| label.extract().ok());
            let checked = || call_python(label.py(), "_inputs", "checked_label", (&query, &object, &label))?.extract();
            labels.insert(object.extract::<String>()?, plain.map_or_else(checked, Ok)?);
        }
        qrels.insert(query.extract::<String>()?, labels);
    }
    Ok(qrels.into())
}

/// The run as a table of `query_id`, `object_id` and `score`. A query may have a list of IDs instead, best first.
pub(crate) fn run_as_table(run: Bound<'_, PyAny>) -> PyResult<Table> {
    let py = run.py();
    let (mut queries, mut objects, mut scores) = (StringBuilder::new(), StringBuilder::new(), Float64Builder::new());
    let mut batches = Vec::new();
    let mut run = by_id(run)?.into_iter();
    loop {
        let next = run.next();
        if next.is_none() || scores.len() >= BATCH_ROWS {
            let columns: [ArrayRef; 3] =
                [Arc::new(queries.finish()), Arc::new(objects.finish()), Arc::new(scores.finish())];
            let batch = RecordBatch::try_from_iter(["query_id", "object_id", "score"].into_iter().zip(columns));
            batches.push(batch.map_err(Error::from).or_raise()?);
            py.check_signals()?;
        }
        let Some((query, hits)) = next else { return Ok(Table { schema: batches[0].schema(), batches }) };
        let query = query.cast::<PyString>()?.to_str()?;
        if hits.is_instance_of::<PyList>() {
            for (object, rank) in from_input::<Vec<String>>(&hits, "ordered_id_list")?.into_iter().zip(1u32..) {
                objects.append_value(object);
                scores.append_value(-f64::from(rank));
            }
        } else {
            for (object, score) in by_id(hits)? {
                let object = object.cast::<PyString>()?.to_str()?;
                objects.append_value(object);
                scores.append_value(as_score(score, query, object)?);
            }
        }
        queries.append_value_n(query, scores.len() - queries.len());
    }
}
