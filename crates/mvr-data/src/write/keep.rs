//! Keeps shards and payloads of an earlier package, byte for byte.

use arrow_array::cast::AsArray;

use super::adopt::{misnamed_payload, per_shard_sections};
use super::earlier::KeptShard;
use super::{EarlierPackage, Writer};
use crate::checksum::sha256;
use crate::error::{Error, InFile, Result};
use crate::format::index::key_at;
use crate::format::names::{Digest, payload_uri};
use crate::format::{TableRole, pack_schema};
use crate::progress;
use crate::shard::Shard;
use crate::storage::PackageFiles;

impl Writer {
    /// Appends one of the shards of `base` or `query`. The caller has seen that it has the table's encoding.
    pub(crate) fn keep_shard(
        &mut self,
        source: &EarlierPackage,
        role: TableRole,
        path: &str,
        with_tokens: bool,
    ) -> Result<()> {
        let reader = &source.reader;
        self.flush_and_close(role)?;
        let shard = Shard::open(reader.files(), path, &self.manifest.table_schema(role))?;
        if !source.has_checked_rows() {
            self.check_values(role, &shard).in_file(shard.path())?;
        }
        self.enter_shard(reader, role, &shard)?;
        let sections = if with_tokens { per_shard_sections(reader, path)? } else { Vec::new() };
        self.poison_on_failure(|writer| {
            writer.tables[role.index()].reserve_next_path()?;
            let new_path = writer.tables[role.index()].last_shard();
            for (table, version, own) in sections {
                writer.side_files.reserve_section(table, version, new_path.clone())?;
                writer.take_file(source, &table.shard_file(own), &table.shard_file(&new_path))?;
            }
            writer.take_shard(source, path, new_path)
        })
    }

    /// Adds a pack of payloads. Packs are kept before any payload is added.
    pub(crate) fn keep_pack(&mut self, source: &EarlierPackage, path: &str) -> Result<()> {
        let pack = Shard::open(source.reader.files(), path, &pack_schema())?;
        self.poison_on_failure(|writer| {
            for index in 0..pack.batch_count() {
                progress::check_cancelled()?;
                let batch = if source.has_checked_rows() { pack.keys(index)? } else { pack.batch(index)? };
                for row in 0..batch.num_rows() {
                    let digest: Digest = key_at(&batch, row).try_into().map_err(Error::external)?;
                    if batch.columns().get(1).is_some_and(|data| sha256(data.as_binary::<i64>().value(row)) != digest) {
                        return Err(misnamed_payload(&payload_uri(&digest)).in_file(pack.path()));
                    }
                    writer.payloads.note_stored(digest)?;
                }
            }
            writer.payloads.packs.reserve_next_path()?;
            writer.take_shard(source, path, writer.payloads.packs.last_shard())
        })
    }

    /// Adds a payload that the earlier package has as a file of its own, if it would get one here too.
    pub(crate) fn keep_loose_payload(&mut self, source: &EarlierPackage, digest: &Digest) -> Result<()> {
        let (path, files) = (payload_uri(digest), source.reader.files());
        // From a server, payloads are fetched many at a time, together with their objects.
        if self.payloads.has(digest) || files.reads_are_costly() || source.digest_of(&path) != Some(*digest) {
            return Ok(());
        }
        if files.length_hint(&path).is_none_or(|length| self.payloads.would_pack(length)) {
            return Ok(());
        }
        self.poison_on_failure(|writer| {
            writer.payloads.loose_path(digest)?;
            source.give(&path, &path, &mut writer.sealer)?;
            // A loose payload is named by its digest, so the sealer need not hold that in memory.
            writer.sealer.digests.remove(&writer.sealer.files.full_name(&path));
            writer.payloads.note_stored(*digest)
        })
    }

    /// Ends the table's shard. With `as_one`, the rows that come next make one shard, however large.
    pub(crate) fn start_shard(&mut self, role: TableRole, as_one: bool) -> Result<()> {
        self.flush_and_close(role)?;
        self.tables[role.index()].ends_when_full = !as_one;
        Ok(())
    }

    fn take_shard(&mut self, source: &EarlierPackage, path: &str, new_path: String) -> Result<()> {
        self.take_file(source, path, &new_path)?;
        self.kept_shards.push(KeptShard { root: source.reader.root_path().into(), old_path: path.into(), new_path });
        Ok(())
    }

    pub(super) fn take_file(&mut self, source: &EarlierPackage, path: &str, new_path: &str) -> Result<()> {
        self.shared_files.extend(source.give(path, new_path, &mut self.sealer)?);
        Ok(())
    }

    /// Checks the rules for single rows, which another program's package may break.
    fn check_values(&mut self, role: TableRole, shard: &Shard) -> Result<()> {
        let codec = self.codec_with_codebook(role)?.cloned();
        for batch in shard.batches() {
            let batch = batch?;
            let (rows, _) =
                self.check_rows(role, |writer, findings| writer.ledger.enter_batch(role, &batch, |_| true, findings))?;
            self.ledger.remove(role, rows);
            codec.iter().try_for_each(|codec| Self::check_batch_of_codes(codec, &batch))?;
        }
        Ok(())
    }

    /// Call it once the package is published.
    pub(super) fn remember_shared_files(&mut self) {
        if let Some(published) =
            (!self.shared_files.is_empty()).then(|| PackageFiles::local(self.staging.target()).ok()).flatten()
        {
            super::earlier::remember_shared(&std::mem::take(&mut self.shared_files), &published);
        }
    }
}
