//! From an object's vectors to what the index keeps of it.

use crate::Codec;
use crate::cpu;
use crate::encoding::CoarseQuantizer;
use crate::encoding::coarse::{Centring, finest_step, in_steps, push_direction, storable_length};
use crate::error::Result;
use crate::numbers::{Matrix, widen};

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
        let dimension = self.coarse.dimension();
        let sizes = Vec::from_iter(objects.iter().map(|object| object.stored.rows() * dimension));
        let (mut rests, mut lengths) = (Vec::with_capacity(sizes.iter().sum()), Vec::new());
        let (mut decoded, mut values) = (Vec::new(), Vec::new());
        cpu::vectorized(
            #[inline(always)]
            || {
                for object in objects {
                    let vectors =
                        self.codec.decode(object.stored, &mut decoded).map_err(|error| error.in_object(object.id))?;
                    values.clear();
                    widen(vectors.bytes(), vectors.dtype(), &mut values);
                    for vector in values.chunks_exact(dimension) {
                        let length = storable_length(vector).map_err(|error| error.in_object(object.id))?;
                        push_direction(vector, length, &mut rests);
                        lengths.push(length);
                    }
                }
                let centroids = self.subtract_centroids(objects, &sizes, &mut rests);
                let mut sketches = Vec::new();
                let mut rows = 0..0;
                for object in objects {
                    rows = rows.end..rows.end + object.stored.rows();
                    let mut sums = vec![0.0; dimension];
                    for rest in rests[rows.start * dimension..rows.end * dimension].chunks_exact(dimension) {
                        sums.iter_mut().zip(rest).for_each(|(sum, value)| *sum += value);
                    }
                    let step = finest_step(&sums);
                    sketches.push(Sketch {
                        centroids: centroids[rows.clone()].to_vec(),
                        lengths: lengths[rows.clone()].to_vec(),
                        context: in_steps(&sums, step),
                        context_step: step / rows.len().max(1) as f32,
                    });
                }
                Ok(sketches)
            },
        )
    }

    /// Subtracts the mean and a centroid from each direction, and returns the centroids' numbers.
    #[inline(always)]
    fn subtract_centroids(&self, objects: &[StoredObject<'_>], sizes: &[usize], directions: &mut [f32]) -> Vec<u16> {
        if let Some(centring) = &self.centring {
            let token_ids = objects
                .iter()
                .flat_map(|object| (0..object.stored.rows()).map(|row| object.token_ids?.get(row).copied()));
            return centring.subtract(directions, sizes, &Vec::from_iter(token_ids));
        }
        // Decoding has checked the numbers.
        let codes = objects.iter().flat_map(|object| object.stored.bytes().chunks_exact(object.stored.dimension()));
        let numbers = Vec::from_iter(codes.map(|code| u16::from_le_bytes([code[0], code[1]])));
        self.coarse.subtract(directions, &numbers);
        numbers
    }
}
