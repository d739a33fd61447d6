//! From staged files to a published package.

use super::Writer;
use crate::checksum::{HashedFiles, Tree};
use crate::error::{Error, ErrorKind, Result};
use crate::format::TableRole;
use crate::format::names::{
    FILE_LIST, MANIFEST, PACKAGE_DIGEST, PACKS, is_finder_file, is_reserved, payload_digest, shard_path,
};
use crate::format::side_table::codebook::CODEBOOK;
use crate::read::{list_shards, read_manifest};
use crate::storage::writes;
use crate::validate::Findings;

impl Writer {
    /// Publishes the package. After a broken rule, a cancellation or a refused rename, it can be called again.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if !self.staging.is_renamed() {
            self.check_part_is_there()?;
            self.check_between_tables()?;
            TableRole::OBJECTS.into_iter().try_for_each(|role| self.codec_with_codebook(role).map(drop))?;
            self.close_all()?;
            self.poison_on_failure(Self::seal)?;
        }
        self.staging.commit()?;
        self.remember_shared_files();
        Ok(())
    }

    fn check_part_is_there(&self) -> Result<()> {
        if self.staging.is_part() && !self.sealer.files.has_file(MANIFEST)? {
            let message =
                "the parts were committed or removed while this one was being written, so it is in no package";
            return Err(Error::new(ErrorKind::Io, message).in_file(self.staging.target()));
        }
        Ok(())
    }

    fn check_between_tables(&self) -> Result<()> {
        if self.appenders.values().any(|appender| appender.provisional.is_some()) {
            return Err(Error::invalid("a table is still being written"));
        }
        let mut findings = Findings::default();
        self.ledger.check_payloads(|digest| self.payloads.has(digest), &mut findings);
        if !self.staging.is_part() {
            self.ledger.check_judgments([true; 3], &mut findings)?;
        }
        findings.refuse_errors()
    }

    fn close_all(&mut self) -> Result<()> {
        while let Some(&appender_id) = self.appenders.keys().next() {
            self.close_shard(appender_id)?;
        }
        for role in TableRole::all() {
            self.flush_and_close(role)?;
        }
        self.flush_set_aside()?;
        self.poison_on_failure(|Self { payloads, set_aside_file, sealer, .. }| {
            if let Some(file) = set_aside_file.take() {
                file.close(None, sealer)?;
            }
            payloads.flush(sealer)?;
            payloads.packs.close_filling(sealer)?;
            sealer.stop()
        })
    }

    fn seal(&mut self) -> Result<()> {
        for (role, table) in TableRole::OBJECTS.into_iter().zip(&self.tables) {
            if self.side_files.has_codebook(role) {
                (0..table.shards).for_each(|shard| {
                    self.side_files.describe(&CODEBOOK, CODEBOOK.version, &shard_path(role.name(), shard))
                });
            }
        }
        self.side_files.write_descriptions(&mut self.sealer)?;
        let root = self.staging.path();
        // An earlier call of `finish` may have written them.
        for name in [FILE_LIST, PACKAGE_DIGEST] {
            writes::remove_file(&root.join(name))?;
        }
        let tree = Tree::walk(&self.sealer.files)?;
        tree.check_names(&self.sealer.files)?;
        let mut paths = tree.files;
        // On some disks, a Mac adds one beside each file that is written.
        paths.retain(|path| !(is_finder_file(path) && is_reserved(path)));
        self.check_layout(&paths)?;
        let known = |path: &str| payload_digest(path).or_else(|| self.sealer.digests.get(&root.join(path)).copied());
        HashedFiles::new(&self.sealer.files, &paths, known)?.seal(root, true)?;
        writes::sync_tree(root)
    }

    /// Another program, such as a cleaner of temporary files, may have been in the staging folder.
    fn check_layout(&self, paths: &[Box<str>]) -> Result<()> {
        let root = self.staging.path();
        let folders =
            TableRole::all().map(TableRole::name).into_iter().zip(&self.tables).chain([(PACKS, &self.payloads.packs)]);
        let loose_files = paths.iter().filter(|path| payload_digest(path).is_some()).count();
        let mut intact = loose_files as u64 == self.payloads.loose_files && self.sealer.has_same_lengths();
        intact &=
            paths.iter().filter(|path| self.side_files.paths.contains(&***path)).count() == self.side_files.paths.len();
        for (name, folder) in folders {
            let listing = list_shards(&self.sealer.files, name)?;
            listing.check()?;
            intact &= listing.shards.len() as u64 == folder.shards;
        }
        if !intact || read_manifest(&self.sealer.files)? != self.manifest {
            return Err(Error::new(ErrorKind::Io, "another program has changed the staged files").in_file(root));
        }
        Ok(())
    }
}
