//! A Python function as an encoder.

use std::path::PathBuf;
use std::sync::Arc;

use mvr_data::{Error, PackageSource, Result, Tokens};
use mvr_data_exchange::{EmbedOptions, Encoded};
use pyo3::prelude::*;
use serde_json::{Map, Value};

use crate::arrays::Array;
use crate::call::{call, call_python};
use crate::exchange::Report;
use crate::objects::RawObject;
use crate::source::Package;
use crate::supervise::{Caller, supervised_with_caller};
use crate::tokens::tokens_in;
use crate::values::{Count, Dtype, WriterArgs, extract_fields};
use crate::vocabulary::TableRole;

/// A `mvr_data._arguments.EmbedArgs`.
#[derive(FromPyObject)]
pub(crate) struct EmbedArgs {
    dtype: Option<Dtype>,
    batch_size: Count,
    model: Option<String>,
    /// A JSON object.
    settings: Option<String>,
    reuse: Option<(Package, Package)>,
    restart: bool,
    writer: WriterArgs,
}

impl EmbedArgs {
    pub(crate) fn options(self) -> Result<EmbedOptions> {
        let mut options = EmbedOptions::default();
        options.dtype = self.dtype.map(|dtype| dtype.0);
        options.batch_size = self.batch_size.0;
        options.model = self.model;
        options.settings = self.settings.as_deref().map(parse_settings).transpose()?;
        if let Some((raw, embedded)) = self.reuse {
            options.reuse = Some((raw.to_reader()?, embedded.to_reader()?));
        }
        options.restart = self.restart;
        options.writer = self.writer.0;
        Ok(options)
    }
}

pub(crate) fn parse_settings(json: &str) -> Result<Map<String, Value>> {
    serde_json::from_str(json).map_err(|error| Error::invalid(format!("the settings cannot be recorded: {error}")))
}

/// What a Python encoder has given for a batch.
pub(crate) struct EncodedBatch {
    arrays: Vec<Array>,
    /// One for each array, or none at all.
    tokens: Vec<Tokens>,
}

impl EncodedBatch {
    pub(crate) fn of(
        encode: &Bound<'_, PyAny>,
        objects: Vec<mvr_data::RawObject>,
        role: mvr_data::TableRole,
    ) -> PyResult<Self> {
        let ids: Vec<_> = objects.iter().map(|object| object.object_id.clone()).collect();
        let encoded = call(encode, (objects.into_iter().map(RawObject).collect::<Vec<_>>(), TableRole(role)))?;
        Self::from_results(&encoded, &ids)
    }

    /// `results` has an array or an `Encoded` for each of `ids`.
    pub(crate) fn from_results(results: &Bound<'_, PyAny>, ids: &[String]) -> PyResult<Self> {
        let shaped = call_python(results.py(), "_arrays", "one_by_one", (results,))?;
        Ok(Self { arrays: shaped.getattr("arrays")?.extract()?, tokens: tokens_in(&shaped, ids)? })
    }

    pub(crate) fn push_to(self, encoded: &mut Encoded) -> Result<()> {
        let mut tokens = self.tokens.into_iter();
        self.arrays
            .iter()
            .try_for_each(|array| encoded.push_with_tokens(array.matrix(), tokens.next().unwrap_or_default()))
    }
}

pub(crate) fn encoder(
    caller: &Caller,
    encode: Py<PyAny>,
) -> impl FnMut(&[mvr_data::RawObject], mvr_data::TableRole, &mut Encoded) -> Result<()> {
    let encode = Arc::new(encode);
    move |objects, role, encoded| {
        let encode = encode.clone();
        let objects = objects.to_vec();
        caller.run(move |py| EncodedBatch::of(encode.bind(py), objects, role))?.push_to(encoded)
    }
}

#[pyfunction]
pub(crate) fn embed(
    py: Python<'_>,
    raw: Package,
    out: PathBuf,
    encode: Py<PyAny>,
    #[pyo3(from_py_with = extract_fields)] args: EmbedArgs,
) -> PyResult<Report> {
    supervised_with_caller(py, |caller| mvr_data_exchange::embed(raw, out, &args.options()?, encoder(caller, encode)))
        .map(Report::from)
}
