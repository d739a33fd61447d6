//! A model that `_models` has loaded by its name.

use std::sync::Arc;

use mvr_data::Result;
use mvr_data::options::Argument;
use mvr_data_exchange::{CountLong, EncodeQuestions, Encoder, Model, ModelRequest, Unseen};
use pyo3::prelude::*;

use crate::call::{call, call_python};
use crate::embed::EncodedBatch;
use crate::interpreter::Interpreter;
use crate::objects::RawObject;
use crate::values::to_json_value;
use crate::vocabulary::TableRole;

/// A `_models.Model`. It may outlast the call that loaded it.
#[derive(Clone)]
pub(crate) struct PythonModel(Arc<Py<PyAny>>);

impl PythonModel {
    pub(crate) fn load(python: &impl Interpreter, request: &ModelRequest<'_>) -> Result<Self> {
        let fields = serde_json::json!(request);
        python.run(move |py| {
            let model = call_python(py, "_models", "load", (to_json_value(py, &fields)?,))?;
            Ok(Self(Arc::new(model.unbind())))
        })
    }

    /// The model as a job takes it, whose calls go to `python`.
    pub(crate) fn on(&self, python: &impl Interpreter) -> Result<Model> {
        let model = self.0.clone();
        let (settings, library): (String, String) = python.run(move |py| {
            Ok((model.getattr(py, "settings_json")?.extract(py)?, model.getattr(py, "library")?.extract(py)?))
        })?;
        Ok(Model {
            encode: self.encoder(python),
            encode_questions: self.question_encoder(python),
            count_long: self.counter(python),
            settings: Some(Argument::parse(&settings)?),
            library: Some(library),
        })
    }

    fn encoder(&self, python: &impl Interpreter) -> Encoder {
        let (model, python) = (self.0.clone(), python.clone());
        Encoder(Box::new(move |objects, role, encoded| {
            let (model, objects) = (model.clone(), objects.to_vec());
            let (batch, unseen) = python
                .run(move |py| Ok((EncodedBatch::of(model.bind(py), objects, role)?, unseen_by(model.bind(py))?)))?;
            encoded.count_unseen(unseen);
            batch.push_to(encoded)
        }))
    }

    pub(crate) fn question_encoder(&self, python: &impl Interpreter) -> EncodeQuestions {
        let (model, python) = (self.0.clone(), python.clone());
        Box::new(move |texts, encoded| {
            let (model, texts) = (model.clone(), texts.to_vec());
            let (batch, unseen) = python.run(move |py| {
                let model = model.bind(py);
                Ok((EncodedBatch::of_texts(&model.getattr("encode_questions")?, &texts)?, unseen_by(model)?))
            })?;
            encoded.count_unseen(unseen);
            batch.push_to(encoded)
        })
    }

    fn counter(&self, python: &impl Interpreter) -> CountLong {
        let (model, python) = (self.0.clone(), python.clone());
        Box::new(move |objects, role| {
            let (model, objects) = (model.clone(), Vec::from_iter(objects.iter().cloned().map(RawObject)));
            python.run(move |py| call(&model.bind(py).getattr("count_long")?, (objects, TableRole(role)))?.extract())
        })
    }
}

fn unseen_by(model: &Bound<'_, PyAny>) -> PyResult<Unseen> {
    let (cut, text_only, picture_only) = model.getattr("unseen_in_last_call")?.extract()?;
    Ok(Unseen { cut, text_only, picture_only })
}

/// How the messages of `_models` name an option, for the front end that is running.
#[pyfunction]
pub(crate) fn spelled_option(name: &str) -> String {
    mvr_data::spelling::option(name)
}

/// As [`spelled_option`], for one that is on or off.
#[pyfunction]
pub(crate) fn spelled_switch(name: &str) -> String {
    mvr_data::spelling::switch(name)
}
