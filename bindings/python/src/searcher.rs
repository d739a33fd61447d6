//! What a `mvr_data.Searcher` holds.

use std::sync::Arc;

use mvr_data::{Allow, Error, ErrorKind, Notice, Result, request};
use mvr_data_exchange::commands::Asked;
use mvr_data_exchange::{EncodeQuestions, ModelChoice, ModelRequest, Searcher};
use mvr_data_remote::Location;
use mvr_data_search::{Metric, matches_to_batch};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Given;
use crate::arrow::to_table;
use crate::embed::EncodedBatch;
use crate::errors::{OrRaise, Warnings, WithWarnings};
use crate::model::PythonModel;
use crate::supervise::{Caller, supervised_with_caller};

request! {
    /// The arguments of the constructor, but for `encode`.
    struct Opening {
        pub raw: Location,
        pub embedded: Location,
        pub model: ModelChoice,
        pub allow: Allow,
    }
}

request! {
    /// The arguments of `explain`.
    struct Explaining {
        pub text: String,
        pub object_id: String,
        pub metric: Option<Metric>,
    }
}

enum QuestionModel {
    /// The user's `encode(texts)`.
    Function(Arc<Py<PyAny>>),
    Loaded(PythonModel),
}

/// The packages and the model of a `mvr_data.Searcher`.
#[pyclass(frozen, module = "mvr_data._native")]
pub(crate) struct OpenedSearcher {
    searcher: Searcher,
    model: QuestionModel,
}

impl OpenedSearcher {
    fn open(opening: Opening, encode: Option<Py<PyAny>>, caller: &Caller) -> Result<(Self, Vec<Notice>)> {
        let (searcher, mut warnings) = Searcher::new(opening.raw, opening.embedded, opening.allow)?;
        let model = match encode {
            Some(encode) => {
                opening.model.refuse_as_unused("encode= stands in for the model")?;
                QuestionModel::Function(Arc::new(encode))
            }
            None => {
                let mut loaded = None;
                let load = |request: &ModelRequest<'_>| loaded.insert(PythonModel::load(caller, request)?).on(caller);
                warnings.extend(searcher.load_model(&opening.model, load)?.1);
                QuestionModel::Loaded(loaded.ok_or_else(|| Error::new(ErrorKind::Internal, "no model was loaded"))?)
            }
        };
        Ok((Self { searcher, model }, warnings))
    }

    fn encoder(&self, caller: &Caller) -> EncodeQuestions {
        let encode = match &self.model {
            QuestionModel::Loaded(model) => return model.question_encoder(caller),
            QuestionModel::Function(encode) => encode.clone(),
        };
        let caller = caller.clone();
        Box::new(move |texts, encoded| {
            let (encode, texts) = (encode.clone(), texts.to_vec());
            caller.run(move |py| EncodedBatch::of_texts(encode.bind(py), &texts))?.push_to(encoded)
        })
    }
}

#[pymethods]
impl OpenedSearcher {
    fn ask<'py>(&self, arguments: &Bound<'py, PyDict>) -> PyResult<WithWarnings<'py>> {
        let given = Given::extract_options::<Asked>(arguments)?;
        let (table, warnings) = supervised_with_caller(arguments.py(), |caller| {
            let mut asked: Asked = given.into_request(caller)?;
            let of_list = asked.read_list(&self.searcher)?;
            let found = self.searcher.ask(&asked.texts, &asked.options, self.encoder(caller))?;
            Ok((found.to_table()?, [of_list, found.warnings].concat()))
        })?;
        Ok((to_table(arguments.py(), table)?, Warnings(warnings)))
    }

    fn explain<'py>(&self, arguments: &Bound<'py, PyDict>) -> PyResult<WithWarnings<'py>> {
        let given = Given::extract_options::<Explaining>(arguments)?;
        let (matches, warnings) = supervised_with_caller(arguments.py(), |caller| {
            let Explaining { text, object_id, metric } = given.into_request(caller)?;
            self.searcher.explain(&text, &object_id, metric, self.encoder(caller))
        })?;
        Ok((to_table(arguments.py(), matches_to_batch(&matches).or_raise()?.into())?, Warnings(warnings)))
    }
}

/// Opens the packages, and loads their model unless `encode` stands in for it.
#[pyfunction]
pub(crate) fn open_searcher(
    arguments: &Bound<'_, PyDict>,
    encode: Option<Py<PyAny>>,
) -> PyResult<(OpenedSearcher, Warnings)> {
    let given = Given::extract_options::<Opening>(arguments)?;
    let (searcher, warnings) = supervised_with_caller(arguments.py(), |caller| {
        OpenedSearcher::open(given.into_request(caller)?, encode, caller)
    })?;
    Ok((searcher, Warnings(warnings)))
}
