//! Vectors that are encoded and not yet saved.

use arrow_buffer::MutableBuffer;
use mvr_data::internal::numbers::{Number, convert};
use mvr_data::internal::text::{counted, quoted};
use mvr_data::{Error, Matrix, Result, RuleCode};

/// Takes an encoder's results, one object at a time.
#[derive(Debug, Default)]
pub struct Encoded {
    /// The dimension and dtype, each fixed by the first object unless known before.
    pub(super) dimension: Option<usize>,
    pub(super) number: Option<Number>,
    pub(super) ids: Vec<String>,
    pub(super) lengths: Vec<usize>,
    values: MutableBuffer,
}

impl Encoded {
    /// Adds the vectors of the next object of the batch.
    pub fn push(&mut self, vectors: Matrix<'_>) -> Result<()> {
        let too_many = || Error::invalid("the encoder gave more arrays than it was given objects");
        let id = quoted(self.ids.get(self.lengths.len()).ok_or_else(too_many)?);
        let refuse = |code, cause: String| Err(Error::refused(code, format!("the encoder gave object {id} {cause}")));
        if vectors.rows() == 0 {
            return refuse(RuleCode::VectorsEmpty, "no vector".into());
        }
        if let Some(row) = vectors.value_faults().first_not_finite {
            return refuse(RuleCode::VectorsNotFinite, format!("NaN or an infinity in vector {row}"));
        }
        let (found, wanted) = (vectors.dimension(), *self.dimension.get_or_insert(vectors.dimension()));
        if found != wanted {
            return refuse(RuleCode::SchemaMismatch, format!("dimension {found}, and earlier objects have {wanted}"));
        }
        let (number, before) = (*self.number.get_or_insert(Number::of(&vectors.number().dtype())?), self.values.len());
        convert(vectors, number, &mut self.values).map_err(|error| {
            self.values.truncate(before);
            error.within(format!("object {id}"))
        })?;
        self.lengths.push(vectors.rows());
        Ok(())
    }

    /// Holds all the objects that `fill` gives for `ids`, or none.
    pub(super) fn add_batch(
        &mut self,
        ids: impl Iterator<Item = String>,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (objects, bytes) = (self.ids.len(), self.values.len());
        self.ids.extend(ids);
        let filled = fill(self).and_then(|()| match (self.lengths.len() - objects, self.ids.len() - objects) {
            (given, wanted) if given == wanted => Ok(()),
            (given, wanted) => Err(Error::invalid(format!(
                "the encoder gave {} for {}",
                counted(given, "array"),
                counted(wanted, "object")
            ))),
        });
        filled.inspect_err(|_| self.truncate(objects, bytes))
    }

    pub(super) fn truncate(&mut self, objects: usize, bytes: usize) {
        self.ids.truncate(objects);
        self.lengths.truncate(objects);
        self.values.truncate(bytes);
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix::from_parts(&self.values, self.number.unwrap_or(Number::F32), self.dimension.unwrap_or(1))
    }
}
