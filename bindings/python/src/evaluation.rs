//! Scoring runs: the result of `evaluate`, and what an `Evaluator` holds.

use mvr_data_exchange::commands::Eval;
use mvr_data_exchange::{Evaluator, RunInput};
use mvr_data_search::Evaluation;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::arguments::Given;
use crate::errors::{Warnings, WithWarnings};
use crate::runs::RunArg;
use crate::supervise::{supervised_unless, supervised_with_caller};

/// A run of up to this many results is scored in a few milliseconds.
const MOST_QUICK_ROWS: usize = 50_000;

/// The fields of a `mvr_data.Evaluation`, but for its warnings.
pub(crate) fn evaluation_fields<'py>(py: Python<'py>, evaluation: &Evaluation) -> PyResult<Bound<'py, PyAny>> {
    let names = Vec::from_iter(evaluation.measures.keys().map(|measure| PyString::new(py, &measure.to_string())));
    let by_measure = |values: std::collections::btree_map::Values<'_, _, f64>| -> PyResult<_> {
        let named = PyDict::new(py);
        names.iter().zip(values).try_for_each(|(name, value)| named.set_item(name, value))?;
        Ok(named)
    };
    let (fields, per_query) = (PyDict::new(py), PyDict::new(py));
    for (query, values) in &evaluation.per_query {
        per_query.set_item(query, by_measure(values.values())?)?;
    }
    fields.set_item("queries", evaluation.queries)?;
    fields.set_item("measures", by_measure(evaluation.measures.values())?)?;
    fields.set_item("per_query", per_query)?;
    Ok(fields.into_any())
}

/// The judgments or the exact run of a `mvr_data.Evaluator`.
#[pyclass(frozen, module = "mvr_data._native")]
pub(crate) struct PreparedTruth(Evaluator);

#[pymethods]
impl PreparedTruth {
    /// `arguments` are those of `evaluate`, without the run.
    #[new]
    fn new(arguments: &Bound<'_, PyDict>) -> PyResult<Self> {
        let given = Given::extract::<Eval>(arguments)?;
        supervised_with_caller(arguments.py(), |caller| {
            given.into_request::<Eval>(caller)?.prepare()?.settled().map(Self)
        })
    }

    fn evaluate<'py>(&self, py: Python<'py>, run: RunArg) -> PyResult<WithWarnings<'py>> {
        let evaluation = match run {
            RunArg::Dictionary(table) => {
                let is_quick = table.num_rows() <= MOST_QUICK_ROWS && self.0.is_quick();
                supervised_unless(is_quick, py, || self.0.evaluate(RunInput::Table(table)))?
            }
            run => supervised_with_caller(py, |caller| self.0.evaluate(run.into_input(caller)?))?,
        };
        Ok((evaluation_fields(py, &evaluation)?, Warnings(evaluation.warnings)))
    }
}
