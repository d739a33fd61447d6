//! Some consecutive objects in memory, which one thread recodes together.

use arrow_buffer::MutableBuffer;
use mvr_data::numbers::Shape;
use mvr_data::{Matrix, Tokens};

pub(super) struct Chunk {
    shape: Shape,
    pub(super) ids: Vec<String>,
    /// Each object's number of vectors.
    pub(super) lengths: Vec<usize>,
    /// The stored values of all the objects.
    pub(super) values: MutableBuffer,
    pub(super) tokens: Vec<Tokens>,
}

impl Chunk {
    pub(super) fn new(shape: Shape) -> Self {
        Self { shape, ids: Vec::new(), lengths: Vec::new(), values: MutableBuffer::new(0), tokens: Vec::new() }
    }

    pub(super) fn push(&mut self, id: &str, stored: Matrix<'_>, tokens: Tokens) {
        self.ids.push(id.into());
        self.lengths.push(stored.rows());
        self.values.extend_from_slice(stored.bytes());
        self.tokens.push(tokens);
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.ids.clear();
        self.lengths.clear();
        self.values.clear();
        self.tokens.clear();
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix::from_parts(&self.values, self.shape.dtype, self.shape.dimension)
    }

    /// Each object's ID and stored values.
    pub(super) fn objects(&self) -> impl Iterator<Item = (&str, Matrix<'_>)> {
        let mut end = 0;
        self.ids.iter().zip(&self.lengths).map(move |(id, length)| {
            end += length;
            (id.as_str(), self.matrix().slice(end - length..end))
        })
    }
}
