//! Fewer vectors for an object: similar ones are merged into their mean.
//!
//! It is Ward's clustering on cosine distances, with the first vector left alone, as that is a model's marker. For
//! vectors of length 1, the result and its order are those of Sentence Transformers' `HierarchicalTokenPooling`.

use kodama::{Method, Step};

use crate::error::{Error, Result};
use crate::format::Tokens;
use crate::numbers::{dot, is_unit, length};
use crate::{cpu, spelling};

/// The distances between this many vectors take 1 GB.
const MOST_VECTORS: usize = 1 << 14;

/// How an object's vectors are merged.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pooling {
    factor: f64,
    scales_means: bool,
}

/// What is left of an object.
#[derive(Debug, Clone, PartialEq)]
pub struct Pooled {
    /// The values, vector after vector.
    pub values: Vec<f64>,
    /// For each vector, the token of the nearest one that went into it.
    pub tokens: Tokens,
}

impl Pooling {
    /// Leaves about one vector in `factor`. `None` for a factor of 1, which merges nothing.
    pub fn new(factor: f64) -> Result<Option<Self>> {
        if !(1.0..f64::INFINITY).contains(&factor) {
            return Err(Error::invalid(format!("{} must be a number from 1 up", spelling::option("pool-factor"))));
        }
        Ok((factor > 1.0).then_some(Self { factor, scales_means: true }))
    }

    /// Leaves each mean as short as it is, as PyLate does. By default it gets the mean length of its vectors.
    pub fn with_plain_means(self) -> Self {
        Self { scales_means: false, ..self }
    }

    /// Merges the vectors of one object, which have `dimension` values each.
    pub fn pool(self, values: &[f64], dimension: usize, tokens: &Tokens) -> Result<Pooled> {
        let vectors = Vec::from_iter(values.chunks_exact(dimension));
        if vectors.len() > MOST_VECTORS {
            let count = vectors.len();
            return Err(Error::invalid(format!("it has {count} vectors, but at most {MOST_VECTORS} can be pooled")));
        }
        tokens.check_lengths(vectors.len())?;
        let lengths = Vec::from_iter(vectors.iter().map(|vector| length(vector)));
        if lengths.iter().any(|length| !length.is_finite()) {
            return Err(Error::invalid("it holds NaN, an infinity, or values that are too large to pool"));
        }
        let are_unit = lengths.iter().copied().all(is_unit);
        // Lengths that are 1 but for rounding count as exactly 1.
        let lengths = if are_unit { vec![1.0; vectors.len()] } else { lengths };

        let mut pooled = Vec::new();
        let mut nearest_rows = Vec::new();
        for rows in self.clusters(&vectors, &lengths) {
            let mut mean = vec![0.0; dimension];
            for &row in &rows {
                mean.iter_mut().zip(vectors[row]).for_each(|(sum, value)| *sum += value / rows.len() as f64);
            }
            let own_length = length(&mean);
            if self.scales_means && own_length > 0.0 {
                let mean_length = rows.iter().map(|&row| lengths[row]).sum::<f64>() / rows.len() as f64;
                mean.iter_mut().for_each(|value| *value *= mean_length / own_length);
            }
            let nearness = |row: usize| 2.0 * dot(&mean, vectors[row]) - dot(vectors[row], vectors[row]);
            nearest_rows
                .extend(rows.into_iter().reduce(|best, row| if nearness(row) > nearness(best) { row } else { best }));
            pooled.extend(mean);
        }
        Ok(Pooled { values: pooled, tokens: tokens.take(&nearest_rows) })
    }

    /// The rows of each cluster.
    fn clusters(self, vectors: &[&[f64]], lengths: &[f64]) -> Vec<Vec<usize>> {
        let free = vectors.len().saturating_sub(1);
        // Python's `//`, which differs from rounding the quotient down for a factor such as 1.1.
        let wanted = (((free as f64 - free as f64 % self.factor) / self.factor).round() as usize).max(1);
        if wanted >= free {
            return (0..vectors.len()).map(|row| vec![row]).collect();
        }
        let mut distances = cosine_distances(&vectors[1..], &lengths[1..]);
        let tree = kodama::linkage(&mut distances, free, Method::Ward);
        let mut clusters = vec![vec![0]];
        for mut rows in cut(tree.steps(), wanted) {
            rows.iter_mut().for_each(|row| *row += 1);
            rows.sort_unstable();
            clusters.push(rows);
        }
        clusters
    }
}

/// The distance between each vector and each later one.
fn cosine_distances(vectors: &[&[f64]], lengths: &[f64]) -> Vec<f64> {
    let direction = |(vector, &length): (&&[f64], &f64)| -> Vec<f32> {
        vector.iter().map(|value| if length > 0.0 { (value / length) as f32 } else { 0.0 }).collect()
    };
    let directions = Vec::from_iter(vectors.iter().zip(lengths).map(direction));
    let mut distances = Vec::with_capacity(vectors.len() * (vectors.len() - 1) / 2);
    cpu::vectorized(
        #[inline(always)]
        || {
            for (row, first) in directions.iter().enumerate() {
                for second in &directions[row + 1..] {
                    distances.push(f64::from((1.0 - dot(first, second)).clamp(0.0, 2.0)));
                }
            }
        },
    );
    distances
}

/// Cuts a tree into at most `wanted` clusters, in the order of SciPy's `fcluster`. Merges that tie are made together.
fn cut(steps: &[Step<f64>], wanted: usize) -> Vec<Vec<usize>> {
    let leaves = steps.len() + 1;
    let height = steps[leaves - wanted - 1].dissimilarity;
    let merge_of = |node: usize| Some(&steps[node.checked_sub(leaves)?]);
    let mut clusters = Vec::new();
    let mut unvisited = vec![2 * leaves - 2];
    while let Some(node) = unvisited.pop() {
        if let Some(merge) = merge_of(node).filter(|merge| merge.dissimilarity > height) {
            // The child with the lower number comes first, but a leaf comes after a subtree.
            let mut children = [merge.cluster1, merge.cluster2];
            children.sort_unstable_by_key(|&child| (child < leaves, child));
            unvisited.extend(children.into_iter().rev());
            continue;
        }
        let (mut rows, mut below) = (Vec::new(), vec![node]);
        while let Some(node) = below.pop() {
            match merge_of(node) {
                Some(merge) => below.extend([merge.cluster1, merge.cluster2]),
                None => rows.push(node),
            }
        }
        clusters.push(rows);
    }
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(factor: f64, values: &[f64]) -> Pooled {
        let mut tokens = Tokens::default();
        tokens.token_ids = Some((0..values.len() as i64 / 2).collect());
        Pooling::new(factor).unwrap().unwrap().pool(values, 2, &tokens).unwrap()
    }

    #[test]
    fn a_mean_has_its_vectors_length_and_the_nearest_token() {
        // The first vector stays alone, though it is like the next three.
        let pooled = pool(2.0, &[5.0, 0.0, 4.0, 3.0, 8.0, 0.0, 4.0, -3.0, -2.0, 0.0]);
        assert_eq!(pooled.tokens.token_ids.unwrap(), [0, 2, 4]);
        for (found, expected) in pooled.values.iter().zip([5.0, 0.0, 6.0, 0.0, -2.0, 0.0]) {
            assert!((found - expected).abs() < 1e-12, "{:?}", pooled.values);
        }
    }

    #[test]
    fn short_objects_stay_and_equal_vectors_merge() {
        for values in [&[][..], &[1.0, 0.0], &[1.0, 0.0, 0.0, 1.0]] {
            assert_eq!(pool(100.0, values).values, values);
        }
        assert_eq!(pool(2.0, &[0.0, 1.0].repeat(9)).values, [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(pool(2.0, &[0.0; 6]).values, [0.0; 4]);
    }

    #[test]
    fn what_cannot_be_pooled_is_refused() {
        assert_eq!(Pooling::new(1.0).unwrap(), None);
        assert!([0.5, f64::NAN, f64::INFINITY].into_iter().all(|factor| Pooling::new(factor).is_err()));
        let pooling = Pooling::new(2.0).unwrap().unwrap();
        for (values, cause) in [(vec![1.0; MOST_VECTORS + 1], "at most 16384"), (vec![1.0, f64::NAN, 1.0], "NaN")] {
            assert!(pooling.pool(&values, 1, &Tokens::default()).unwrap_err().message().contains(cause));
        }
    }
}
