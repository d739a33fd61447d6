//! Conversion between types of value: floats are rounded, integers must fit, nothing overflows in silence.

use arrow_buffer::MutableBuffer;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::{Dtype, Matrix};
use crate::error::{Error, Result};

/// The number of values converted at a time, so that the intermediate form stays in the L1 cache.
const CHUNK: usize = 1024;

macro_rules! read {
    ($bytes:expr, $native:ty) => {
        $bytes.as_chunks().0.iter().map(|value| <$native>::from_le_bytes(*value))
    };
}

macro_rules! with_integer {
    ($dtype:expr, $native:ident => $body:expr) => {
        with_integer!($dtype, $native => $body, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32)
    };
    ($dtype:expr, $native:ident => $body:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $(Dtype::$variant => { type $native = $type; $body })*
            _ => { type $native = u64; $body }
        }
    };
}

/// Appends `bytes`, which hold values of type `dtype`, to `out` as float64.
pub fn widen(bytes: &[u8], dtype: Dtype, out: &mut Vec<f64>) {
    match dtype {
        Dtype::F16 => match bytemuck::try_cast_slice::<_, f16>(bytes) {
            Ok(halves) => {
                let start = out.len();
                out.resize(start + halves.len(), 0.0);
                halves.convert_to_f64_slice(&mut out[start..]);
            }
            Err(_) => out.extend(read!(bytes, f16).map(f16::to_f64)),
        },
        Dtype::BF16 => out.extend(read!(bytes, bf16).map(bf16::to_f64)),
        Dtype::F32 => out.extend(read!(bytes, f32).map(f64::from)),
        Dtype::F64 => out.extend(read!(bytes, f64)),
        integer => with_integer!(integer, Native => out.extend(read!(bytes, Native).map(|value| value as f64))),
    }
}

impl Matrix<'_> {
    /// A copy of the values as float64.
    pub fn to_float64(self) -> Vec<f64> {
        let mut values = Vec::new();
        widen(self.bytes(), self.dtype(), &mut values);
        values
    }
}
/// Appends the values of `matrix` to `out` as `target`.
pub fn convert(matrix: Matrix<'_>, target: Dtype, out: &mut MutableBuffer) -> Result<()> {
    let source = matrix.dtype();
    if source == target {
        out.extend_from_slice(matrix.bytes());
        return Ok(());
    }
    if source.is_float() && !target.is_float() {
        let source = source.name();
        let target = target.name();
        return Err(Error::invalid(format!("{source} values cannot be stored as {target}; quantise them first")));
    }
    let chunks = matrix.bytes().chunks(CHUNK * source.width());
    if target.is_float() {
        let mut wide = Vec::with_capacity(CHUNK);
        for chunk in chunks {
            wide.clear();
            widen(chunk, source, &mut wide);
            round(&wide, target, out)?;
        }
    } else {
        for chunk in chunks {
            narrow(chunk, source, target, out)?;
        }
    }
    Ok(())
}

fn does_not_fit(value: impl std::fmt::Debug, target: Dtype) -> Error {
    Error::invalid(format!("the value {value:?} does not fit in {}; choose a wider dtype", target.name()))
}

fn round(wide: &[f64], target: Dtype, out: &mut MutableBuffer) -> Result<()> {
    // The smallest magnitude that rounds to infinity.
    let too_large = match target {
        Dtype::F16 => 65520.0,
        Dtype::F32 => f64::from(f32::MAX) + 2f64.powi(103),
        _ => f64::INFINITY,
    };
    // The first pass does not stop early, so that it vectorises.
    if wide.iter().fold(false, |is_any, value| is_any | (value.abs() >= too_large))
        && let Some(value) = wide.iter().find(|value| value.abs() >= too_large && value.is_finite())
    {
        return Err(does_not_fit(value, target));
    }
    match target {
        Dtype::F16 => {
            let singles: Vec<f32> = wide.iter().copied().map(round_to_odd).collect();
            let halves = &mut [f16::ZERO; CHUNK][..wide.len()];
            halves.convert_from_f32_slice(&singles);
            out.extend_from_slice(halves);
        }
        Dtype::F32 => {
            let singles = &mut [0f32; CHUNK][..wide.len()];
            singles.iter_mut().zip(wide).for_each(|(single, &value)| *single = value as f32);
            out.extend_from_slice(singles);
        }
        _ => out.extend_from_slice(wide),
    }
    Ok(())
}

/// Rounding twice to nearest can land on the wrong float16; a sticky last bit in between cannot.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}

fn narrow(bytes: &[u8], source: Dtype, target: Dtype, out: &mut MutableBuffer) -> Result<()> {
    let wide: Vec<i128> = with_integer!(source, Native => read!(bytes, Native).map(i128::from).collect());
    with_integer!(target, Native => {
        for value in wide {
            out.push(Native::try_from(value).map_err(|_| does_not_fit(value, target))?);
        }
    });
    Ok(())
}
