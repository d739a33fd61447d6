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
    /// The number of vectors of each object. It is shorter than `ids` while a batch is being encoded.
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
        let found = vectors.dimension();
        let wanted = *self.dimension.get_or_insert(vectors.dimension());
        if found != wanted {
            return refuse(RuleCode::SchemaMismatch, format!("dimension {found}, and earlier objects have {wanted}"));
        }
        let number = *self.number.get_or_insert(Number::of(&vectors.number().dtype())?);
        let before = self.values.len();
        if let Err(error) = convert(vectors, number, &mut self.values) {
            self.values.truncate(before);
            return Err(error.within(format!("object {id}")));
        }
        self.lengths.push(vectors.rows());
        Ok(())
    }

    /// Adds the objects `ids`, whose vectors `fill` must push. If that fails, none of them is added.
    pub(super) fn add_batch(
        &mut self,
        ids: impl Iterator<Item = String>,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let objects = self.ids.len();
        let bytes = self.values.len();
        self.ids.extend(ids);
        let filled = fill(self).and_then(|()| self.check_filled(objects));
        if filled.is_err() {
            self.truncate(objects, bytes);
        }
        filled
    }

    /// Checks that each object from `first` on was given its vectors.
    fn check_filled(&self, first: usize) -> Result<()> {
        let given = self.lengths.len() - first;
        let wanted = self.ids.len() - first;
        if given != wanted {
            let message = format!("the encoder gave {} for {}", counted(given, "array"), counted(wanted, "object"));
            return Err(Error::invalid(message));
        }
        Ok(())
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
