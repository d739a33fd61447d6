//! A compact set of SHA-256 digests, numbered in order of insertion.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::error::{Error, Result};
use crate::format::names::Digest;

/// Costs a digest 38 to 44 bytes.
#[derive(Debug, Default)]
pub(crate) struct DigestIndex {
    digests: Vec<Digest>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl DigestIndex {
    /// Gives `digest` the next number. If it is there already, [`Self::find`] keeps giving the first.
    pub(crate) fn push(&mut self, digest: Digest) -> Result<()> {
        let number = u32::try_from(self.digests.len()).map_err(|_| Error::invalid("at most 2^32 payloads fit"))?;
        let Self { digests, numbers, hasher } = self;
        let rehash = |&number: &u32| hasher.hash_one(digests[number as usize]);
        numbers.entry(hasher.hash_one(digest), |&number| digests[number as usize] == digest, rehash).or_insert(number);
        digests.push(digest);
        Ok(())
    }

    pub(crate) fn find(&self, digest: &Digest) -> Option<usize> {
        let same = |&number: &u32| self.digests[number as usize] == *digest;
        self.numbers.find(self.hasher.hash_one(*digest), same).map(|&number| number as usize)
    }
}
