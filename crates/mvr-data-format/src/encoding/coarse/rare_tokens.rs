//! Centroids for the tokens that a sample has too few vectors of.
//!
//! Clustering spends its centroids on frequent tokens, but queries seek rare ones. With a centroid for each of those, a
//! hard query on DBpedia needs the exact scores of a third as many objects.

use hashbrown::HashMap;

use super::quantizer::MOST_CENTROIDS;
use super::sample::Sample;
use super::token_sums::TokenSums;
use crate::clustering::Centroids;

pub(super) struct RareTokens<'a> {
    sums: &'a TokenSums,
    /// Each one's ID and its number of vectors in the sample. The most frequent in the table is first.
    tokens: Vec<(i64, usize)>,
}

impl<'a> RareTokens<'a> {
    /// The table's tokens that the sample has fewer than `enough` vectors of.
    pub(super) fn of(sample: &'a Sample, enough: usize) -> Self {
        let mut sampled = HashMap::<i64, usize>::new();
        sample.token_ids.iter().flatten().for_each(|&token_id| *sampled.entry(token_id).or_default() += 1);
        let with_count = |token_id| (token_id, sampled.get(&token_id).copied().unwrap_or(0));
        let tokens = sample.token_sums.token_ids().into_iter().map(with_count).filter(|&(_, count)| count < enough);
        Self { sums: &sample.token_sums, tokens: tokens.collect() }
    }

    /// How many centroids' numbers to keep free for the tokens that clustering does not start a centroid from.
    pub(super) fn numbers_needed(&self) -> usize {
        self.tokens.iter().filter(|&&(_, sampled)| sampled < 2).count().min(MOST_CENTROIDS / 4)
    }

    /// Makes each token's mean in the whole table its centroid. One that has none gets one, up to `most` centroids.
    pub(super) fn place(&self, mean: &[f32], most: usize, centroids: &mut Centroids) {
        let numbers = HashMap::<i64, usize>::from_iter(centroids.token_ids.iter().copied().zip(0..));
        let (mut new_token_ids, mut new_values) = (Vec::new(), Vec::new());
        for &(token_id, _) in &self.tokens {
            let centroid = self.sums.centroid(token_id, mean);
            if let Some(number) = numbers.get(&token_id) {
                centroids.values[number * mean.len()..].iter_mut().zip(centroid).for_each(|(old, new)| *old = new);
            } else if centroids.count() + new_token_ids.len() < most {
                new_token_ids.push(token_id);
                new_values.extend(centroid);
            }
        }
        // The centroids of tokens come before the others.
        centroids.token_ids.splice(..0, new_token_ids);
        centroids.values.splice(..0, new_values);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clustering::scrambled;
    use crate::encoding::coarse::Room;
    use crate::encoding::coarse::directions::remove_context;
    use crate::encoding::{CoarseQuantizer, ObjectValues, TrainingSet, VisitObject};
    use crate::error::Result;
    use crate::numbers::length;

    const DIMENSION: usize = 6;

    /// Each object's values, of length 1, and its token IDs.
    struct Table(Vec<(Vec<f64>, Vec<i64>)>);

    impl Table {
        /// Each object has nine vectors of frequent tokens, and then one of `rare_token(object)`.
        fn new(objects: usize, rare_token: fn(usize) -> i64) -> Self {
            let vector = |row: usize| {
                let values = Vec::from_iter((0..DIMENSION).map(|at| (scrambled((row * 10 + at) as u64) % 99) as f64));
                Vec::from_iter(values.iter().map(|value| value / length(&values)))
            };
            let object = |number: usize| {
                ((number * 10..).take(10).flat_map(vector).collect(), (-9..0).chain([rare_token(number)]).collect())
            };
            Self((0..objects).map(object).collect())
        }

        fn quantizer(&mut self, room: Room) -> CoarseQuantizer {
            CoarseQuantizer::of_sample(Sample::draw_at_most(self, 1000).unwrap(), self, room).unwrap()
        }
    }

    impl TrainingSet for Table {
        fn dimension(&self) -> usize {
            DIMENSION
        }

        fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()> {
            self.0.iter().try_for_each(|(values, token_ids)| visit(ObjectValues { values, token_ids: Some(token_ids) }))
        }
    }

    #[test]
    fn a_rare_token_gets_the_mean_of_all_its_vectors_whether_they_were_sampled_or_not() {
        let mut table = Table::new(900, |object| object as i64 / 3);
        let quantizer = table.quantizer(Room::Ample);
        for (token_id, objects) in (0..).zip(table.0.chunks(3)) {
            let mut expected = [0.0; DIMENSION];
            for (values, _) in objects {
                let mut directions = Vec::from_iter(values.iter().map(|&value| value as f32));
                remove_context(&mut directions, &quantizer.mean);
                expected.iter_mut().zip(&directions[9 * DIMENSION..]).for_each(|(mean, value)| *mean += value / 3.0);
            }
            let number = quantizer.token_ids.iter().position(|&known| known == token_id).unwrap();
            for (expected, &steps) in expected.iter().zip(&quantizer.centroids[number * DIMENSION..]) {
                assert!((expected / quantizer.step - f32::from(steps)).abs() < 0.51, "token {token_id}");
            }
        }
    }

    #[test]
    fn the_numbers_of_centroids_never_run_out_and_go_to_the_more_frequent_tokens() {
        let mut table = Table::new(MOST_CENTROIDS + 500, |object| object.min(MOST_CENTROIDS + 498) as i64);
        let quantizer = table.quantizer(Room::Ample);
        assert_eq!(quantizer.count(), MOST_CENTROIDS);
        assert!(quantizer.token_ids.contains(&(MOST_CENTROIDS as i64 + 498)));
    }

    #[test]
    fn a_codebook_gets_only_as_many_as_its_table_affords() {
        let codebook_of = |objects| Table::new(objects, |object| object as i64).quantizer(Room::Scarce);
        assert!(codebook_of(90).token_ids.iter().all(|&token_id| token_id < 0));
        assert_eq!(codebook_of(3200).count(), 3200 * 10 / 32 - 512);
    }
}
