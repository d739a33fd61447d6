//! A seeded choice of objects.

use std::collections::BinaryHeap;

use mvr_data::internal::checksum::sha256;
use mvr_data::internal::format::names::Digest;
use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::text::counted;
use mvr_data::{DataReader, Result, TableRole};

/// The judged objects, and the others whose lots are lowest. A lot depends only on the seed and the ID, so a Raw
/// package and its Embedded one give the same sample.
pub(super) struct Sample {
    seed: u64,
    judged: KeyIndex,
    highest_lot: Option<Digest>,
}

fn lot(seed: u64, id: &str) -> Digest {
    sha256(&[&seed.to_be_bytes(), id.as_bytes()].concat())
}

impl Sample {
    pub(super) fn draw(reader: &DataReader, size: usize, seed: u64, warnings: &mut Vec<String>) -> Result<Self> {
        let mut judged = KeyIndex::default();
        reader.visit_judgments(|Judgment { object_id, .. }| judged.insert(object_id.as_bytes()).map(drop))?;
        let (mut lowest, mut kept) = (BinaryHeap::new(), 0);
        reader.visit_ids(TableRole::base(), |id| {
            match judged.find(id.as_bytes()) {
                Some(_) => kept += 1,
                None => lowest.push(lot(seed, id)),
            }
            if lowest.len() + kept > size {
                lowest.pop();
            }
            Ok(())
        })?;
        if kept > size {
            warnings.push(format!(
                "the sample has {}, not {size}, since every judged one is kept",
                counted(kept, "object")
            ));
        }
        Ok(Self { seed, judged, highest_lot: lowest.pop() })
    }

    pub(super) fn keeps(&self, id: &str) -> bool {
        self.judged.find(id.as_bytes()).is_some() || Some(lot(self.seed, id)) <= self.highest_lot
    }
}
