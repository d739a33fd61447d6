//! Takes objects out of an index of vectors. The others keep their numbers, so nothing else must be built again.

use super::{Head, Segment};

/// No vocabulary has this token.
const NO_TOKEN: i64 = -1;

impl Segment {
    /// The segment with nothing left of the objects that are not kept. They are numbered within it.
    pub fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        fn or_zero<T: Copy + Default>(values: &[T], objects: usize, is_kept: impl Fn(usize) -> bool) -> Vec<T> {
            let width = values.len() / objects.max(1);
            values
                .iter()
                .enumerate()
                .map(|(at, &value)| if is_kept(at / width) { value } else { T::default() })
                .collect()
        }
        let (mut starts, mut objects) = (vec![0], Vec::new());
        for centroid in 0..self.starts.len() - 1 {
            objects.extend(self.list(centroid).iter().copied().filter(|&object| is_kept(object.into())));
            starts.push(objects.len() as u32);
        }
        Self {
            scales: or_zero(&self.scales, self.object_count(), &is_kept).into(),
            context_steps: or_zero(&self.context_steps, self.object_count(), &is_kept).into(),
            contexts: or_zero(&self.contexts, self.object_count(), &is_kept).into(),
            starts: starts.into(),
            objects: objects.into(),
        }
    }
}

impl Head {
    /// The head without the centroids that no object uses. A rare token's centroid is nearly that token's vector.
    pub fn keeping(&self, is_used: &[bool]) -> Self {
        let mut coarse = self.coarse.clone();
        let dimension = coarse.dimension();
        coarse.centroids =
            coarse.centroids.iter().enumerate().map(|(at, &value)| value * i8::from(is_used[at / dimension])).collect();
        coarse.token_ids =
            coarse.token_ids.iter().zip(is_used).map(|(&id, &is_used)| if is_used { id } else { NO_TOKEN }).collect();
        Self::new(coarse, self.lengths.clone(), self.shard_rows.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_of_an_object_that_is_not_kept() {
        let segment = |scales: [f32; 2], contexts: [i8; 4], starts: [u32; 3], objects: &[u16]| Segment {
            scales: scales.to_vec().into(),
            context_steps: scales.to_vec().into(),
            contexts: contexts.to_vec().into(),
            starts: starts.to_vec().into(),
            objects: objects.to_vec().into(),
        };
        let both = segment([1.0, 2.0], [1, 2, 3, 4], [0, 1, 3], &[0, 0, 1]);
        assert_eq!(both.keeping(|object| object == 1), segment([0.0, 2.0], [0, 0, 3, 4], [0, 0, 1], &[1]));
    }
}
