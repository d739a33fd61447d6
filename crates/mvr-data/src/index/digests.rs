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
