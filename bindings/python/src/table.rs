//! `DataTable` and `BatchAppender`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mvr_data::numbers::{length_from, mask_from, mask_size};
use mvr_data::text::{counted, quoted};
use mvr_data::{Error, JudgmentOptions, NewComponent, Result, Vectors};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyCapsule, PyString};

use crate::arrays::{Array, read_only_view};
use crate::arrow::{Batches, to_schema, to_table};
use crate::call::{call_python, from_input};
use crate::dictionaries::as_qrels;
use crate::errors::{OrRaise, warn};
use crate::objects::{Component, RawObject};
use crate::opening::reading;
use crate::reader::BatchReader;
use crate::supervise::{supervised, supervised_unless, supervised_with_caller};
use crate::tokens::tokens_in;
use crate::values::id_list;

/// Vectors of up to this size are appended in a few milliseconds.
const MOST_QUICK_BYTES: usize = 1 << 20;
/// So are this many rows taken from a local package, if they are not compressed or huge.
const MOST_QUICK_ROWS: usize = 32;

/// Reads a table of a published package, or writes one of a new package.
///
/// It is an Arrow stream, so PyArrow, Polars and DuckDB take it as it is. The first lookup by ID reads all
/// the IDs, unless the package stores an index.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct DataTable {
    pub(crate) table: mvr_data::DataTable,
    /// An unfinished package is discarded once nothing refers to it.
    pub(crate) package: Py<PyAny>,
}

#[derive(FromPyObject)]
enum Content {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

/// A new component's ID, content, modality and media type.
#[derive(FromPyObject)]
struct GivenComponent(PyBackedStr, Content, Option<PyBackedStr>, Option<PyBackedStr>);

impl GivenComponent {
    fn to_component(&self) -> Result<NewComponent<'_>> {
        let Self(id, content, modality, media_type) = self;
        let mut component = match content {
            Content::Bytes(bytes) => NewComponent::bytes(id, bytes),
            Content::File(path) => NewComponent::file(id, path)?,
        };
        if let Some(modality) = modality {
            component = component.with_modality(modality);
        }
        if let Some(media_type) = media_type {
            component = component.with_media_type(media_type);
        }
        Ok(component)
    }
}

/// What `_arrays.shaped` gives.
#[derive(FromPyObject)]
struct Shaped {
    arrays: Vec<Array>,
    axes: Option<usize>,
    lengths: Option<Vec<f64>>,
    /// The mask's values, its shape, and the shape of the vectors.
    mask: Option<(Vec<f64>, Vec<usize>, [usize; 3])>,
}

impl Shaped {
    fn lengths(&self) -> Result<Option<Vec<usize>>> {
        let Some(values) = &self.lengths else { return Ok(None) };
        let lengths = values.iter().copied().map(length_from).collect::<Result<_>>()?;
        Ok(Some(lengths))
    }

    fn mask(&self) -> Result<Option<Vec<bool>>> {
        let Some((values, shape, [objects, vectors, _])) = &self.mask else { return Ok(None) };
        if mask_size(shape)? != [*objects, *vectors] {
            let message = format!("the mask has the shape {shape:?}, and the vectors need [{objects}, {vectors}]");
            return Err(Error::invalid(message));
        }
        mask_from(values).map(Some)
    }
}

impl DataTable {
    /// Runs a lookup by ID. The first is slow enough to need progress and Ctrl-C, and so is any from a server.
    fn look_up<T: Send>(
        &self,
        py: Python<'_>,
        lookup: impl FnOnce(&mvr_data::DataTable) -> Result<T> + Send,
    ) -> PyResult<T> {
        let reader = self.table.reader().or_raise()?;
        let role = self.table.role();
        if !reader.is_indexed(role) {
            warn(py, Vec::from_iter(supervised(py, || reader.prepare_lookups(role))?))?;
        }
        if reader.files().reads_are_costly() {
            supervised(py, || lookup(&self.table))
        } else {
            lookup(&self.table).or_raise()
        }
    }
}

#[pymethods]
impl DataTable {
    /// The canonical schema.
    #[getter]
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_schema(py, self.table.schema())
    }

    /// Starts a pass over the table.
    fn make_batched_reader(&self, py: Python<'_>) -> PyResult<BatchReader> {
        py.detach(|| self.table.make_batched_reader()).map(BatchReader::from).or_raise()
    }

    /// The whole table, as a pyarrow.Table over the mapped shards.
    fn read_table<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_table(py, supervised(py, || self.table.read_table())?)
    }

    /// The objects' IDs, in row order.
    fn ids(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        supervised(py, || self.table.ids())
    }

    /// An object's vectors, as a read-only (n, dimension) view that outlives the package. KeyError if it is absent.
    ///
    /// A quantised package's vectors are decoded, to float32. `stored=True` gives the codes.
    #[pyo3(signature = (id, *, stored=false))]
    fn vectors<'py>(&self, py: Python<'py>, id: &str, stored: bool) -> PyResult<Bound<'py, PyAny>> {
        read_only_view(py, self.look_up(py, |table| if stored { table.stored_vectors(id) } else { table.vectors(id) })?)
    }

    /// Yields (ids, arrays) for up to `batch_size` objects at a time, in row order. The arrays are read-only views.
    ///
    /// `stored` is as for vectors().
    #[pyo3(signature = (batch_size=1024, *, stored=false))]
    fn arrays<'py>(slf: &Bound<'py, Self>, batch_size: i64, stored: bool) -> PyResult<Bound<'py, PyAny>> {
        call_python(slf.py(), "_vectors", "arrays", (slf, batch_size, stored))
    }

    /// (values, lengths): a copy of all vectors as one matrix, and each object's number of them, in row order.
    ///
    /// MemoryError if the matrix does not fit in memory. `stored` is as for vectors().
    #[pyo3(signature = (*, stored=false))]
    fn flat<'py>(slf: &Bound<'py, Self>, stored: bool) -> PyResult<Bound<'py, PyAny>> {
        call_python(slf.py(), "_vectors", "flat", (slf, stored))
    }

    /// What each of an object's vectors stands for, or None if that was not stored. KeyError if the object is absent.
    ///
    /// It is a pyarrow.Table with a row for each vector, and those of token_id, token, span and box that were stored.
    fn tokens<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(tokens) = self.look_up(py, |table| table.tokens(id))? else {
            warn(py, Vec::from_iter(self.table.reader().or_raise()?.token_warning().or_raise()?))?;
            return Ok(None);
        };
        to_table(py, tokens.to_batch().or_raise()?.into()).map(Some)
    }

    /// A Raw object. KeyError if it is absent.
    fn object(&self, py: Python<'_>, id: &str) -> PyResult<RawObject> {
        self.look_up(py, |table| table.object(id)).map(RawObject)
    }

    /// A Raw object's components. KeyError if it is absent.
    fn components(&self, py: Python<'_>, id: &str) -> PyResult<Vec<Component>> {
        Ok(self.object(py, id)?.components())
    }

    /// A copy of the rows with these IDs, in this order, as a pyarrow.Table. `stored` is as for vectors().
    #[pyo3(signature = (ids, *, stored=false))]
    fn take<'py>(&self, py: Python<'py>, ids: &Bound<'py, PyAny>, stored: bool) -> PyResult<Bound<'py, PyAny>> {
        let (ids, reader) = (id_list(ids, "id_list")?, self.table.reader().or_raise()?);
        let is_quick = ids.len() <= MOST_QUICK_ROWS && reader.has_quick_lookups(self.table.role());
        let take = || if stored { self.table.take_stored(&ids) } else { self.table.take(&ids) };
        to_table(py, supervised_unless(is_quick, py, take)?)
    }

    /// A split's judgments as {query_id: {object_id: relevance}}, with those set aside.
    ///
    /// `split` may be left out if there is only one.
    #[pyo3(signature = (split=None))]
    fn qrels(&self, py: Python<'_>, split: Option<&str>) -> PyResult<BTreeMap<String, BTreeMap<String, i16>>> {
        let as_map = |labels: &mvr_data::Labels| labels.iter().map(|(id, label)| (id.into(), label)).collect();
        supervised(py, || {
            Ok(self.table.qrels(split)?.iter().map(|(query, labels)| (query.clone(), as_map(labels))).collect())
        })
    }

    /// Opens the table's next shard. Several may be open at once.
    fn make_batched_writer(&self, py: Python<'_>) -> PyResult<BatchAppender> {
        let appender = py.detach(|| self.table.make_batched_writer()).or_raise()?;
        Ok(BatchAppender { appender, role: self.table.role(), _package: self.package.clone_ref(py) })
    }

    /// Writes exactly one shard, or nothing if any row is refused.
    ///
    /// It takes any Arrow table, batch or stream, a Hugging Face dataset, or an iterable of those.
    /// Another package's table of quantised vectors is decoded, unless this package quantises them alike.
    fn write_table(&self, py: Python<'_>, table: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(source) = table.cast::<Self>() {
            let source = &source.get().table;
            return warn(py, supervised(py, || self.table.write_table_of(source))?);
        }
        let table: Batches = table.extract()?;
        warn(py, supervised_with_caller(py, |caller| self.table.write_batches(table.pull(caller)))?)
    }

    /// Adds objects to an Embedded package. Values are rounded to its dtype. If one is refused, none is added.
    ///
    /// `vectors` is a 2-D array for each object; or one flat matrix with `lengths`; or a padded 3-D array with a
    /// `mask` or `lengths`. Arrays may be NumPy's or torch's, bfloat16 included. An Encoded may stand for any one
    /// object's array, and a mask or lengths then apply to its tokens too.
    ///
    /// After Ctrl-C all the objects are added or none, or else finish() refuses.
    #[pyo3(signature = (ids, vectors, lengths=None, mask=None))]
    fn append_vectors(
        &self,
        py: Python<'_>,
        ids: &Bound<'_, PyAny>,
        vectors: &Bound<'_, PyAny>,
        lengths: Option<&Bound<'_, PyAny>>,
        mask: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let ids = id_list(ids, "ordered_id_list")?;
        let (shaped, tokens) = match Array::all_in_list(vectors).filter(|_| lengths.is_none() && mask.is_none()) {
            Some(arrays) => (Shaped { arrays, axes: None, lengths: None, mask: None }, Vec::new()),
            None => {
                let shaped = call_python(py, "_arrays", "shaped", (ids.len(), vectors, lengths, mask))?;
                let tokens = tokens_in(&shaped, &ids)?;
                (shaped.extract()?, tokens)
            }
        };
        let matrices: Vec<_> = shaped.arrays.iter().map(Array::matrix).collect();
        let lengths = shaped.lengths().or_raise()?;
        let mask = shaped.mask().or_raise()?;
        let vectors = match (shaped.axes, &matrices[..], &lengths, &mask) {
            (Some(2), &[all], Some(lengths), _) => Vectors::Flat(all, lengths),
            (Some(_), &[all], Some(lengths), _) => Vectors::Trimmed(all, lengths),
            (Some(_), &[all], _, Some(mask)) => Vectors::Masked(all, mask),
            (Some(_), &[all], ..) => Vectors::Padded(all),
            _ => Vectors::Each(&matrices),
        };
        let is_quick = matrices.iter().map(|matrix| matrix.bytes().len()).sum::<usize>() <= MOST_QUICK_BYTES;
        warn(py, supervised_unless(is_quick, py, || self.table.append_vectors_with_tokens(&ids, vectors, &tokens))?)
    }

    /// Adds an object to a Raw package, and stores each distinct payload once.
    ///
    /// `components` is {component_id: content}, where a str is text, bytes are themselves and a Path is a file.
    /// A str alone is the component "text". A list holds Components of another package, or dictionaries with
    /// "component_id", "content" and, to override what is recognised, "modality" and "media_type".
    fn append_object(&self, py: Python<'_>, id: &str, components: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(text) = components.cast_exact::<PyString>() {
            let text = NewComponent::text("text", text.to_str()?);
            return py.detach(|| self.table.append_object(id, &[text])).or_raise();
        }
        let given: Vec<GivenComponent> = from_input(components, "component_list")?;
        let append = || {
            let components = given.iter().map(GivenComponent::to_component).collect::<Result<Vec<_>>>()?;
            self.table.append_object(id, &components)
        };
        let has_file = given.iter().any(|component| matches!(component.1, Content::File(_)));
        if has_file { supervised(py, append) } else { py.detach(append).or_raise() }
    }

    /// Adds judgments given as {query_id: {object_id: relevance}}. Their IDs must be there by finish().
    #[pyo3(signature = (qrels, split_type="test", judgment_source="unspecified", pool_id="default"))]
    fn append_judgments(
        &self,
        py: Python<'_>,
        qrels: &Bound<'_, PyAny>,
        split_type: &str,
        judgment_source: &str,
        pool_id: &str,
    ) -> PyResult<()> {
        let qrels = as_qrels(qrels)?;
        supervised(py, || self.table.append_judgments(&qrels, JudgmentOptions { split_type, judgment_source, pool_id }))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        reading(py, self.table.reader().or_raise()?, || self.table.len())
    }

    fn __contains__(&self, py: Python<'_>, id: &str) -> PyResult<bool> {
        self.look_up(py, |table| table.contains(id))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.schema(py)?.call_method0("__arrow_c_schema__")
    }

    /// Starts a pass over the table, always under the canonical schema.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        self.make_batched_reader(py)?.__arrow_c_stream__(py, requested_schema)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&'static str,))> {
        Ok((self.package.bind(py).getattr("table")?, (self.table.role().name(),)))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let known_rows = py.detach(|| self.table.reader()?.known_row_count(self.table.role()));
        let rows = known_rows.ok().flatten().map(|rows| format!(", {}", counted(rows, "row"))).unwrap_or_default();
        format!("<DataTable {} of {}{rows}>", self.table.role(), quoted(self.table.manifest().data_name()))
    }
}

/// Writes one shard. It is closed by close(), at the end of a with block, or by the package's finish().
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct BatchAppender {
    appender: mvr_data::BatchAppender,
    role: mvr_data::TableRole,
    _package: Py<PyAny>,
}

#[pymethods]
impl BatchAppender {
    /// Brings a batch to the table's schema, checks it and writes it. A refused batch writes nothing.
    ///
    /// A table or stream is taken one batch after another. If Ctrl-C stops that halfway, finish() refuses.
    fn append_batch(&self, py: Python<'_>, batch: Batches) -> PyResult<()> {
        warn(py, supervised_with_caller(py, |caller| self.appender.append_batches(batch.pull(caller)))?)
    }

    /// Ends the shard. Closing again does nothing.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.appender.close()).or_raise()
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (kind, _error, _traceback, /))]
    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<Py<PyAny>>,
        _error: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        // A failure to close comes out of finish() too, so it need not hide the block's own exception.
        let closed = self.close(py);
        if kind.is_some() { Ok(()) } else { closed }
    }

    fn __repr__(&self) -> String {
        format!("<BatchAppender to {}>", self.role)
    }
}

/// A pass over a table, in which quantised vectors are decoded.
#[pyfunction]
pub(crate) fn scan_decoded(py: Python<'_>, table: &DataTable) -> PyResult<BatchReader> {
    py.detach(|| table.table.reader()?.scan_decoded(table.table.role())).map(BatchReader::from).or_raise()
}
