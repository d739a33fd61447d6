//! Vectors that are encoded and not yet saved.

use arrow_buffer::MutableBuffer;
use mvr_data::numbers::{Dtype, convert};
use mvr_data::text::{counted, quoted};
use mvr_data::{Allow, Error, Matrix, RawObject, Result, RuleCode, TableRole, Tokens};
use mvr_data_files::Tally;

use super::counts::{Counts, Unseen, doubt_zeros};

/// Takes an encoder's results, one object at a time.
#[derive(Debug, Default)]
pub struct Encoded {
    /// The dimension and dtype, each fixed by the first object unless known before.
    pub(super) dimension: Option<usize>,
    pub(super) dtype: Option<Dtype>,
    pub(super) ids: Vec<String>,
    /// The number of vectors of each object. It is shorter than `ids` while a batch is being encoded.
    pub(super) lengths: Vec<usize>,
    pub(in crate::derive) tokens: Vec<Tokens>,
    pub(super) counts: Counts,
    values: MutableBuffer,
    /// What messages call the source of the vectors, if it is not an encoder.
    producer: Option<&'static str>,
}

impl Encoded {
    /// Takes what a transform's function makes of one object.
    pub(in crate::derive) fn for_function(id: &str) -> Self {
        Self { ids: vec![id.into()], producer: Some("the function"), ..Self::default() }
    }

    /// Takes questions, whose values are rounded to `dtype` if there is one.
    pub(crate) fn for_questions(dtype: Option<Dtype>) -> Self {
        Self { dtype, ..Self::default() }
    }

    /// The number of texts that were too long for the model.
    pub(crate) fn cut_texts(&self) -> usize {
        self.counts.unseen.cut
    }

    /// Adds the vectors of the next object of the batch.
    pub fn push(&mut self, vectors: Matrix<'_>) -> Result<()> {
        self.push_with_tokens(vectors, Tokens::default())
    }

    /// Adds the vectors of the next object of the batch, with the token that each stands for.
    pub fn push_with_tokens(&mut self, vectors: Matrix<'_>, tokens: Tokens) -> Result<()> {
        let producer = self.producer();
        let too_many = || Error::invalid(format!("{producer} gave more arrays than it was given objects"));
        let id = self.ids.get(self.lengths.len()).ok_or_else(too_many)?;
        let id = || quoted(id);
        let refuse =
            |code, cause: String| Err(Error::refused(code, format!("{producer} gave object {} {cause}", id())));
        if vectors.rows() == 0 {
            return refuse(RuleCode::VectorsEmpty, "no vector".into());
        }
        if let Some(row) = vectors.value_faults().first_not_finite {
            return refuse(RuleCode::VectorsNotFinite, format!("NaN or an infinity in vector {row}"));
        }
        tokens.check(vectors.rows()).map_err(|error| error.within(format!("{producer}'s object {}", id())))?;
        let found = vectors.dimension();
        let wanted = *self.dimension.get_or_insert(vectors.dimension());
        if found != wanted {
            return refuse(RuleCode::SchemaMismatch, format!("dimension {found}, but earlier objects have {wanted}"));
        }
        let dtype = *self.dtype.get_or_insert(Dtype::of(&vectors.dtype().arrow_type())?);
        let before = self.values.len();
        if let Err(error) = convert(vectors, dtype, &mut self.values) {
            self.values.truncate(before);
            return Err(error.within(format!("object {}", id())));
        }
        self.lengths.push(vectors.rows());
        self.tokens.push(tokens);
        Ok(())
    }

    fn producer(&self) -> &'static str {
        self.producer.unwrap_or("the encoder")
    }

    /// Counts objects of the batch that the model did not see whole.
    pub fn count_unseen(&mut self, unseen: Unseen) {
        self.counts.unseen += unseen;
    }

    /// Counts the objects from `first` on that have all-zero vectors, and raises a doubt if there are any.
    pub(super) fn check_zeros(&mut self, first: usize, allow: Allow) -> Result<()> {
        let mut with_zeros = Tally::default();
        let mut start: usize = self.lengths[..first].iter().sum();
        for (id, length) in self.ids[first..].iter().zip(&self.lengths[first..]) {
            if self.matrix().slice(start..start + length).value_faults().zero_vectors > 0 {
                with_zeros.add(id);
            }
            start += length;
        }
        self.counts.with_zeros += with_zeros.count;
        allow.settle(with_zeros.describe("object").map(|objects| doubt_zeros(&objects))).map(drop)
    }

    /// An empty buffer with the same dimension and dtype.
    pub(super) fn empty_like(&self) -> Self {
        Self { dimension: self.dimension, dtype: self.dtype, ..Self::default() }
    }

    pub(super) fn duplicate(&self) -> Self {
        let mut values = MutableBuffer::new(0);
        values.extend_from_slice(&self.values);
        Self { ids: self.ids.clone(), lengths: self.lengths.clone(), tokens: self.tokens.clone(), values, ..*self }
    }

    /// Each object's vectors and tokens.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (Matrix<'_>, &Tokens)> {
        let mut end = 0;
        self.lengths.iter().zip(&self.tokens).map(move |(length, tokens)| {
            end += length;
            (self.matrix().slice(end - length..end), tokens)
        })
    }

    /// Adds the objects `ids`, whose vectors `fill` must push. If that fails, none of them is added.
    pub(crate) fn add_batch(
        &mut self,
        ids: impl IntoIterator<Item = impl Into<String>>,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let objects = self.ids.len();
        let bytes = self.values.len();
        let counts = self.counts;
        self.ids.extend(ids.into_iter().map(Into::into));
        let filled = fill(self).and_then(|()| self.check_filled(objects));
        if filled.is_err() {
            self.truncate(objects, bytes);
            self.counts = counts;
        }
        filled
    }

    /// Checks that each object from `first` on was given its vectors.
    pub(in crate::derive) fn check_filled(&self, first: usize) -> Result<()> {
        let given = self.lengths.len() - first;
        let wanted = self.ids.len() - first;
        if given != wanted {
            let message =
                format!("{} gave {} for {}", self.producer(), counted(given, "array"), counted(wanted, "object"));
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.truncate(0, 0);
        self.counts = Counts::default();
    }

    fn truncate(&mut self, objects: usize, bytes: usize) {
        self.ids.truncate(objects);
        self.lengths.truncate(objects);
        self.tokens.truncate(objects);
        self.values.truncate(bytes);
    }

    pub(crate) fn matrix(&self) -> Matrix<'_> {
        Matrix::from_parts(&self.values, self.dtype.unwrap_or(Dtype::F32), self.dimension.unwrap_or(1))
    }
}

/// Gives one matrix for each object of a batch.
pub(crate) type BorrowedEncoder<'e> = &'e mut dyn FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>;
