//! The update step of k-means.

/// The sums of the vectors that each centroid has been given.
pub(crate) struct Means {
    dimension: usize,
    sums: Vec<f32>,
    counts: Vec<u32>,
}

impl Means {
    pub(crate) fn new(centroids: usize, dimension: usize) -> Self {
        Self { dimension, sums: vec![0.0; centroids * dimension], counts: vec![0; centroids] }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, centroid: usize, vector: &[f32]) {
        self.counts[centroid] += 1;
        self.sums[centroid * self.dimension..].iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
    }

    /// Moves each centroid to the mean of its vectors. One that has none stays where it is.
    pub(crate) fn move_centroids(self, centroids: &mut [f32]) {
        let with_sums = centroids.chunks_exact_mut(self.dimension).zip(self.sums.chunks_exact(self.dimension));
        for ((centroid, sums), count) in with_sums.zip(self.counts).filter(|(_, count)| *count > 0) {
            centroid.iter_mut().zip(sums).for_each(|(value, sum)| *value = sum / count as f32);
        }
    }
}
