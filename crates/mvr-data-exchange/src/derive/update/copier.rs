//! Copies the objects of some packages into a new one, shard by shard.

use mvr_data::format::rows::object_ids;
use mvr_data::shard::Shard;
use mvr_data::{
    DataTable, DatasetPackage, EarlierPackage, Error, PackageKind, Result, TableRole, Tokens, WriterOptions, progress,
};

use super::sizes::{Piece, ShardSize, Sizing};
use crate::derive::copy::copy_vectors;
use crate::derive::copy_raw::copy_raw_shard;

pub(in crate::derive) struct Copier<'a> {
    /// Verified packages whose vectors are encoded as the new one's. The first is the one that is updated.
    pub(in crate::derive) sources: &'a [EarlierPackage],
    pub(in crate::derive) package: &'a DatasetPackage,
    pub(in crate::derive) writer: WriterOptions,
    /// Takes a source's position, a table and an ID.
    pub(in crate::derive) is_kept: &'a (dyn Fn(usize, TableRole, &str) -> bool + Sync),
    pub(in crate::derive) with_tokens: bool,
    /// Whether the job has no other purpose than to store the package anew.
    pub(in crate::derive) is_only_storage: bool,
    /// What progress calls the work.
    pub(in crate::derive) step: &'static str,
}

/// One of the sources' shards.
struct OldShard {
    source: usize,
    path: String,
    size: ShardSize,
    kept_rows: usize,
    /// Whether it is stored as the new package is to be.
    fits: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Kept,
    /// The shard has lost some rows, and is written again as one shard.
    Rewritten,
    /// The shard's rows go into new shards of the writer's size, along with those of regrouped shards next to it.
    Regrouped,
}

/// What was copied of one table.
pub(in crate::derive) struct Copied {
    pub(in crate::derive) rows: usize,
    /// Whether the first source has rows that the new package lacks.
    pub(in crate::derive) has_lost_rows: bool,
}

impl Copier<'_> {
    /// Copies `base` and `query`, with their payloads and the first source's indexes. `explain` gets the errors of the
    /// source at a position.
    pub(in crate::derive) fn copy(&self, explain: impl Fn(usize, TableRole, Error) -> Error) -> Result<[Copied; 2]> {
        if self.package.manifest().package_kind() == PackageKind::Raw {
            self.keep_payloads()?;
        }
        let [base, query] =
            [self.copy_table(TableRole::base(), &explain)?, self.copy_table(TableRole::query(), &explain)?];
        self.package.keep_indexes(&self.sources[0], base.has_lost_rows)?;
        Ok([base, query])
    }

    fn copy_table(&self, role: TableRole, explain: impl Fn(usize, TableRole, Error) -> Error) -> Result<Copied> {
        let (mut shards, sizing) = self.survey(role)?;
        let has_lost_rows = shards.iter().any(|shard| shard.source == 0 && shard.kept_rows < shard.size.rows);
        shards.retain(|shard| shard.kept_rows > 0);
        let piece_of =
            |shard: &OldShard| Piece { bytes: shard.size.bytes_of(shard.kept_rows), is_new: shard.source > 0 };
        let is_joined = sizing.joined(&Vec::from_iter(shards.iter().map(piece_of)));

        let table = self.package.table(role);
        progress::begin(self.step, "objects", Some(shards.iter().map(|shard| shard.size.rows as u64).sum()));
        let mut previous = Treatment::Kept;
        for (shard, is_joined) in shards.iter().zip(is_joined) {
            let treatment = match shard.fits && !is_joined {
                true if shard.kept_rows == shard.size.rows => Treatment::Kept,
                true if sizing.is_full(piece_of(shard).bytes) => Treatment::Rewritten,
                _ => Treatment::Regrouped,
            };
            if treatment != Treatment::Regrouped || previous != Treatment::Regrouped {
                table.start_shard(treatment == Treatment::Rewritten)?;
            }
            previous = treatment;
            let copied = match treatment {
                Treatment::Kept => table
                    .keep_shard(&self.sources[shard.source], &shard.path, self.with_tokens)
                    .and_then(|()| progress::advance(shard.size.rows as u64)),
                _ => self.copy_rows(shard, &table),
            };
            copied.map_err(|error| explain(shard.source, role, error))?;
        }
        Ok(Copied { rows: shards.iter().map(|shard| shard.kept_rows).sum(), has_lost_rows })
    }

    /// Reads each shard's headers and IDs.
    fn survey(&self, role: TableRole) -> Result<(Vec<OldShard>, Sizing)> {
        let mut shards = Vec::new();
        let mut sizing = Sizing::new(self.writer, &[], self.is_only_storage);
        for (source, package) in self.sources.iter().map(EarlierPackage::reader).enumerate() {
            let start = shards.len();
            for (path, shard) in package.checked_shards(role)?.into_iter().zip(package.shards(role)?) {
                let shard = shard?;
                let kept_rows = self.count_kept(source, role, &shard)?;
                shards.push(OldShard { source, path, size: ShardSize::of(&shard)?, kept_rows, fits: false });
            }
            let sizes = Vec::from_iter(shards[start..].iter().map(|shard| shard.size));
            if source == 0 {
                sizing = Sizing::new(self.writer, &sizes, self.is_only_storage);
            }
            shards[start..].iter_mut().for_each(|shard| shard.fits = sizing.fits(shard.size, &sizes));
        }
        Ok((shards, sizing))
    }

    fn count_kept(&self, source: usize, role: TableRole, shard: &Shard) -> Result<usize> {
        let mut kept = 0;
        for index in 0..shard.batch_count() {
            progress::check_cancelled()?;
            kept +=
                object_ids(&shard.keys(index)?).iter().flatten().filter(|id| (self.is_kept)(source, role, id)).count();
        }
        Ok(kept)
    }

    fn copy_rows(&self, shard: &OldShard, table: &DataTable) -> Result<()> {
        let reader = self.sources[shard.source].reader();
        let is_kept = |id: &str| (self.is_kept)(shard.source, table.role(), id);
        if reader.manifest().package_kind() == PackageKind::Raw {
            return copy_raw_shard(reader, &shard.path, table, is_kept).map(drop);
        }
        reader.visit_shard_with_tokens(table.role(), &shard.path, |id, vectors, tokens| {
            progress::advance(1)?;
            if !is_kept(id) {
                return Ok(());
            }
            copy_vectors(id, vectors, if self.with_tokens { tokens } else { Tokens::default() }, table)
        })
    }
}
