//! From an object's vectors to what the index keeps of it.

use crate::Codec;
use crate::cpu;
use crate::encoding::CoarseQuantizer;
use crate::encoding::coarse::{Centring, finest_step, in_steps, push_direction, storable_length};
use crate::error::Result;
use crate::numbers::{Matrix, dot, widen};

/// One object of `base`.
#[derive(Debug, Clone, Copy)]
pub struct StoredObject<'a> {
    /// The object's ID, for messages.
    pub id: &'a str,
    /// The values as they are stored.
    pub stored: Matrix<'a>,
    /// Each vector's token ID, if the object has them.
    pub token_ids: Option<&'a [i64]>,
}

/// A rough description of one object.
#[derive(Debug, Clone, PartialEq)]
pub struct Sketch {
    /// Each vector's centroid.
    pub(super) centroids: Vec<u16>,
    /// Each vector's length.
    pub(super) lengths: Vec<f64>,
    pub(super) context: Vec<i8>,
    pub(super) context_step: f32,
}

/// Makes the sketches of one table's objects.
#[derive(Debug)]
pub struct Sketcher<'a> {
    coarse: &'a CoarseQuantizer,
    codec: &'a Codec,
    /// `None` if the codes name their centroids.
    centring: Option<Centring>,
}

impl<'a> Sketcher<'a> {
    /// `coarse` must be the codec's own centroids, if it has any.
    pub fn new(coarse: &'a CoarseQuantizer, codec: &'a Codec) -> Self {
        Self { coarse, codec, centring: codec.coarse_quantizer().is_none().then(|| Centring::new(coarse)) }
    }

    /// Each object's sketch, which does not depend on the others. It is quickest with thousands of vectors at once.
    pub fn sketch(&self, objects: &[StoredObject<'_>]) -> Result<Vec<Sketch>> {
        cpu::vectorized(
            #[inline(always)]
            || {
                let (mut rests, lengths) = self.directions(objects)?;
                let centroids = self.subtract_centroids(objects, &mut rests);
                let dimension = self.coarse.dimension();
                let (mut sketches, mut rows) = (Vec::new(), 0..0);
                for object in objects {
                    rows = rows.end..rows.end + object.stored.rows();
                    let context = mean_of(&rests[rows.start * dimension..rows.end * dimension], dimension);
                    let context_step = finest_step(&context);
                    sketches.push(Sketch {
                        centroids: centroids[rows.clone()].to_vec(),
                        lengths: lengths[rows.clone()].to_vec(),
                        context: in_steps(&context, context_step),
                        context_step,
                    });
                }
                Ok(sketches)
            },
        )
    }

    /// The position of the vector that an object's sketch describes worst.
    pub fn farthest_vector(&self, object: StoredObject<'_>) -> Result<usize> {
        let (mut rests, _) = self.directions(&[object])?;
        self.subtract_centroids(&[object], &mut rests);
        let context = mean_of(&rests, self.coarse.dimension());
        // The squared distance from the context, less a term that all have.
        let distances = rests.chunks_exact(context.len()).map(|rest| dot(rest, rest) - 2.0 * dot(rest, &context));
        Ok(distances.enumerate().max_by(|(_, left), (_, right)| left.total_cmp(right)).map_or(0, |(at, _)| at))
    }

    /// The direction and the length of each decoded vector.
    #[inline(always)]
    fn directions(&self, objects: &[StoredObject<'_>]) -> Result<(Vec<f32>, Vec<f64>)> {
        let dimension = self.coarse.dimension();
        let vectors: usize = objects.iter().map(|object| object.stored.rows()).sum();
        let (mut directions, mut lengths) = (Vec::with_capacity(vectors * dimension), Vec::with_capacity(vectors));
        let (mut decoded, mut values) = (Vec::new(), Vec::new());
        for object in objects {
            let vectors = self.codec.decode(object.stored, &mut decoded).map_err(|error| error.in_object(object.id))?;
            values.clear();
            widen(vectors.bytes(), vectors.dtype(), &mut values);
            for vector in values.chunks_exact(dimension) {
                let length = storable_length(vector).map_err(|error| error.in_object(object.id))?;
                push_direction(vector, length, &mut directions);
                lengths.push(length);
            }
        }
        Ok((directions, lengths))
    }

    /// Subtracts the mean and a centroid from each direction, and returns the centroids' numbers.
    #[inline(always)]
    fn subtract_centroids(&self, objects: &[StoredObject<'_>], directions: &mut [f32]) -> Vec<u16> {
        if let Some(centring) = &self.centring {
            let token_ids = objects
                .iter()
                .flat_map(|object| (0..object.stored.rows()).map(|row| object.token_ids?.get(row).copied()));
            let sizes = Vec::from_iter(objects.iter().map(|object| object.stored.rows() * self.coarse.dimension()));
            return centring.subtract(directions, &sizes, &Vec::from_iter(token_ids));
        }
        // Decoding has checked the numbers.
        let codes = objects.iter().flat_map(|object| object.stored.bytes().chunks_exact(object.stored.dimension()));
        let numbers = Vec::from_iter(codes.map(|code| u16::from_le_bytes([code[0], code[1]])));
        self.coarse.subtract(directions, &numbers);
        numbers
    }
}

#[inline(always)]
fn mean_of(vectors: &[f32], dimension: usize) -> Vec<f32> {
    let mut sums = vec![0.0; dimension];
    for vector in vectors.chunks_exact(dimension) {
        sums.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
    }
    let count = (vectors.len() / dimension).max(1) as f32;
    sums.into_iter().map(|sum| sum / count).collect()
}
