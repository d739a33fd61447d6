//! A compact set of SHA-256 digests, numbered in order of insertion.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::keys::{Slot, widen_hash};
use crate::error::{Error, Result};
use crate::format::names::Digest;

/// Maps digests to their numbers. Each takes 42 to 53 bytes of memory.
#[derive(Debug, Default)]
pub(crate) struct DigestIndex {
    digests: Vec<Digest>,
    numbers: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

impl DigestIndex {
    /// Gives `digest` the next number. If it is there already, [`Self::find`] keeps returning the first.
    pub(crate) fn push(&mut self, digest: Digest) -> Result<()> {
        let number = u32::try_from(self.digests.len()).map_err(|_| Error::invalid("at most 2^32 payloads fit"))?;
        let hash = self.hasher.hash_one(digest) as u32;
        let same = |slot: &Slot| slot.hash == hash && self.digests[slot.number as usize] == digest;
        self.numbers.entry(widen_hash(hash), same, |slot| widen_hash(slot.hash)).or_insert(Slot { number, hash });
        self.digests.push(digest);
        Ok(())
    }

    pub(crate) fn find(&self, digest: &Digest) -> Option<usize> {
        let hash = self.hasher.hash_one(*digest) as u32;
        let same = |slot: &Slot| slot.hash == hash && self.digests[slot.number as usize] == *digest;
        self.numbers.find(widen_hash(hash), same).map(|slot| slot.number as usize)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    fn digest(seed: u64) -> Digest {
        let mut digest = [7; 32];
        digest[24..].copy_from_slice(&seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes());
        digest
    }

    #[test]
    fn a_repeated_digest_takes_a_number_and_is_found_under_its_first() {
        let mut index = DigestIndex::default();
        for seed in [1, 2, 1, 3] {
            index.push(digest(seed)).unwrap();
        }
        assert_eq!([1, 2, 3, 4].map(|seed| index.find(&digest(seed))), [Some(0), Some(1), Some(3), None]);
    }

    #[test]
    fn it_agrees_with_a_hash_map_when_hashes_collide() {
        // About 29 pairs share a 32-bit hash.
        const MANY: u64 = 500_000;
        let mut index = DigestIndex::default();
        let mut expected = HashMap::new();
        for seed in 0..MANY {
            index.push(digest(seed)).unwrap();
            expected.insert(digest(seed), seed as usize);
        }
        let hashes: HashSet<_> = index.numbers.iter().map(|slot| slot.hash).collect();
        assert!(hashes.len() < expected.len(), "no two hashes collide");
        for seed in 0..2 * MANY {
            assert_eq!(index.find(&digest(seed)), expected.get(&digest(seed)).copied());
        }
    }
}
