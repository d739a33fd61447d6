//! Vectors in another form: decoded, shortened, and then rounded or quantised.

use arrow_buffer::MutableBuffer;
use mvr_data::format::encoding::{TrainingSet, VisitObject};
use mvr_data::format::{Codec, TableEncoding};
use mvr_data::numbers::{self, Dtype, Shape, widen};
use mvr_data::text::counted;
use mvr_data::{
    DataReader, Doubt, Error, Manifest, Matrix, Notice, PackageKind, Provenance, Result, TableRole, Tokens, spelling,
};
use mvr_data_files::Tally;
use serde_json::json;

use super::convert_options::ConvertOptions;
use super::kept::KeptObjects;
use super::sample::Sample;

/// Reads one table's objects as exact values: decoded, and shortened if that was asked for.
struct Source {
    codec: Codec,
    /// The shape of the decoded vectors.
    shape: Shape,
    shortened_to: Option<usize>,
    decoded: Vec<f32>,
    /// The values of the last object.
    exact: Vec<f64>,
}

impl Source {
    fn dimension(&self) -> usize {
        self.shortened_to.unwrap_or(self.shape.dimension)
    }

    /// Decodes and shortens an object's vectors into `exact`.
    fn load(&mut self, stored: Matrix<'_>) -> Result<()> {
        let decoded = self.codec.decode(stored, &mut self.decoded)?;
        self.exact.clear();
        let Some(dimension) = self.shortened_to else {
            widen(decoded.bytes(), decoded.dtype(), &mut self.exact);
            return Ok(());
        };
        for row in 0..decoded.rows() {
            let kept_bytes = &decoded.slice(row..row + 1).bytes()[..dimension * decoded.dtype().width()];
            widen(kept_bytes, decoded.dtype(), &mut self.exact);
        }
        // A length is one long chain of steps, so those of several vectors go side by side.
        const TOGETHER: usize = 8;
        for vectors in self.exact.chunks_mut(TOGETHER * dimension) {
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
        Ok(())
    }
}

/// The decoded vectors of the objects that a conversion keeps.
struct KeptVectors<'a> {
    objects: KeptObjects<'a>,
    source: &'a mut Source,
    with_tokens: bool,
}

impl TrainingSet for KeptVectors<'_> {
    fn dimension(&self) -> usize {
        self.source.dimension()
    }

    fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()> {
        self.objects.visit_embedded("measuring", self.with_tokens, |_, stored, tokens| {
            self.source.load(stored)?;
            visit(&self.source.exact, &tokens)
        })
    }
}

/// How one table's vectors change.
struct Change {
    source: Source,
    encoding: TableEncoding,
    codec: Codec,
}

/// What rounding has done to the vectors so far.
#[derive(Default)]
struct Loss {
    /// The most by which it has changed a value.
    largest_error: f64,
    vectors: usize,
    /// The number of vectors that have moved by half their length or more.
    distorted: usize,
    /// The vectors that have become zeros.
    zeroed: Tally,
}

/// Changes one object's vectors after another.
pub(super) struct Recoder<'a> {
    options: &'a ConvertOptions,
    /// The changes to `base` and `query`.
    tables: [Change; 2],
    loss: Loss,
    /// The last object's new stored values, and the vectors that they stand for.
    stored: MutableBuffer,
    decoded: Vec<f32>,
    widened: Vec<f64>,
}

impl<'a> Recoder<'a> {
    /// `None` if the options leave the vectors as they are. A quantisation is trained on the objects of the sample.
    pub(super) fn plan(reader: &DataReader, options: &'a ConvertOptions, sample: &Sample) -> Result<Option<Self>> {
        if options.dtype.is_none() && options.quantize.is_none() && options.dimensions.is_none() {
            return Ok(None);
        }
        reader.require_kind(PackageKind::Embedded)?;
        if options.quantize.is_some() && options.dtype.is_some() {
            let both = format!("{} or {}", spelling::option("quantize"), spelling::option("dtype"));
            return Err(Error::invalid(format!("give {both}, not both")));
        }
        let plan = |role| Change::plan(reader, role, options, sample);
        let tables = [plan(TableRole::base())?, plan(TableRole::query())?];
        Ok(Some(Self {
            options,
            tables,
            loss: Loss::default(),
            stored: MutableBuffer::new(0),
            decoded: Vec::new(),
            widened: Vec::new(),
        }))
    }

    pub(super) fn codec(&self, role: TableRole) -> &Codec {
        &self.tables[role.index()].codec
    }

    /// The manifest of the new vectors. What was done to them is added to `provenance`.
    pub(super) fn describe(&self, manifest: &Manifest, provenance: &mut Provenance) -> Result<Manifest> {
        let transforms = &mut provenance.transforms;
        transforms.extend(self.options.dimensions.map(|dimension| json!({"dimensions": dimension})));
        transforms.extend(self.options.quantize.map(|quantization| json!({"quantize": quantization.name()})));
        let [base, _] = &self.tables;
        let (before, after) = (base.source.shape.dtype, base.encoding.stored().dtype);
        let is_widened = base.source.codec.is_plain() && before.is_float() && before.width() < after.width();
        if is_widened && !provenance.embedded_from.is_empty() {
            // They are less precise than the new dtype says, which matters to whoever would reuse them.
            transforms.push(json!({"widened_from": before.name()}));
        }
        manifest.with_encodings(&self.tables.each_ref().map(|table| table.encoding.clone()))
    }

    /// An object's new stored values.
    pub(super) fn recode(
        &mut self,
        role: TableRole,
        id: &str,
        stored: Matrix<'_>,
        tokens: &Tokens,
    ) -> Result<Matrix<'_>> {
        let Change { source, encoding, codec } = &mut self.tables[role.index()];
        source.load(stored)?;
        let dimension = source.dimension();
        let recoded = if codec.is_plain() {
            // Unchanged values do not go through float64, which cannot hold every integer.
            let is_unchanged = source.shortened_to.is_none() && source.codec.is_plain();
            let values = if is_unchanged { stored } else { Matrix::new(&source.exact, dimension)? };
            self.stored.clear();
            numbers::convert(values, encoding.stored().dtype, &mut self.stored)?;
            Matrix::from_parts(&self.stored, encoding.stored().dtype, dimension)
        } else {
            codec.encode(&source.exact, tokens, &mut self.stored)?
        };
        if encoding.stores_values() {
            let (decoded, after) = (codec.decode(recoded, &mut self.decoded)?, &mut self.widened);
            after.clear();
            widen(decoded.bytes(), decoded.dtype(), after);
            let stored_values = source.codec.quantized().is_none_or(TableEncoding::stores_values);
            for (row, (exact, after)) in source.exact.chunks(dimension).zip(after.chunks(dimension)).enumerate() {
                self.loss.add(exact, after);
                let was_zeros = || stored_values && stored.slice(row..row + 1).is_all_zero();
                if after.iter().all(|&value| value == 0.0) && !was_zeros() {
                    self.loss.zeroed.add(id);
                }
            }
        }
        Ok(recoded)
    }

    /// A doubt if any vector has become zeros, or more than one in a hundred has lost its direction.
    pub(super) fn doubt_lost_vectors(&self) -> Option<Notice> {
        let Loss { vectors, distorted, zeroed, .. } = &self.loss;
        let evidence = match zeroed.describe("vector") {
            Some(zeroed) => format!("{zeroed} of {vectors} would become zeros"),
            None if distorted * 100 > *vectors => {
                format!(
                    "rounding would change {} of {vectors} by over half their length",
                    counted(*distorted, "vector")
                )
            }
            None => return None,
        };
        let cure = match self.options.quantize {
            Some(_) => {
                "the largest value sets the scale, so normalise the vectors first, or drop the objects with outliers"
            }
            None => "keep a wider dtype or more dimensions, or scale the vectors up first",
        };
        Some(Notice::new(Doubt::PrecisionLost, format!("{evidence}; {cure}")))
    }

    /// The most by which rounding has changed a value. `None` for codes that are not rounded values, such as signs.
    pub(super) fn largest_error(&self) -> Option<f64> {
        self.tables.iter().all(|table| table.encoding.stores_values()).then_some(self.loss.largest_error)
    }
}

impl Loss {
    /// Counts one vector, given as it should be and as it is stored.
    fn add(&mut self, exact: &[f64], after: &[f64]) {
        // In separate lanes, so that it vectorises.
        const LANES: usize = 4;
        let [mut largest, mut squared_lengths, mut squared_errors] = [[0.0; LANES]; 3];
        let mut add = |exact: &[f64], after: &[f64]| {
            for (lane, (exact, after)) in exact.iter().zip(after).enumerate() {
                let error = (exact - after).abs();
                largest[lane] = if error > largest[lane] { error } else { largest[lane] };
                squared_lengths[lane] += exact * exact;
                squared_errors[lane] += error * error;
            }
        };
        let [(exact, exact_rest), (after, after_rest)] = [exact, after].map(<[f64]>::as_chunks::<LANES>);
        exact.iter().zip(after).for_each(|(exact, after)| add(exact, after));
        add(exact_rest, after_rest);
        self.largest_error = largest.into_iter().fold(self.largest_error, f64::max);
        let [squared_length, squared_error] = [squared_lengths, squared_errors].map(|lanes| lanes.iter().sum::<f64>());
        self.vectors += 1;
        self.distorted += usize::from(squared_error * 4.0 > squared_length);
    }
}

impl Change {
    fn plan(reader: &DataReader, role: TableRole, options: &ConvertOptions, sample: &Sample) -> Result<Self> {
        let codec = reader.codec(role)?.clone();
        let shape = reader.contents().encoding(role)?.ok_or_else(|| Error::invalid("holds no vectors"))?.decoded();
        if let Some(dimension) = options.dimensions.filter(|dimension| !(1..=shape.dimension).contains(dimension)) {
            let (option, full) = (spelling::option("dimensions"), shape.dimension);
            return Err(Error::invalid(format!("{option} must be from 1 to the package's {full}, not {dimension}")));
        }
        let mut source =
            Source { codec, shape, shortened_to: options.dimensions, decoded: Vec::new(), exact: Vec::new() };
        let codec = match options.quantize.filter(|chosen| role == TableRole::base() || chosen.traits().encodes_queries)
        {
            Some(quantization) => {
                let with_tokens = quantization.traits().trains_on_tokens;
                let mut objects =
                    KeptVectors { objects: KeptObjects { reader, role, sample }, source: &mut source, with_tokens };
                Codec::train(quantization, &mut objects).map_err(|error| error.within(role))?
            }
            None => Codec::default(),
        };
        let encoding = match codec.quantized() {
            Some(encoding) => encoding.clone(),
            None => {
                TableEncoding::plain(Shape { dtype: plain_dtype(options, shape.dtype)?, dimension: source.dimension() })
            }
        };
        Ok(Self { source, encoding, codec })
    }
}

/// The dtype of a new table that is not quantised, given the dtype of the decoded source.
fn plain_dtype(options: &ConvertOptions, source: Dtype) -> Result<Dtype> {
    match &options.dtype {
        Some(dtype) if source.is_float() && dtype.is_integer() => {
            let stored = format!("{} values cannot be stored as {}", source.name(), Dtype::of(dtype)?.name());
            Err(Error::invalid(format!("{stored}; quantise them with {}", spelling::option_with("quantize", "int8"))))
        }
        Some(dtype) => Dtype::of(dtype),
        // Shortened vectors are scaled to length 1, which integers cannot hold.
        None if source.is_float() || options.dimensions.is_none() => Ok(source),
        None => Ok(Dtype::F32),
    }
}
