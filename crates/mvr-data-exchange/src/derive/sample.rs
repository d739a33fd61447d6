//! A seeded choice of objects.

use std::collections::BinaryHeap;

use mvr_data::internal::checksum::sha256;
use mvr_data::internal::format::names::Digest;
use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::text::counted;
use mvr_data::{DataReader, Result, TableRole};

/// The judged objects, and the others whose hashes are lowest (bottom-k sampling). A hash depends only on the seed and
/// the ID, so a Raw package and its Embedded one give the same sample.
pub(super) struct Sample {
    seed: u64,
    judged: KeyIndex,
    /// The highest hash of an unjudged object in the sample, if it has any.
    threshold: Option<Digest>,
}

fn seeded_hash(seed: u64, id: &str) -> Digest {
    sha256(&[&seed.to_be_bytes(), id.as_bytes()].concat())
}

impl Sample {
    pub(super) fn draw(reader: &DataReader, size: usize, seed: u64, warnings: &mut Vec<String>) -> Result<Self> {
        let mut judged = KeyIndex::default();
        reader.visit_judgments(|Judgment { object_id, .. }| judged.insert(object_id.as_bytes()).map(drop))?;
        let mut lowest = BinaryHeap::new();
        let mut judged_count = 0;
        reader.visit_ids(TableRole::base(), |id| {
            match judged.find(id.as_bytes()) {
                Some(_) => judged_count += 1,
                None => lowest.push(seeded_hash(seed, id)),
            }
            if lowest.len() + judged_count > size {
                lowest.pop();
            }
            Ok(())
        })?;
        if judged_count > size {
            warnings.push(format!(
                "the sample has {}, not {size}, since every judged one is kept",
                counted(judged_count, "object")
            ));
        }
        Ok(Self { seed, judged, threshold: lowest.pop() })
    }

    pub(super) fn keeps(&self, id: &str) -> bool {
        self.judged.find(id.as_bytes()).is_some()
            || self.threshold.is_some_and(|threshold| seeded_hash(self.seed, id) <= threshold)
    }
}
