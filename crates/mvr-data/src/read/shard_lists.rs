//! Which shards each table has, as its folder and `checksums.sha256` say.

use std::collections::BTreeMap;

use once_cell::race::OnceBox;

use super::layout::{Listing, list_shards};
use crate::error::{Error, Result, RuleCode};
use crate::format::TableRole;
use crate::format::names::Digest;
use crate::format::side_table::Inventory;
use crate::storage::PackageFiles;
use crate::{checksum, limits};

/// Fills `cell` once `build` succeeds. It takes no lock, so a fork cannot inherit a stuck one.
pub(super) fn get_or_build<T>(cell: &OnceBox<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_try_init(|| build().map(Box::new))
}

/// A package's shards.
#[derive(Debug)]
pub(super) struct ShardLists {
    pub(super) files: PackageFiles,
    /// The tables' folders as they were when the package was opened, by role.
    listings: Vec<Listing>,
    /// Read on first use, since loose payloads make `checksums.sha256` long.
    listed: OnceBox<BTreeMap<String, Digest>>,
}

impl ShardLists {
    pub(super) fn new(files: PackageFiles) -> Result<Self> {
        let listings = TableRole::all().iter().map(|role| list_shards(&files, role.name())).collect::<Result<_>>()?;
        Ok(Self { files, listings, listed: OnceBox::new() })
    }

    /// Fails with the first rule of the layout that a table's folder breaks.
    pub(super) fn check_layout(&self) -> Result<()> {
        self.listings.iter().try_for_each(Listing::check)
    }

    /// The shards that a table has or should have. If the list cannot be read, reading the table reports that.
    pub(super) fn shards_of(&self, role: TableRole) -> Vec<String> {
        let listed = self.listed().into_iter().flat_map(BTreeMap::keys);
        self.listings[role.index()].expected_shards(role.name(), listed)
    }

    fn with_listing<T>(&self, folder: &str, read: impl FnOnce(&Listing) -> Result<T>) -> Result<T> {
        match TableRole::all().into_iter().find(|role| role.name() == folder) {
            Some(role) => read(&self.listings[role.index()]),
            None => read(&list_shards(&self.files, folder)?),
        }
    }

    /// The shards in a folder, provided that none is lost or added and the layout is right.
    pub(super) fn checked_shards(&self, folder: &str) -> Result<Vec<String>> {
        self.with_listing(folder, |listing| {
            let shards = listing.expected_shards(folder, self.listed()?.keys());
            self.require_present(&shards)?;
            listing.check()?;
            self.require_listed(&shards)?;
            Ok(shards)
        })
    }

    /// Refuses any of `paths` that was added after the package was sealed.
    pub(super) fn require_listed(&self, paths: &[String]) -> Result<()> {
        let listed = self.listed()?;
        let unlisted: Vec<_> = paths.iter().filter(|path| !listed.contains_key(*path)).collect();
        checksum::require_listed(&self.files, &unlisted)
    }

    /// Requires each of `paths` to be a regular file now.
    pub(super) fn require_present<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Result<()> {
        for path in paths {
            if self.files.has_file(path)? {
                continue;
            }
            if self.listed()?.contains_key(path) {
                return Err(checksum::lost_shard(&self.files, path));
            }
            let gone = Error::broken(RuleCode::FileMissing, "has gone since the package was opened");
            return Err(gone.in_file(self.files.full_name(path)));
        }
        Ok(())
    }
}

impl Inventory for ShardLists {
    fn listed(&self) -> Result<&BTreeMap<String, Digest>> {
        get_or_build(&self.listed, || checksum::listed_shards(&self.files))
    }

    fn expected_shards(&self, folder: &str) -> Result<Vec<String>> {
        self.with_listing(folder, |listing| Ok(listing.expected_shards(folder, self.listed()?.keys())))
    }

    fn exists(&self, path: &str) -> Result<bool> {
        Ok(self.files.metadata(path)?.is_some())
    }

    fn read_description(&self, path: &str) -> Result<Option<Vec<u8>>> {
        checksum::unless_linked(self.files.read_start(path, limits::LIST_BYTES.value()?))
    }
}
