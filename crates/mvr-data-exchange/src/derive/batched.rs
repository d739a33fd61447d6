//! Gives a user's function many objects at once, since a call into Python costs more than a short object does.

use std::time::{Duration, Instant};

use mvr_data::{DataReader, Matrix, Result, TableRole, Tokens};

use super::copy::visit_decoded;
use super::embed::Encoded;

/// An object, as a user's function gets it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ObjectToChange<'a> {
    /// The object's ID.
    pub object_id: &'a str,
    /// The object's vectors, decoded if they are quantised.
    pub vectors: Matrix<'a>,
    /// The object's tokens, which are empty if the package stores none for it.
    pub tokens: &'a Tokens,
}

/// Pushes each object's new vectors to the result at its position.
pub type ChangeVectors<'a> = dyn FnMut(&[ObjectToChange<'_>], &mut [Encoded]) -> Result<()> + 'a;

/// A batch doubles while a call takes less than this, so that a slow function still shows progress.
const QUICK_CALL: Duration = Duration::from_millis(10);
const MOST_BYTES: usize = 1 << 20;

/// An object that waits for the function.
struct Waiting {
    id: String,
    bytes: usize,
    tokens: Tokens,
}

/// Calls `visit` with each object's ID, its decoded vectors and tokens, and what `function` has made of it.
pub(super) fn visit_changed(
    reader: &DataReader,
    role: TableRole,
    function: &mut ChangeVectors<'_>,
    mut visit: impl FnMut(&str, Matrix<'_>, &Tokens, &Encoded) -> Result<()>,
) -> Result<()> {
    let mut change = |waiting: &[Waiting], mut values: &[u8], (dtype, dimension)| {
        let objects = Vec::from_iter(waiting.iter().filter_map(|Waiting { id, bytes, tokens }| {
            let vectors = Matrix::from_parts(values.split_off(..*bytes)?, dtype, dimension);
            Some(ObjectToChange { object_id: id, vectors, tokens })
        }));
        let mut results = Vec::from_iter(waiting.iter().map(|object| Encoded::for_function(&object.id)));
        function(&objects, &mut results)?;
        objects.iter().zip(&results).try_for_each(|(object, result)| {
            result.check_filled(0)?;
            visit(object.object_id, object.vectors, object.tokens, result)
        })
    };
    let (mut waiting, mut values) = (Vec::new(), arrow_buffer::MutableBuffer::new(0));
    let (mut shape, mut batch_size) = (None, 1);
    visit_decoded(reader, role, "transforming", |id, matrix, tokens| {
        waiting.push(Waiting { id: id.into(), bytes: matrix.bytes().len(), tokens });
        values.extend_from_slice(matrix.bytes());
        let shape = *shape.insert((matrix.dtype(), matrix.dimension()));
        if waiting.len() >= batch_size || values.len() >= MOST_BYTES {
            let start = Instant::now();
            change(&waiting, &values, shape)?;
            batch_size = if start.elapsed() < QUICK_CALL { waiting.len() * 2 } else { waiting.len().div_ceil(2) };
            waiting.clear();
            values.clear();
        }
        Ok(())
    })?;
    shape.filter(|_| !waiting.is_empty()).map_or(Ok(()), |shape| change(&waiting, &values, shape))
}
