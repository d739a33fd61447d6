//! Whole numbers from -127 to 127, with one scale for each table.

use arrow_buffer::MutableBuffer;
use serde_json::Value;

use super::{Encoding, Integers, Layout, ObjectValues, Parameters, Trained, TrainingSet, Traits};
use crate::error::{Error, Result};
use crate::numbers::{Dtype, Matrix, Shape};

/// The range is symmetric, so -128 is left out.
const LARGEST_CODE: f64 = 127.0;

#[derive(Debug)]
pub(super) struct Int8 {
    scale: f32,
}

fn scale_in(parameters: &Parameters) -> Result<f32> {
    let scale = parameters.get("scale").and_then(Value::as_f64).map(|scale| scale as f32);
    scale
        .filter(|scale| (scale * 128.0).is_finite() && *scale > 0.0)
        .ok_or_else(|| Error::invalid("int8 needs a scale above 0, under which every code is finite in float32"))
}

/// As `round_ties_even() as i8`, which on x86 calls a function for each value.
fn nearest_code(steps: f64) -> i8 {
    // Floats near 1.5·2⁵² are whole numbers, so adding that rounds, and leaves the integer in the lowest byte.
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    (steps.clamp(i8::MIN.into(), i8::MAX.into()) + SHIFT).to_bits() as i8
}

impl Encoding for Int8 {
    fn traits() -> Traits {
        Traits { parameters: &["scale"], is_in_version_1: true, is_rounding: true, ..Traits::default() }
    }

    fn layout(dimension: usize, parameters: &Parameters) -> Result<Layout> {
        scale_in(parameters)?;
        Ok(Layout { code: Shape { dtype: Dtype::I8, dimension }, codebook: None })
    }

    /// Finds the scale under which the table's largest value becomes 127.
    fn train(objects: &mut dyn TrainingSet, _: &Parameters) -> Result<Trained> {
        let mut largest: f64 = 0.0;
        objects.visit(&mut |object| {
            largest = object.values.iter().fold(largest, |largest, value| largest.max(value.abs()));
            Ok(())
        })?;
        if largest > f64::from(f32::MAX) / 2.0 {
            return Err(Error::invalid(format!("the value {largest:e} is too large to quantise")));
        }
        let scale = if largest == 0.0 { 1.0 } else { ((largest / LARGEST_CODE) as f32).max(f32::MIN_POSITIVE) };
        Ok(Trained { parameters: Parameters::from_iter([("scale".into(), scale.into())]), codebook: None })
    }

    fn load(_: usize, trained: &Trained) -> Result<Self> {
        Ok(Self { scale: scale_in(&trained.parameters)? })
    }

    fn encode(&self, objects: &[ObjectValues<'_>], codes: &mut MutableBuffer) -> Result<()> {
        let scale = f64::from(self.scale);
        for &ObjectValues { values, .. } in objects {
            let start = codes.len();
            codes.extend_zeros(values.len());
            codes[start..].iter_mut().zip(values).for_each(|(code, value)| *code = nearest_code(value / scale) as u8);
        }
        Ok(())
    }

    fn decode(&self, codes: Matrix<'_>, values: &mut [f32]) -> Result<()> {
        let scale = self.scale;
        if codes.dtype() == Dtype::I8 {
            values.iter_mut().zip(codes.bytes()).for_each(|(value, &byte)| *value = f32::from(byte as i8) * scale);
        } else {
            // A manifest of version 1 may give any dtype.
            values.iter_mut().zip(codes.to_float64()).for_each(|(value, code)| *value = code as f32 * scale);
        }
        Ok(())
    }

    fn as_integers(&self) -> Option<Integers> {
        Some(Integers::Scaled(self.scale))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_rounded_to_even_and_saturate() {
        for steps in (-600..600).map(|quarters| f64::from(quarters) / 4.0).chain([1e300, -1e300, -0.0]) {
            for steps in [steps.next_down(), steps, steps.next_up()] {
                assert_eq!(nearest_code(steps), steps.round_ties_even() as i8, "{steps}");
            }
        }
    }
}
