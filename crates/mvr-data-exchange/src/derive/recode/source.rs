//! A table's objects as exact values, before they are rounded or quantised.

use mvr_data::format::encoding::{ObjectValues, TrainingSet, VisitObject};
use mvr_data::format::{Codec, TableEncoding};
use mvr_data::numbers::widen;
use mvr_data::pooling::Pooling;
use mvr_data::{Matrix, Result, Tokens, progress};

use crate::derive::kept::KeptObjects;

/// How one table's objects are decoded, shortened and pooled.
pub(super) struct Source {
    pub(super) encoding: TableEncoding,
    pub(super) codec: Codec,
    pub(super) shortened_to: Option<usize>,
    pub(super) pooling: Option<Pooling>,
}

/// One object's values, and room that the next object uses again.
#[derive(Default)]
pub(super) struct Exact {
    decoded: Vec<f32>,
    pub(super) values: Vec<f64>,
}

impl Source {
    pub(super) fn dimension(&self) -> usize {
        self.shortened_to.unwrap_or(self.encoding.decoded().dimension)
    }

    /// Whether the exact values are the decoded ones.
    pub(super) fn only_decodes(&self) -> bool {
        self.shortened_to.is_none() && self.pooling.is_none()
    }

    /// Puts an object's values into `exact`, and returns their tokens.
    pub(super) fn load(&self, stored: Matrix<'_>, tokens: Tokens, exact: &mut Exact) -> Result<Tokens> {
        let decoded = self.codec.decode(stored, &mut exact.decoded)?;
        exact.values.clear();
        match self.shortened_to {
            Some(dimension) => shorten(decoded, dimension, &mut exact.values),
            None => widen(decoded.bytes(), decoded.dtype(), &mut exact.values),
        }
        let Some(pooling) = self.pooling else { return Ok(tokens) };
        let pooled = pooling.pool(&exact.values, self.dimension(), &tokens)?;
        exact.values = pooled.values;
        Ok(pooled.tokens)
    }
}

/// Fills `values` with each vector's first values, scaled to length 1.
fn shorten(decoded: Matrix<'_>, dimension: usize, values: &mut Vec<f64>) {
    for row in 0..decoded.rows() {
        let kept_bytes = &decoded.slice(row..row + 1).bytes()[..dimension * decoded.dtype().width()];
        widen(kept_bytes, decoded.dtype(), values);
    }
    // A length is one long chain of steps, so those of several vectors go side by side.
    const TOGETHER: usize = 8;
    for vectors in values.chunks_mut(TOGETHER * dimension) {
        let mut lengths = [0f64; TOGETHER];
        for at in 0..dimension {
            for (length, value) in lengths.iter_mut().zip(vectors[at..].iter().step_by(dimension)) {
                *length = length.hypot(*value);
            }
        }
        for (vector, length) in vectors.chunks_mut(dimension).zip(lengths).filter(|(_, length)| *length > 0.0) {
            vector.iter_mut().for_each(|value| *value /= length);
        }
    }
}

/// The exact values of the objects that a conversion keeps.
pub(super) struct KeptVectors<'a> {
    pub(super) objects: KeptObjects<'a>,
    pub(super) source: &'a Source,
    pub(super) with_tokens: bool,
}

impl TrainingSet for KeptVectors<'_> {
    fn dimension(&self) -> usize {
        self.source.dimension()
    }

    fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()> {
        let mut exact = Exact::default();
        self.objects.visit_embedded("measuring", self.with_tokens, |id, stored, tokens| {
            let tokens = self.source.load(stored, tokens, &mut exact).map_err(|error| error.in_object(id))?;
            let object = ObjectValues { values: &exact.values, token_ids: tokens.token_ids.as_deref() };
            visit(object).map_err(|error| error.in_object(id))
        })?;
        progress::begin("training", "steps", None);
        Ok(())
    }

    fn proceed(&self) -> Result<()> {
        progress::advance(1)
    }
}
