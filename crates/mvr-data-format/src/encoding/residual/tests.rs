//! The residual encoding on seeded vectors, which lie around their tokens and are coloured by their objects.

use arrow_buffer::MutableBuffer;

use super::codebook::Codebook;
use super::form::Form;
use super::lengths::Lengths;
use crate::clustering::scrambled;
use crate::encoding::coarse::Sample;
use crate::encoding::{CoarseQuantizer, Codec, ObjectValues, Parameters, Quantization, TrainingSet, VisitObject};
use crate::error::{Result, RuleCode};
use crate::numbers::{Dtype, Matrix, dot, length};

const VECTORS_PER_OBJECT: usize = 25;
const TOKENS: u64 = 40;

#[derive(Clone)]
struct Table {
    dimension: usize,
    values: Vec<f64>,
    token_ids: Option<Vec<i64>>,
}

/// A value from -1 to 1 for each place in each of several streams.
fn noise(stream: u64, place: usize) -> f64 {
    (scrambled(stream << 40 | place as u64) >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

impl Table {
    /// Vectors of length 1.
    fn new(vectors: usize, dimension: usize) -> Self {
        let token_ids = Vec::from_iter((0..vectors as u64).map(|row| (scrambled(row) % TOKENS) as i64));
        let mut values = Vec::new();
        for (row, &token) in token_ids.iter().enumerate() {
            let object = row / VECTORS_PER_OBJECT;
            let vector = Vec::from_iter((0..dimension).map(|at| {
                let place = |number: usize| number * dimension + at;
                noise(1, place(token as usize)) + 0.5 * noise(2, place(object)) + 0.5 * noise(3, place(row))
            }));
            values.extend(vector.iter().map(|value| value / length(&vector)));
        }
        Self { dimension, values, token_ids: Some(token_ids) }
    }

    fn with_lengths(mut self, length_of: impl Fn(usize) -> f64) -> Self {
        for (row, vector) in self.values.chunks_mut(self.dimension).enumerate() {
            vector.iter_mut().for_each(|value| *value *= length_of(row));
        }
        self
    }

    fn objects(&self) -> Vec<ObjectValues<'_>> {
        let mut token_ids = self.token_ids.iter().flat_map(|ids| ids.chunks(VECTORS_PER_OBJECT));
        let objects = self.values.chunks(VECTORS_PER_OBJECT * self.dimension);
        objects.map(|values| ObjectValues { values, token_ids: token_ids.next() }).collect()
    }

    fn train(&self, bits: u32) -> Result<Codec> {
        let chosen = Parameters::from_iter([("bits".into(), bits.into())]);
        Codec::train(Quantization::Residual, &chosen, &mut self.clone())
    }

    fn encode(&self, codec: &Codec) -> Result<Vec<u8>> {
        let mut codes = MutableBuffer::new(0);
        codec.encode(&self.objects(), &mut codes).map(|()| codes.to_vec())
    }

    /// For each vector, its squared error over its squared length.
    fn errors(&self, bits: u32) -> Vec<f64> {
        let codec = self.train(bits).unwrap();
        let decoded = decode(&codec, &self.encode(&codec).unwrap()).unwrap();
        assert_eq!(decoded.len(), self.values.len());
        let error = |(exact, decoded): (&[f64], &[f64])| {
            assert!((length(decoded) - length(exact)).abs() <= length(exact) / 500.0);
            let difference = Vec::from_iter(exact.iter().zip(decoded).map(|(exact, decoded)| exact - decoded));
            dot(&difference, &difference) / dot(exact, exact).max(f64::MIN_POSITIVE)
        };
        self.values.chunks(self.dimension).zip(decoded.chunks(self.dimension)).map(error).collect()
    }

    fn mean_error(&self, bits: u32) -> f64 {
        self.errors(bits).iter().sum::<f64>() / (self.values.len() / self.dimension) as f64
    }
}

impl TrainingSet for Table {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()> {
        self.objects().into_iter().try_for_each(visit)
    }
}

fn code_bytes(codec: &Codec) -> usize {
    codec.quantized().unwrap().stored().dimension
}

fn decode(codec: &Codec, codes: &[u8]) -> Result<Vec<f64>> {
    let (mut values, mut scratch) = (Vec::new(), Vec::new());
    for object in codes.chunks(VECTORS_PER_OBJECT * code_bytes(codec)) {
        let object = Matrix::from_parts(object, Dtype::U8, code_bytes(codec));
        values.extend(codec.decode(object, &mut scratch)?.to_float64());
    }
    Ok(values)
}

#[test]
fn the_error_is_near_what_theory_allows_with_tokens_or_without() {
    // A sixth of the energy is noise that nothing predicts, and each bit can remove three quarters of that.
    let table = Table::new(8000, 32);
    for table in [Table { token_ids: None, ..table.clone() }, table] {
        for bits in [1, 2, 4] {
            let (error, least) = (table.mean_error(bits), 0.25f64.powi(bits as i32) / 6.0);
            assert!(error < 3.5 * least, "{bits} bits: {error}");
        }
    }
}

#[test]
fn any_dimension_and_any_lengths_are_kept() {
    for dimension in [1, 2, 7, 17, 100] {
        let length_of = |row: usize| if row % 50 == 3 { 0.0 } else { 10f64.powf(25.0 * noise(4, row)) };
        let error = Table::new(1000, dimension).with_lengths(length_of).mean_error(2);
        assert!(error < 0.06, "dimension {dimension}: {error}");
    }
    let table = Table::new(10, 128);
    let widths = |table: &Table| [1, 2, 4].map(|bits| code_bytes(&table.train(bits).unwrap()));
    assert_eq!(widths(&table), [19, 35, 67]);
    assert_eq!(widths(&table.with_lengths(|row| if row == 9 { 1.02 } else { 1.0 })), [21, 37, 69]);
}

#[test]
fn a_table_that_is_too_small_to_train_on_is_learnt_by_heart() {
    let repeated = Table { values: Table::new(1, 16).values.repeat(300), ..Table::new(300, 16) };
    for table in [Table::new(0, 16), Table::new(1, 16), Table::new(2, 16), Table::new(100, 16), repeated] {
        let errors = table.errors(1);
        assert!(errors.iter().all(|&error| error < 0.02), "{errors:?}");
    }
}

#[test]
fn threads_batches_and_processors_make_no_difference() {
    // Enough centroids for them to be grouped.
    let table = Table::new(40_000, 8);
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| table.train(2).unwrap())
    };
    let codec = on_threads(1);
    assert!(codec == on_threads(3));
    let codes = table.encode(&codec).unwrap();
    let mut one_by_one = MutableBuffer::new(0);
    table.objects().into_iter().for_each(|object| codec.encode(&[object], &mut one_by_one).unwrap());
    assert!(codes == one_by_one.as_slice());
    // It is the same with AVX-512, AVX2 and NEON. A change to training changes it.
    let bits = decode(&codec, &codes).unwrap().into_iter().map(f64::to_bits);
    assert_eq!(bits.fold(0, |hash, bits| scrambled(hash ^ bits)), 1_027_527_772_985_515_163);
}

#[test]
fn the_sample_is_bounded_and_from_the_whole_table() {
    let mut table = Table::new(20_000, 4).with_lengths(|row| if row == 19_999 { 2.0 } else { 1.0 });
    table.token_ids = Some((0..20_000).collect());
    let sample = Sample::draw_at_most(&mut table, 2000).unwrap();
    assert_eq!((sample.table_vectors, sample.are_unit), (20_000, false));
    assert!((1500..=2000).contains(&sample.token_ids.len()));
    let rows = Vec::from_iter(sample.token_ids.iter().map(|row| row.unwrap() as usize));
    assert!((0.3..0.7).contains(&(rows.partition_point(|&row| row < 10_000) as f64 / rows.len() as f64)));
    for (row, direction) in rows.into_iter().zip(sample.directions.chunks(4)).filter(|(row, _)| *row < 19_999) {
        assert!((direction[0].to_f64() - table.values[row * 4]).abs() < 1e-3);
    }
}

#[test]
fn what_no_code_can_hold_is_refused() {
    let table = Table::new(3, 4);
    for (length, cause) in [(1e200, "outside"), (1e-200, "outside"), (1e31, "outside"), (f64::NAN, "NaN")] {
        assert!(table.clone().with_lengths(|_| length).train(2).unwrap_err().message().contains(cause));
    }
    assert!(table.train(3).unwrap_err().message().contains("1, 2 or 4 bits"));
    let longer = table.clone().with_lengths(|_| 2.0).encode(&table.train(2).unwrap());
    assert!(longer.unwrap_err().message().contains("not for a vector of length"));
}

#[test]
fn a_damaged_code_is_an_error_or_a_finite_vector() {
    let table = Table::new(500, 12).with_lengths(|_| 3.0);
    let codec = table.train(2).unwrap();
    let sound = table.encode(&codec).unwrap();
    let mut refused = 0;
    for trial in 0..3000 {
        let mut codes = sound[..VECTORS_PER_OBJECT * code_bytes(&codec)].to_vec();
        let place = scrambled(trial) as usize % codes.len();
        codes[place] = if trial % 2 == 0 { u8::MAX } else { scrambled(!trial) as u8 };
        match decode(&codec, &codes) {
            Ok(values) => assert!(values.iter().all(|value| value.is_finite())),
            Err(error) => {
                assert_eq!(error.code(), Some(RuleCode::ShardCorrupt));
                refused += 1;
            }
        }
    }
    assert!((300..1500).contains(&refused), "only a centroid can be absent, but {refused} were refused");
}

#[test]
fn a_damaged_codebook_is_an_error() {
    let table = Table::new(500, 12).with_lengths(|_| 3.0);
    let codec = table.train(2).unwrap();
    let (encoding, batch) = (codec.quantized().unwrap(), codec.codebook().unwrap());
    let sound = Codebook::of_batch(Some(batch), Form::new(12, encoding.parameters()).unwrap()).unwrap();
    let with_coarse = |coarse| Codebook { coarse, ..sound.clone() };
    let damaged = [
        with_coarse(CoarseQuantizer { mean: sound.coarse.mean.slice(0, 11), ..sound.coarse.clone() }),
        with_coarse(CoarseQuantizer { centroids: sound.coarse.centroids.slice(0, 0), ..sound.coarse.clone() }),
        with_coarse(CoarseQuantizer { centroids: sound.coarse.centroids.slice(0, 13), ..sound.coarse.clone() }),
        Codebook { codewords: sound.codewords.slice(0, 256), ..sound.clone() },
        Codebook { gains: sound.gains.slice(0, 255), ..sound.clone() },
        Codebook { scales: vec![f32::NAN; 256].into(), ..sound.clone() },
        with_coarse(CoarseQuantizer { step: f32::INFINITY, ..sound.coarse.clone() }),
        Codebook { lengths: Lengths { base: u32::MAX, stride: u32::MAX }, ..sound.clone() },
        with_coarse(CoarseQuantizer { step: f32::MAX, ..sound.coarse.clone() }),
        Codebook { gains: vec![1e30; 256].into(), ..sound.clone() },
    ];
    let codes = table.encode(&codec).unwrap();
    for batch in damaged.map(|codebook| codebook.into_batch().unwrap()).into_iter().chain([batch.slice(0, 0)]) {
        let decoded = Codec::new(encoding, Some(batch)).and_then(|codec| decode(&codec, &codes));
        assert_eq!(decoded.unwrap_err().code(), Some(RuleCode::ShardCorrupt));
    }
}
