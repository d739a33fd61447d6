//! Which payloads a package holds, and whether they are what their names say.

use rayon::prelude::*;

use super::Findings;
use super::shards::visit_shards;
use crate::checksum::{HashedFiles, Tree, sha256};
use crate::error::{Result, RuleCode};
use crate::format::names::{Digest, PACKS, payload_digest, payload_uri};
use crate::format::pack_schema;
use crate::index::DigestIndex;
use crate::read::pack_rows;
use crate::storage::PackageFiles;
use crate::threads::on_all_cores;

pub(super) struct Payloads<'a> {
    tree: &'a Tree,
    packed: DigestIndex,
    /// False if a pack could not be read, so that any payload may be in it.
    fully_read: bool,
}

impl<'a> Payloads<'a> {
    /// Reads the packs, and in `detail` hashes each payload in them.
    pub(super) fn find(files: &PackageFiles, tree: &'a Tree, detail: bool, findings: &mut Findings) -> Result<Self> {
        let mut packed = DigestIndex::default();
        let fully_read = visit_shards(files, PACKS, &pack_schema(), findings, |batch, findings| {
            pack_rows(batch).try_for_each(|(digest, _)| packed.push(digest))?;
            if detail {
                let rows: Vec<_> = pack_rows(batch).collect();
                let is_changed = |(digest, bytes): &&(Digest, &[u8])| sha256(bytes) != *digest;
                for (digest, _) in on_all_cores(|| Ok(rows.par_iter().filter(is_changed).collect::<Vec<_>>()))? {
                    findings.add(RuleCode::PayloadDigest, || {
                        format!("{} has other bytes than its name says", payload_uri(digest))
                    });
                }
            }
            Ok(())
        })?;
        Ok(Self { tree, packed, fully_read })
    }

    pub(super) fn has(&self, digest: &Digest) -> bool {
        !self.fully_read || self.packed.find(digest).is_some() || self.tree.has_file(&payload_uri(digest))
    }
}

pub(super) fn check_loose_digests(hashed: &HashedFiles<'_>, findings: &mut Findings) {
    for (path, digest) in hashed.iter() {
        if payload_digest(path).is_some_and(|named| named != *digest) {
            findings.set_path(path);
            findings.add(RuleCode::PayloadDigest, || "has other bytes than its name says".into());
        }
    }
}
