//! A Python call's arguments as a command's request.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsString;

use mvr_data::options::{Arguments, Count, FrontEnd, Kind, Options, Parameter, Value};
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::commands::{Ids, NamedRun, Queries};
use mvr_data_exchange::{Command, GivenModel, Judgments, QrelsFile};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyTuple};

use crate::arrays::Array;
use crate::call::{call_python, from_input};
use crate::dictionaries::as_qrels;
use crate::embed::encoder;
use crate::runs::RunArg;
use crate::source::Package;
use crate::supervise::Caller;
use crate::transform::vector_function;
use crate::values::Dtype;
use crate::vocabulary::Role;

/// A value whose conversion ends on the job's thread, where opening a package or reading a table can be interrupted.
type Pending = Box<dyn FnOnce(&Caller) -> Result<Value> + Send>;

/// The arguments of one call, by name.
pub(crate) struct Given(Vec<(String, Vec<Pending>)>);

impl Given {
    /// Takes the arguments that `C` defines from `call`. An optional one that is `None` keeps its default.
    pub(crate) fn extract<C: Command>(call: &Bound<'_, PyDict>) -> PyResult<Self> {
        Self::of_parameters(C::offered(FrontEnd::Python), call)
    }

    /// As [`Self::extract`], for a method that is no command.
    pub(crate) fn extract_options<O: Options>(call: &Bound<'_, PyDict>) -> PyResult<Self> {
        Self::of_parameters(O::parameters(FrontEnd::Python), call)
    }

    fn of_parameters(parameters: Vec<Parameter>, call: &Bound<'_, PyDict>) -> PyResult<Self> {
        let py = call.py();
        let mut given = Vec::new();
        for parameter in parameters {
            let Some(value) = call.get_item(&parameter.name)? else { continue };
            if value.is_none() && !parameter.is_required {
                continue;
            }
            let name_argument = |error: PyErr| {
                if error.get_type(py).is(py.get_type::<PyTypeError>()) {
                    return PyTypeError::new_err(format!("{}: {}", parameter.name, error.value(py)));
                }
                error
            };
            let values = values_of(&parameter, value).map_err(name_argument)?;
            let pending = values.iter().map(|value| convert(parameter.kind, value, call).map_err(name_argument));
            given.push((parameter.name.clone(), pending.collect::<PyResult<_>>()?));
        }
        Ok(Self(given))
    }

    pub(crate) fn into_request<C: Options>(self, caller: &Caller) -> Result<C> {
        let mut arguments = Arguments::new(FrontEnd::Python);
        for (name, values) in self.0 {
            arguments.insert(&name, values.into_iter().map(|finish| finish(caller)).collect::<Result<_>>()?);
        }
        C::from_arguments(arguments)
    }
}

/// The values that an argument holds.
fn values_of<'py>(parameter: &Parameter, value: Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let Parameter { kind, count, attributes, .. } = parameter;
    // Files are sorted, and codes and measures have no order. Any other order decides the result.
    let is_unordered = matches!(kind, Kind::Path | Kind::QrelsFile | Kind::TableRole) || attributes.separator.is_some();
    let values: Vec<_> = match value.cast::<PyMapping>() {
        _ if *count == Count::One || value.is_none() => vec![value],
        Ok(dictionary) if matches!(kind, Kind::QrelsFile | Kind::NamedRun) => dictionary.items()?.extract()?,
        Ok(_) if matches!(kind, Kind::Text) && !is_unordered => {
            return Err(PyTypeError::new_err("expected a text or a list of them; of a dictionary, give its values()"));
        }
        _ => from_input(&value, if is_unordered { "as_list" } else { "ordered_list" })?,
    };
    if *count == Count::Pair && values.len() != 2 {
        return Err(PyTypeError::new_err(format!("expected a pair: {}", parameter.value_name().replace(' ', " and "))));
    }
    Ok(values)
}

fn text(text: impl Into<OsString>) -> Pending {
    let text = text.into();
    Box::new(|_| Ok(Value::Text(text)))
}

fn object(value: impl Any + Send) -> Pending {
    later(|_| Ok(value))
}

fn later<T: Any>(finish: impl FnOnce(&Caller) -> Result<T> + Send + 'static) -> Pending {
    Box::new(|caller| finish(caller).map(Value::object))
}

/// The key and the value, if `value` is an item of a dictionary.
fn as_item<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<(String, Bound<'py, PyAny>)>> {
    let Ok(item) = value.cast::<PyTuple>() else { return Ok(None) };
    let (key, value): (Bound<'_, PyAny>, _) = item.extract()?;
    Ok(Some((key.str()?.extract()?, value)))
}

fn convert(kind: Kind, value: &Bound<'_, PyAny>, call: &Bound<'_, PyDict>) -> PyResult<Pending> {
    let path = |value: &Bound<'_, PyAny>| value.extract::<std::path::PathBuf>();
    Ok(match kind {
        Kind::Switch => object(value.extract::<bool>()?),
        Kind::Integer => text(value.extract::<i128>()?.to_string()),
        Kind::Number => object(value.extract::<f64>()?),
        Kind::Text => text(value.extract::<String>()?),
        Kind::Path => text(path(value)?),
        Kind::Dtype => object(value.extract::<Dtype>()?.0),
        Kind::TableRole => object(value.extract::<Role>()?.0),
        Kind::ColumnRoles => text(from_input::<Vec<String>>(value, "ordered_list")?.join(",")),
        Kind::Labels => match value.extract::<String>() {
            Ok(labels) => text(labels),
            Err(_) => object(from_input::<BTreeMap<String, i16>>(value, "label_numbers")?),
        },
        Kind::Device => text(value.str()?.extract::<String>()?),
        Kind::Settings => text(from_input::<String>(value, "settings_json")?),
        Kind::Package => object(value.extract::<Package>()?.0),
        Kind::OpenedPackage => {
            let Package(location) = value.extract()?;
            later(move |_| location.to_reader())
        }
        Kind::QrelsFile => match as_item(value)? {
            Some((split, file)) => object(QrelsFile { split: Some(split), path: path(&file)? }),
            None => text(path(value)?),
        },
        // With `exact=True`, `evaluate` takes a run in place of judgments.
        Kind::Judgments if call.get_item("exact")?.is_some_and(|exact| exact.extract().unwrap_or(false)) => {
            let run: RunArg = value.extract()?;
            later(|caller| run.into_input(caller).map(Judgments::ExactRun))
        }
        Kind::Judgments if value.cast::<PyMapping>().is_ok() => object(Judgments::Given(as_qrels(value)?)),
        Kind::Judgments => object(Judgments::At(value.extract::<Package>()?.0)),
        Kind::Run => {
            let run: RunArg = value.extract()?;
            later(|caller| run.into_input(caller))
        }
        Kind::NamedRun => {
            let (name, run) = as_item(value)?.map_or((None, value.clone()), |(name, run)| (Some(name), run));
            let run: RunArg = run.extract()?;
            later(|caller| Ok(NamedRun { name, run: run.into_input(caller)? }))
        }
        Kind::Queries if from_input(value, "is_package")? => object(Queries::Package(value.extract::<Package>()?.0)),
        Kind::Queries => {
            let (ids, shaped): (_, Bound<'_, PyAny>) =
                call_python(value.py(), "_arrays", "queries", (value,))?.extract()?;
            let arrays: Vec<Array> = shaped.getattr("arrays")?.extract()?;
            // Copied, since other threads run during a search and could change an array after it was checked.
            let copy = |matrix: mvr_data::Matrix<'_>| (matrix.bytes().to_vec(), matrix.dtype(), matrix.dimension());
            object(Queries::Vectors { values: arrays.iter().map(Array::matrix).map(copy).collect(), ids })
        }
        Kind::Ids => match path(value) {
            Ok(file) => text(file),
            Err(_) => object(Ids::Given(from_input(value, "id_list")?)),
        },
        Kind::Encoder => match path(value) {
            Ok(name) => text(name),
            Err(_) => {
                let encode = value.clone().unbind();
                later(|caller| Ok(GivenModel::Function(encoder(caller, encode))))
            }
        },
        Kind::VectorFunction => {
            let (name, function) = (from_input(value, "function_name")?, value.clone().unbind());
            later(|caller| Ok(vector_function(caller, name, function)))
        }
    })
}
