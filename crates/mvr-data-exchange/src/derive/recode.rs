//! Vectors in another form: decoded, shortened, and then rounded or quantised.

use arrow_buffer::MutableBuffer;
use mvr_data::format::Coding;
use mvr_data::numbers::{self, Dtype, widen};
use mvr_data::spelling;
use mvr_data::text::{counted, quoted};
use mvr_data::{DataReader, Doubt, Error, Manifest, Matrix, Notice, PackageKind, Provenance, Result, TableRole};
use serde_json::json;
use strum::{EnumString, IntoStaticStr};

use super::sample::Sample;
use super::{ConvertOptions, visit_embedded};
use mvr_data_files::Tally;

/// int8 is used symmetrically, so -128 is left out.
const LARGEST_INT8: f64 = 127.0;

/// How vectors are quantised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_quantization)]
#[non_exhaustive]
pub enum Quantization {
    /// Whole numbers from -127 to 127, with one scale for each table.
    Int8,
    /// Each value's sign, eight to a byte.
    Binary,
}

mvr_data::named_arguments!(Quantization);

fn unknown_quantization(name: &str) -> Error {
    Error::invalid(format!("{} is no way to quantise; use int8 or binary", quoted(name)))
}

/// A manifest whose vectors have this stored dimension, type and coding.
pub(super) fn with_vector(manifest: &Manifest, dimension: usize, number: Dtype, coding: Coding) -> Result<Manifest> {
    let mut vector = manifest.key("vector").cloned().unwrap_or_default();
    vector["dimension"] = dimension.into();
    vector["dtype"] = number.name().into();
    vector["scoring"] = coding.scoring(vector["scoring"].as_str().unwrap_or_default()).into();
    manifest.with_key("vector", vector)
}

/// Changes one object's vectors after another. The arrays hold an element for `base` and one for `query`.
pub(super) struct Recoder {
    from: [Coding; 2],
    to: [Coding; 2],
    /// The dimension of the new vectors, before any quantisation.
    dimension: usize,
    is_shortened: bool,
    quantize: Option<Quantization>,
    number: Dtype,
    largest_error: f64,
    /// The vectors so far, those that rounding has moved by half their length or more, and those that became zeros.
    vectors: usize,
    distorted: usize,
    zeroed: Tally,
    decoded: Vec<f32>,
    /// One object's values as they should be, and as they are stored.
    exact: Vec<f64>,
    stored: MutableBuffer,
}

fn position_of(role: TableRole) -> usize {
    usize::from(role == TableRole::query())
}

impl Recoder {
    /// `None` if the options leave the vectors as they are. For int8 it reads the sample, to find the scales.
    pub(super) fn plan(reader: &DataReader, options: &ConvertOptions, sample: &Sample) -> Result<Option<Self>> {
        if options.dtype.is_none() && options.quantize.is_none() && options.dimensions.is_none() {
            return Ok(None);
        }
        reader.require_kind(PackageKind::Embedded)?;
        let Some(config) = reader.manifest().vector_config() else { return Ok(None) };
        let from = [reader.coding(TableRole::base())?, reader.coding(TableRole::query())?];
        let full_dimension = from[0].dimension(config.dimension);
        let dimension = options.dimensions.unwrap_or(full_dimension);
        if !(1..=full_dimension).contains(&dimension) {
            let option = spelling::option("dimensions");
            return Err(Error::invalid(format!(
                "{option} must be from 1 to the package's {full_dimension}, not {dimension}"
            )));
        }
        let mut recoder = Self {
            from,
            to: [Coding::Plain; 2],
            dimension,
            is_shortened: options.dimensions.is_some(),
            quantize: options.quantize,
            number: stored_number(options, Dtype::of(&config.dtype)?)?,
            largest_error: 0.0,
            vectors: 0,
            distorted: 0,
            zeroed: Tally::default(),
            decoded: Vec::new(),
            exact: Vec::new(),
            stored: MutableBuffer::new(0),
        };
        recoder.to = match options.quantize {
            None => [Coding::Plain; 2],
            Some(Quantization::Binary) if dimension.is_multiple_of(8) => [Coding::Signs; 2],
            Some(Quantization::Binary) => {
                return Err(Error::invalid(format!(
                    "sign bits need a dimension that is a multiple of 8, not {dimension}"
                )));
            }
            Some(Quantization::Int8) => {
                let base = recoder.find_scale(reader, TableRole::base(), sample)?;
                [base, recoder.find_scale(reader, TableRole::query(), sample)?]
            }
        };
        Ok(Some(recoder))
    }

    /// The coding under which the table's largest value becomes 127.
    fn find_scale(&mut self, reader: &DataReader, role: TableRole, sample: &Sample) -> Result<Coding> {
        let mut largest: f64 = 0.0;
        visit_embedded(reader, role, "measuring", |id, matrix| {
            if sample.keeps(role, id) {
                self.load(role, matrix);
                largest = self.exact.iter().fold(largest, |largest, value| largest.max(value.abs()));
            }
            Ok(())
        })?;
        if largest > f64::from(f32::MAX) / 2.0 {
            return Err(Error::invalid(format!("{role} holds the value {largest:e}, which is too large to quantise")));
        }
        let scale = if largest == 0.0 { 1.0 } else { (largest / LARGEST_INT8) as f32 };
        Ok(Coding::Scaled(scale.max(f32::MIN_POSITIVE)))
    }

    /// The manifest of the new vectors. What was done to them is added to `provenance`.
    pub(super) fn describe(&self, manifest: &Manifest, provenance: &mut Provenance) -> Result<Manifest> {
        if self.is_shortened {
            provenance.transforms.push(json!({"dimensions": self.dimension}));
        }
        if let Some(quantize) = self.quantize {
            provenance.transforms.push(json!({"quantize": <&str>::from(quantize)}));
        }
        if let Some(config) = manifest.vector_config()
            && !provenance.embedded_from.is_empty()
            && config.dtype.is_floating()
            && config.dtype.primitive_width() < Some(self.number.width())
        {
            // They are less precise than the new dtype says, which matters to whoever would reuse them.
            provenance.transforms.push(json!({"widened_from": Dtype::of(&config.dtype)?.name()}));
        }
        provenance.scales = match self.to {
            [Coding::Scaled(base), Coding::Scaled(query)] => json!({"base": base, "query": query}).as_object().cloned(),
            _ => None,
        };
        with_vector(manifest, self.stored_dimension(), self.number, self.to[0])
    }

    fn stored_dimension(&self) -> usize {
        if self.to[0] == Coding::Signs { self.dimension / 8 } else { self.dimension }
    }

    /// Decodes and shortens an object's vectors into `exact`.
    fn load(&mut self, role: TableRole, stored: Matrix<'_>) {
        let decoded = self.from[position_of(role)].decode(stored, &mut self.decoded);
        self.exact.clear();
        if !self.is_shortened {
            return widen(decoded.bytes(), decoded.dtype(), &mut self.exact);
        }
        for row in 0..decoded.rows() {
            let kept_bytes = &decoded.slice(row..row + 1).bytes()[..self.dimension * decoded.dtype().width()];
            widen(kept_bytes, decoded.dtype(), &mut self.exact);
            let vector = &mut self.exact[row * self.dimension..];
            let length = vector.iter().fold(0.0, |length: f64, value| length.hypot(*value));
            if length > 0.0 {
                vector.iter_mut().for_each(|value| *value /= length);
            }
        }
    }

    pub(super) fn recode(&mut self, role: TableRole, id: &str, stored: Matrix<'_>) -> Result<Matrix<'_>> {
        self.load(role, stored);
        self.stored.clear();
        let coding = self.to[position_of(role)];
        if coding != Coding::Plain && self.exact.iter().any(|value| !value.is_finite()) {
            return Err(Error::invalid("it holds NaN or an infinity"));
        }
        match coding {
            // Not through float64, which cannot hold every integer.
            Coding::Plain if !self.is_shortened && self.from[0] == Coding::Plain => {
                numbers::convert(stored, self.number, &mut self.stored)?;
            }
            Coding::Plain => {
                numbers::convert(Matrix::new(&self.exact, self.dimension)?, self.number, &mut self.stored)?
            }
            Coding::Scaled(scale) => {
                self.stored.extend(self.exact.iter().map(|value| (value / f64::from(scale)).round_ties_even() as i8));
            }
            Coding::Signs => {
                let pack = |values: &[f64]| values.iter().fold(0u8, |byte, &value| byte << 1 | u8::from(value > 0.0));
                self.stored.extend(self.exact.chunks(8).map(pack));
            }
        }
        let recoded = Matrix::from_parts(&self.stored, self.number, self.stored_dimension());
        let decoded = coding.decode(recoded, &mut self.decoded);
        let after = decoded.to_float64();
        let was_signs = self.from[0] == Coding::Signs;
        for (row, (exact, after)) in self.exact.chunks(self.dimension).zip(after.chunks(self.dimension)).enumerate() {
            let mut squared_length = 0.0;
            let mut squared_error = 0.0;
            for (exact, after) in exact.iter().zip(after) {
                let error = (exact - after).abs();
                self.largest_error = self.largest_error.max(error);
                squared_length += exact * exact;
                squared_error += error * error;
            }
            self.vectors += 1;
            self.distorted += usize::from(coding != Coding::Signs && squared_error * 4.0 > squared_length);
            if after.iter().all(|&value| value == 0.0) && (was_signs || !stored.slice(row..row + 1).is_all_zero()) {
                self.zeroed.add(id);
            }
        }
        Ok(recoded)
    }

    /// A doubt if any vector has become zeros, or more than one in a hundred has lost its direction.
    pub(super) fn doubt_lost_vectors(&self) -> Option<Notice> {
        let evidence = match self.zeroed.describe("vector") {
            Some(vectors) => format!("{vectors} of {} would become zeros", self.vectors),
            None if self.distorted * 100 > self.vectors => {
                format!(
                    "rounding would change {} of {} by over half their length",
                    counted(self.distorted, "vector"),
                    self.vectors
                )
            }
            None => return None,
        };
        let cure = match self.quantize {
            Some(_) => {
                "the largest value sets the scale, so normalise the vectors first, or drop the objects with outliers"
            }
            None => "keep a wider dtype or more dimensions, or scale the vectors up first",
        };
        Some(Notice::new(Doubt::PrecisionLost, format!("{evidence}; {cure}")))
    }

    /// The most by which rounding has changed a value. A sign is no rounded value, so sign bits have none.
    pub(super) fn largest_error(&self) -> Option<f64> {
        (self.to[0] != Coding::Signs).then_some(self.largest_error)
    }
}

/// The type of the new package's values.
fn stored_number(options: &ConvertOptions, source: Dtype) -> Result<Dtype> {
    match (options.quantize, &options.dtype) {
        (Some(_), Some(_)) => {
            let both = format!("{} or {}", spelling::option("quantize"), spelling::option("dtype"));
            Err(Error::invalid(format!("give {both}, not both")))
        }
        (Some(Quantization::Int8), None) => Ok(Dtype::I8),
        (Some(Quantization::Binary), None) => Ok(Dtype::U8),
        (None, Some(dtype)) if source.is_float() && dtype.is_integer() => {
            let stored = format!("{} values cannot be stored as {}", source.name(), Dtype::of(dtype)?.name());
            Err(Error::invalid(format!("{stored}; quantise them with {}", spelling::option_with("quantize", "int8"))))
        }
        (None, Some(dtype)) => Dtype::of(dtype),
        (None, None) if source.is_float() => Ok(source),
        (None, None) => Ok(Dtype::F32),
    }
}
