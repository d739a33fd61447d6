//! The commands that are Python functions. `_commands.py` is generated from this list.

use mvr_data::options::FrontEnd;
use mvr_data::{Notice, Report};
use mvr_data_exchange::Command;
use mvr_data_exchange::commands::{
    Ask, Cache, Compare, Convert, Diff, Embed, Eval, Explain, Export, ImportBeir, ImportCollection, ImportHub,
    ImportIrDatasets, ImportVectors, Index, Inspect, Merge, Pack, Pull, Push, Search, Transform, Unpack, Validate,
};
use mvr_data_search::matches_to_batch;
use mvr_data_view::View;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;
use serde_json::json;

use crate::arguments::Given;
use crate::arrow::to_table;
use crate::errors::{OrRaise, Warnings, WithWarnings};
use crate::evaluation::evaluation_fields;
use crate::host::with_host;
use crate::small_calls::is_small;
use crate::supervise::{Caller, supervised_with_caller, within_a_moment};
use crate::values::to_json_value;

/// The result, or the fields of the record that the function returns; and the warnings.
type Response<'py> = PyResult<(Bound<'py, PyAny>, Vec<Notice>)>;
type Call = dyn for<'py> Fn(&Bound<'py, PyDict>) -> Response<'py>;

/// One Python function.
struct Function {
    name: &'static str,
    /// The annotation of its result.
    returns: &'static str,
    describe: fn() -> serde_json::Value,
    call: Box<Call>,
}

fn function<C: Command<Report: Send> + 'static>(
    name: &'static str,
    returns: &'static str,
    respond: fn(Python<'_>, C::Report) -> Response<'_>,
) -> Function {
    let describe = || {
        let parameters = C::offered(FrontEnd::Python);
        let leading =
            parameters.iter().filter(|parameter| parameter.attributes.positional).map(|parameter| &*parameter.name);
        let positional: Vec<_> = leading.chain(C::PYTHON_POSITIONAL.iter().copied()).collect();
        json!({"paragraphs": C::paragraphs(), "parameters": parameters, "positional": positional})
    };
    let call: Box<Call> = Box::new(move |arguments| {
        let (py, extract) = (arguments.py(), || Given::extract::<C>(arguments));
        let run = |given: Given, caller: &Caller| with_host(caller, |host| given.into_request::<C>(caller)?.run(host));
        if is_small(name, arguments) {
            let given = extract()?;
            if let Some(report) = within_a_moment(py, |caller| run(given, caller)) {
                return respond(py, report);
            }
        }
        let given = extract()?;
        respond(py, supervised_with_caller(py, |caller| run(given, caller))?)
    });
    Function { name, returns, describe, call }
}

fn functions() -> Vec<Function> {
    vec![
        function::<ImportBeir>("import_beir", "ImportReport", written),
        function::<ImportCollection>("import_collection", "ImportReport", written),
        function::<ImportVectors>("import_vectors", "ImportReport", written),
        function::<ImportHub>("import_hub", "ImportReport", written),
        function::<ImportIrDatasets>("import_ir_datasets", "ImportReport", written),
        function::<Embed>("embed", "EmbedReport", written),
        function::<Convert>("convert", "ConvertReport", written),
        function::<Transform>("transform", "Report", written),
        function::<Merge>("merge", "Report", written),
        function::<Export>("export", "Report", written),
        function::<Index>("index", "Report", written),
        function::<Pack>("pack", "Report", written),
        function::<Unpack>("unpack", "Report", written),
        function::<Push>("push", "PushReport", written),
        function::<Pull>("pull", "Report", written),
        function::<Cache>("cache", "CacheUsage", |py, usage| {
            let fields = to_json_value(py, &usage)?;
            fields.set_item("path", usage.path)?;
            Ok((fields, Vec::new()))
        }),
        function::<Validate>("validate", "ValidationReport", |py, report| {
            Ok((to_json_value(py, &report)?, Vec::new()))
        }),
        function::<Inspect>("inspect", "dict[str, Any]", |py, (summary, _)| {
            Ok((to_json_value(py, &summary)?, Vec::new()))
        }),
        function::<Diff>("diff", "dict[str, Any]", |py, found| Ok((to_json_value(py, &found)?, found.warnings))),
        function::<Ask>("ask", "pa.Table", |py, found| {
            Ok((to_table(py, found.to_table().or_raise()?)?, found.warnings))
        }),
        function::<Search>("search", "pa.Table", |py, found| {
            Ok((to_table(py, found.run.to_table().or_raise()?)?, found.warnings))
        }),
        function::<Explain>("explain", "pa.Table", |py, found| {
            Ok((to_table(py, matches_to_batch(&found.matches).or_raise()?.into())?, found.warnings))
        }),
        function::<Eval>("evaluate", "Evaluation", |py, scores| Ok((evaluation_fields(py, &scores)?, scores.warnings))),
        function::<Compare>("compare", "Any", |py, (comparison, table)| {
            let result = table.map_or_else(|| to_json_value(py, &comparison), |table| to_json_value(py, &table))?;
            Ok((result, comparison.warnings))
        }),
        function::<View>("view", "None", |py, ()| Ok((py.None().into_bound(py), Vec::new()))),
    ]
}

/// The fields of a `mvr_data.Report`, and its warnings.
pub(crate) fn written<D: Serialize>(py: Python<'_>, report: Report<D>) -> Response<'_> {
    let fields = to_json_value(py, &report)?;
    fields.set_item("path", report.path)?;
    Ok((fields, report.warnings))
}

/// Runs the function `name` with `arguments`, which may hold other names too.
#[pyfunction]
pub(crate) fn call_command<'py>(name: &str, arguments: &Bound<'py, PyDict>) -> PyResult<WithWarnings<'py>> {
    let function = functions().into_iter().find(|function| function.name == name);
    let (result, warnings) = (function.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?.call)(arguments)?;
    Ok((result, Warnings(warnings)))
}

/// Each function's name, result and definition, from which its signature and docstring are generated.
#[pyfunction]
pub(crate) fn describe_commands(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let described = functions().into_iter().map(|function| (function.name, function.returns, (function.describe)()));
    to_json_value(py, &Vec::from_iter(described))
}
