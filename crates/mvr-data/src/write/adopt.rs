//! Takes over the shards of a sealed part, without reading its vectors.

use std::collections::HashMap;

use super::{Content, Payload, Writer};
use crate::checksum::{verify_knowing, visit_list};
use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::names::{payload_digest, payload_uri};
use crate::format::rows::{components, judgments, object_ids};
use crate::format::side_table::{self, Files, SideTable};
use crate::format::{Manifest, PackageKind, TableRole};
use crate::progress;
use crate::read::DataReader;
use crate::shard::Shard;
use crate::storage::writes;

/// A shard's current sections that have a file of their own: each one's side table, version and name.
pub(super) fn per_shard_sections<'a>(
    package: &'a DataReader,
    shard: &str,
) -> Result<Vec<(&'static SideTable, u32, &'a str)>> {
    let mut found = Vec::new();
    for &table in side_table::ALL.iter().filter(|table| matches!(table.files, Files::PerShard { .. })) {
        let sections = package.contents().side_table(table)?;
        let section = sections.description().zip(sections.section_of(shard));
        found.extend(section.map(|(description, own)| (table, description.version, own)));
    }
    Ok(found)
}

pub(super) fn misnamed_payload(uri: &str) -> Error {
    Error::broken(RuleCode::PayloadDigest, format!("{uri} has other bytes than its name says"))
}

impl Writer {
    /// Appends a part's shards and their side tables by hard link, reusing the digests that it was sealed with.
    pub(crate) fn adopt_part(&mut self, part: &DataReader) -> Result<()> {
        let root = part.root_path();
        let vectors = |manifest: &Manifest| {
            // Equal codes stand for other vectors under other parameters, such as another scale.
            let encoding = |role| manifest.encoding(role).ok().flatten().cloned();
            (manifest.vector_config().cloned(), TableRole::OBJECTS.map(encoding))
        };
        if vectors(part.manifest()) != vectors(&self.manifest) {
            let message = "its kind, dimension, dtype or encoding is not that of the parts before it";
            return Err(Error::refused(RuleCode::SchemaMismatch, message).in_file(root));
        }
        let mut digests = HashMap::new();
        visit_list(part.files(), |path, digest| {
            digests.insert(path.to_owned(), digest);
        })?;
        // Proves that the list is the one that was sealed, and that each file in it is there.
        verify_knowing(part.files(), |path| digests.get(path).copied())?;
        for role in TableRole::all() {
            self.flush_and_close(role)?;
            // Codes in an unknown encoding of version 1 need no codebook.
            if part.contents().encoding(role).is_ok() {
                self.store_codebook(role, part.codec(role)?).in_file(root)?;
            }
            let schema = part.manifest().table_schema(role);
            for name in &part.checked_shards(role)? {
                let path = root.join(name);
                self.enter_shard(part, role, &Shard::open(part.files(), name, &schema)?).in_file(&path)?;
                let side_parts = per_shard_sections(part, name)?;
                self.poison_on_failure(|writer| {
                    let folder = &mut writer.tables[role.index()];
                    let mut links = vec![(name.clone(), folder.reserve_next_path()?)];
                    for (table, version, own) in side_parts {
                        let final_path = writer.side_files.reserve_section(table, version, folder.last_shard())?;
                        links.push((table.shard_file(own), final_path));
                    }
                    for (name, final_path) in links {
                        writes::link(&root.join(&name), &final_path)?;
                        if let Some(digest) = digests.get(&name) {
                            writer.sealer.digests.insert(final_path, *digest);
                        }
                    }
                    Ok(())
                })?;
            }
        }
        for batch in part.scan_set_aside()? {
            judgments(&batch?).try_for_each(|judgment| self.set_aside(&judgment))?;
        }
        if part.was_replaced() {
            return Err(Error::invalid("was written again while it was being committed; commit again").in_file(root));
        }
        Ok(())
    }

    /// Checks the rules between rows, and copies the payloads that are not stored yet. Each row itself has been checked.
    pub(super) fn enter_shard(&mut self, part: &DataReader, role: TableRole, shard: &Shard) -> Result<()> {
        for index in 0..shard.batch_count() {
            progress::check_cancelled()?;
            if role == TableRole::ground_truth() {
                let batch = shard.batch(index)?;
                self.check_rows(role, |writer, findings| {
                    judgments(&batch).try_for_each(|row| writer.ledger.enter_judgment(&row, findings))
                })?;
                continue;
            }
            let keys = shard.keys(index)?;
            self.check_rows(role, |writer, findings| {
                object_ids(&keys).iter().flatten().try_for_each(|id| writer.ledger.enter_id(role, id, findings))
            })?;
            if self.manifest.package_kind() == PackageKind::Raw {
                let batch = shard.batch(index)?;
                for (row, component) in
                    (0..batch.num_rows()).flat_map(|row| components(&batch, row).map(move |part| (row, part)))
                {
                    progress::check_cancelled()?;
                    if payload_digest(component.payload_uri).is_some_and(|digest| self.payloads.has(&digest)) {
                        continue;
                    }
                    part.read_payloads_ahead(&batch, row..batch.num_rows());
                    let bytes = part.read_payload(component.payload_uri)?;
                    let payload = Payload::read(Content::Bytes(&bytes), Default::default)?;
                    if payload_uri(&payload.digest) != component.payload_uri {
                        return Err(misnamed_payload(component.payload_uri));
                    }
                    self.add_payload(&payload)?;
                }
            }
        }
        Ok(())
    }
}
