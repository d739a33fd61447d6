//! A compact, exact set of byte strings, numbered in order of insertion.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::error::{Error, Result};

/// Maps keys to their numbers and back. Each key takes its own length in memory, plus 18 to 29 bytes.
#[derive(Debug, Default)]
pub struct KeyIndex {
    /// All keys, concatenated.
    bytes: Vec<u8>,
    /// Where each key ends in `bytes`.
    ends: Vec<usize>,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

/// A key's number with 32 bits of its hash, so that growing the table never reads a key.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) number: u32,
    pub(crate) hash: u32,
}

/// Repeats a 32-bit hash, since hashbrown takes the bucket from the low bits and a tag from the high ones.
#[inline]
pub(crate) fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
fn key_at<'a>(bytes: &'a [u8], ends: &[usize], number: usize) -> &'a [u8] {
    let start = if number == 0 { 0 } else { ends[number - 1] };
    &bytes[start..ends[number]]
}

impl KeyIndex {
    /// Makes room for `keys` more.
    pub fn reserve(&mut self, keys: usize) {
        self.ends.reserve(keys);
        self.slots.reserve(keys, |slot| widen_hash(slot.hash));
    }

    /// Removes all keys, and numbers from 0 again.
    pub fn clear(&mut self) {
        // Clearing takes as long as the table is large, so one that has become far too large is dropped.
        if self.slots.capacity() > 8 * self.slots.len().max(128) {
            self.slots = HashTable::new();
        }
        self.slots.clear();
        self.bytes.clear();
        self.ends.clear();
    }

    /// The number that the next key will get.
    pub fn next_number(&self) -> usize {
        self.ends.len()
    }

    /// Adds a key. If it is already there, returns its number instead.
    #[inline]
    pub fn insert(&mut self, key: &[u8]) -> Result<Option<usize>> {
        let number = u32::try_from(self.ends.len()).map_err(|_| Error::invalid("a table holds at most 2^32 rows"))?;
        let hash = self.hasher.hash_one(key) as u32;
        let same = |slot: &Slot| slot.hash == hash && key_at(&self.bytes, &self.ends, slot.number as usize) == key;
        match self.slots.entry(widen_hash(hash), same, |slot| widen_hash(slot.hash)) {
            Entry::Occupied(slot) => Ok(Some(slot.get().number as usize)),
            Entry::Vacant(slot) => {
                slot.insert(Slot { number, hash });
                self.bytes.extend_from_slice(key);
                self.ends.push(self.bytes.len());
                Ok(None)
            }
        }
    }

    /// The number of a key, which is added if it is new.
    pub fn intern(&mut self, key: &[u8]) -> Result<usize> {
        let next = self.next_number();
        Ok(self.insert(key)?.unwrap_or(next))
    }

    /// The number of a key.
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        let hash = self.hasher.hash_one(key) as u32;
        let slot =
            self.slots.find(widen_hash(hash), |slot| slot.hash == hash && self.key(slot.number as usize) == key)?;
        Some(slot.number as usize)
    }

    /// The key that was given `number`.
    #[inline]
    pub fn key(&self, number: usize) -> &[u8] {
        key_at(&self.bytes, &self.ends, number)
    }

    /// The key that was given `number`, in an index of text.
    #[inline]
    pub fn text(&self, number: usize) -> &str {
        std::str::from_utf8(self.key(number)).unwrap_or_default()
    }

    /// Whether the key that was given `number` is still in the set.
    pub fn holds(&self, number: usize) -> bool {
        self.slots.len() == self.ends.len() || self.find(self.key(number)) == Some(number)
    }

    /// The numbers of the keys in the set, ascending.
    pub fn numbers(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.ends.len()).filter(|&number| self.holds(number))
    }

    /// Removes the keys that have these numbers. The numbers are not reused.
    pub fn remove(&mut self, numbers: Range<usize>) {
        for number in numbers {
            let hash = self.hasher.hash_one(self.key(number)) as u32;
            if let Ok(slot) = self.slots.find_entry(widen_hash(hash), |slot| slot.number as usize == number) {
                slot.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    /// Among this many keys, about 29 pairs share a 32-bit hash. The chance that none does is under 1e-12.
    const MANY: usize = 500_000;

    fn index_of(keys: &[&str]) -> KeyIndex {
        let mut index = KeyIndex::default();
        for key in keys {
            assert_eq!(index.insert(key.as_bytes()).unwrap(), None, "{key:?}");
        }
        index
    }

    #[test]
    fn prefixes_and_the_empty_key_are_keys_of_their_own() {
        let keys = ["ab", "", "a", "abc", "b", "é", "1", "01"];
        let index = index_of(&keys);
        for (number, key) in keys.into_iter().enumerate() {
            assert_eq!(index.find(key.as_bytes()), Some(number));
            assert_eq!(index.text(number), key);
        }
        // The first three occur in the concatenated keys.
        for absent in ["aba", "bc", "c", "A", "a "] {
            assert_eq!(index.find(absent.as_bytes()), None, "{absent:?}");
        }
    }

    #[test]
    fn a_repeated_key_keeps_its_first_number() {
        let mut index = index_of(&["a", "b"]);
        assert_eq!(index.insert(b"b").unwrap(), Some(1));
        assert_eq!(index.intern(b"a").unwrap(), 0);
        assert_eq!(index.intern(b"c").unwrap(), 2);
        assert_eq!(index.next_number(), 3);
    }

    #[test]
    fn a_removed_key_comes_back_under_a_new_number() {
        let mut index = index_of(&["a", "b", "c", "d"]);
        index.remove(1..3);
        assert_eq!(index.find(b"b"), None);
        assert_eq!(Vec::from_iter(index.numbers()), [0, 3]);

        assert_eq!(index.insert(b"b").unwrap(), None);
        // Removing the old number again must leave the new entry alone.
        index.remove(1..2);
        assert_eq!(index.find(b"b"), Some(4));
        assert_eq!(Vec::from_iter(index.numbers()), [0, 3, 4]);
    }

    #[test]
    fn it_agrees_with_a_hash_map_when_hashes_collide() {
        let key = |number: usize| format!("doc-{number:07}").into_bytes();
        let mut index = KeyIndex::default();
        let mut expected = HashMap::new();
        for number in 0..MANY {
            assert_eq!(index.insert(&key(number)).unwrap(), None);
            expected.insert(key(number), number);
        }
        let hashes: HashSet<_> = index.slots.iter().map(|slot| slot.hash).collect();
        assert!(hashes.len() < MANY, "no two hashes collide");

        let removed = MANY / 4..MANY / 2;
        index.remove(removed.clone());
        expected.retain(|_, number| !removed.contains(number));
        // The second half was never inserted, and some of it collides with the first.
        for number in 0..2 * MANY {
            let key = key(number);
            assert_eq!(index.find(&key), expected.get(&key).copied());
        }
        assert!(index.numbers().eq((0..removed.start).chain(removed.end..MANY)));
    }
}
