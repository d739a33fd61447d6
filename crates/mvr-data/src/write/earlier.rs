//! A verified package from which a new one takes whole files.

use std::sync::Arc;

use super::sealer::Sealer;
use crate::checksum::{FileList, Remembered, sealed_list};
use crate::error::{InFile, Result};
use crate::format::Provenance;
use crate::format::names::Digest;
use crate::read::DataReader;
use crate::storage::writes::{self, NewFile};
use crate::storage::{PackageFiles, Stamp};

/// A package whose unchanged files a new one keeps. The caller has verified it.
#[derive(Debug)]
pub struct EarlierPackage {
    pub(super) reader: DataReader,
    /// The digest that each file was sealed with. The new package takes these, so damage is never sealed anew.
    sealed: Option<FileList>,
    remembered: Arc<Remembered>,
}

/// A shard or pack that was kept.
pub(super) struct KeptShard {
    /// The earlier package's root.
    pub(super) root: std::path::PathBuf,
    pub(super) old_path: String,
    pub(super) new_path: String,
}

/// A file that was cloned or linked from one whose digest was known.
pub(super) struct SharedFile {
    source: Arc<Remembered>,
    source_path: String,
    path: String,
    stamp: Stamp,
    is_link: bool,
    digest: Digest,
}

impl EarlierPackage {
    /// Reads the package's list of files.
    pub fn new(reader: &DataReader) -> Result<Self> {
        let remembered = Arc::new(Remembered::of(reader.files()));
        Ok(Self { reader: reader.clone(), sealed: sealed_list(&remembered)?, remembered })
    }

    /// The package.
    pub fn reader(&self) -> &DataReader {
        &self.reader
    }

    /// Whether a job of this toolkit has made the package, and so has checked each row against the rules.
    pub(super) fn has_checked_rows(&self) -> bool {
        self.sealed.is_some() && !Provenance::of(self.reader.manifest()).derived_from.is_empty()
    }

    pub(super) fn digest_of(&self, path: &str) -> Option<Digest> {
        self.sealed.as_ref()?.digest_of(path).copied()
    }

    /// Gives the staged package one of this package's files, at `new_path`, whose folder exists.
    pub(super) fn give(&self, path: &str, new_path: &str, sealer: &mut Sealer) -> Result<Option<SharedFile>> {
        let files = self.reader.files();
        let (from, to) = (files.full_name(path), sealer.files.full_name(new_path));
        let digest = self.digest_of(path);
        sealer.digests.extend(digest.map(|digest| (to.clone(), digest)));
        // Any storage may have a root that looks local, and in the Hub's cache a file is a symbolic link.
        let before =
            files.stamp(path).filter(|&stamp| from.symlink_metadata().is_ok_and(|found| Stamp::of(&found) == stamp));
        let known_digest = digest.filter(|digest| self.remembered.vouches_for(path, digest));
        let Some(before) = before else { return copy(files, path, &to).map(|()| None) };
        if !writes::share(&from, &to)? {
            return copy(files, path, &to).map(|()| None);
        }
        let is_unchanged = files.stamp(path).is_some_and(|after| after.has_content_of(before));
        Ok(known_digest.filter(|_| is_unchanged).zip(sealer.files.stamp(new_path)).map(|(digest, stamp)| SharedFile {
            source: self.remembered.clone(),
            source_path: path.into(),
            path: new_path.into(),
            stamp,
            is_link: stamp.has_content_of(before),
            digest,
        }))
    }
}

fn copy(files: &PackageFiles, path: &str, to: &std::path::Path) -> Result<()> {
    let mut copy = std::io::BufWriter::with_capacity(1 << 20, NewFile::create(to)?);
    std::io::copy(&mut files.stream(path)?, &mut copy).in_file(files.full_name(path))?;
    NewFile::close_buffered(copy)
}

/// Spares later jobs on either package the hashing of these files. `published` is the new package.
pub(super) fn remember_shared(shared: &[SharedFile], published: &PackageFiles) {
    let new = Remembered::of(published);
    for SharedFile { source, source_path, path, stamp, is_link, digest } in shared {
        source.keep_shared(source_path, *stamp, *is_link, *digest);
        new.keep_shared(path, *stamp, *is_link, *digest);
    }
}
