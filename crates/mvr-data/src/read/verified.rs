//! The reader through which a job reads, so that each file is verified first.

use std::collections::HashSet;

use super::DataReader;
use crate::checksum::{VerifyingStorage, unsealed_note};
use crate::error::{Notice, Result};
use crate::format::TableRole;
use crate::storage::PackageFiles;
use crate::threads::locked;

impl DataReader {
    /// A reader of this package that verifies each file as it reads it. One that has no checksum gets a note instead.
    ///
    /// A later call gives the same reader, with the lookups that it has built, unless a file has changed meanwhile.
    pub fn verified(&self) -> Result<(Self, Option<Notice>)> {
        self.verified_if(|_, storage| storage.is_unchanged(|_| true))
    }

    /// As [`Self::verified`], for a job that reads only these objects of a table.
    ///
    /// It does not look whether the table's other shards have changed, so its cost does not grow with their number.
    pub fn verified_for<'a>(
        &self,
        role: TableRole,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<(Self, Option<Notice>)> {
        let is_shard = |path: &str| path.split_once('/').is_some_and(|(folder, _)| folder == role.name());
        self.verified_if(|reader, storage| {
            // The index must be unchanged before it is asked for the shards.
            storage.is_unchanged(|path| !is_shard(path))
                && match reader.few_shards_of(role, ids.into_iter()) {
                    Some(shards) => storage.is_unchanged(|path| shards.contains(path)),
                    None => storage.is_unchanged(is_shard),
                }
        })
    }

    /// The shards that hold these objects. `None` unless the table is indexed, has them all, and has more shards than
    /// there are objects.
    fn few_shards_of<'a>(&self, role: TableRole, ids: impl Iterator<Item = &'a str>) -> Option<HashSet<&str>> {
        if !self.is_indexed(role) {
            return None;
        }
        let rows = &self.objects(role).ok()?.rows;
        let ids = Vec::from_iter(ids.take(rows.shard_count()));
        if ids.len() == rows.shard_count() {
            return None;
        }
        let shard_of = |id: &str| self.row_of(role, id).ok().map(|row| rows.place_in_shard(row).0);
        ids.into_iter().map(shard_of).collect()
    }

    /// The reader that an earlier call gave if it `still_holds`, and otherwise a new one.
    fn verified_if(
        &self,
        still_holds: impl FnOnce(&Self, &VerifyingStorage) -> bool,
    ) -> Result<(Self, Option<Notice>)> {
        if self.files().verifies_reads() {
            return Ok((self.clone(), None));
        }
        let slot = self.last_verified();
        let kept = locked(slot).clone();
        if let Some((reader, _)) =
            kept.filter(|(reader, storage)| still_holds(reader, storage) && !reader.was_replaced())
        {
            return Ok((reader, None));
        }
        let Some(storage) = VerifyingStorage::new(self.files())? else {
            return Ok((self.clone(), unsealed_note(self.files())?));
        };
        let reader = Self::from_files(PackageFiles::new(storage.clone()))?;
        *locked(slot) = Some((reader.clone(), storage));
        Ok((reader, None))
    }
}
