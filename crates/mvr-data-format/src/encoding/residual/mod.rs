//! Each vector as its centroid's number and a code for the rest. docs/format.md specifies it.
//!
//! ```text
//! direction  ∝  mean + step·centroid + gain·context + scale·codewords
//! ```
//!
//! The mean and the centroids are a [`CoarseQuantizer`]. The *context* here is a running average of what the object's
//! earlier vectors added to their centroids, so it costs no bytes. Product quantisation codes what is left.

mod codebook;
mod codewords;
mod decode;
mod encode;
mod form;
mod lengths;
#[cfg(test)]
mod tests;
mod train;

use arrow_buffer::MutableBuffer;
use once_cell::race::OnceBox;

use self::codebook::Codebook;
use self::encode::Encoder;
use self::form::Form;
use super::{CoarseQuantizer, Encoding, Layout, ObjectValues, Parameters, Trained, TrainingSet, Traits};
use crate::error::Result;
use crate::numbers::{Dtype, Matrix, Shape};

#[derive(Debug)]
pub(super) struct Residual {
    form: Form,
    codebook: Codebook,
    /// Made on first use, since readers do without it.
    encoder: OnceBox<Encoder>,
}

impl Encoding for Residual {
    fn traits() -> Traits {
        Traits { parameters: &["bits", "unit"], uses_token_ids: true, encodes_in_bulk: true, ..Traits::default() }
    }

    fn layout(dimension: usize, parameters: &Parameters) -> Result<Layout> {
        let code = Shape { dtype: Dtype::U8, dimension: Form::new(dimension, parameters)?.code_bytes() };
        Ok(Layout { code, codebook: Some(codebook::schema()) })
    }

    fn train(objects: &mut dyn TrainingSet, chosen: &Parameters) -> Result<Trained> {
        let (form, codebook) = train::train(objects, chosen)?;
        Ok(Trained { parameters: form.parameters(), codebook: Some(codebook.into_batch()?) })
    }

    fn load(dimension: usize, trained: &Trained) -> Result<Self> {
        let form = Form::new(dimension, &trained.parameters)?;
        Ok(Self { form, codebook: Codebook::of_batch(trained.codebook.as_ref(), form)?, encoder: OnceBox::new() })
    }

    fn encode(&self, objects: &[ObjectValues<'_>], codes: &mut MutableBuffer) -> Result<()> {
        let encoder = self.encoder.get_or_init(|| Box::new(Encoder::new(self.form, &self.codebook)));
        encoder.encode(&self.codebook, objects, codes)
    }

    fn decode(&self, codes: Matrix<'_>, values: &mut [f32]) -> Result<()> {
        decode::decode(self.form, &self.codebook, codes.bytes(), values)
    }

    fn coarse_quantizer(&self) -> Option<&CoarseQuantizer> {
        Some(&self.codebook.coarse)
    }
}
