//! The reader through which a job takes its results from verified bytes.

use std::sync::Mutex;

use crate::checksum::VerifyingStorage;
use crate::error::Result;
use crate::storage::PackageFiles;
use crate::threads::{PerProcess, locked};

/// Keeps a reader that verifies each file as it opens it, so that later jobs find the lookups that it has built.
#[derive(Debug)]
pub(super) struct VerifierSlot<Reader>(PerProcess<Mutex<Option<(Reader, VerifyingStorage)>>>);

impl<Reader: Clone> VerifierSlot<Reader> {
    pub(super) fn new() -> Self {
        Self(PerProcess::new())
    }

    /// The kept reader, if no file that it has read has changed since.
    pub(super) fn kept(&self) -> Option<Reader> {
        let (reader, storage) = locked(self.0.get_or_init(Default::default)).clone()?;
        storage.is_unchanged().then_some(reader)
    }

    /// Opens and keeps a reader that verifies `files`. `None` if the package has no checksum.
    pub(super) fn fill(
        &self,
        files: &PackageFiles,
        open: fn(PackageFiles) -> Result<Reader>,
    ) -> Result<Option<Reader>> {
        let Some(storage) = VerifyingStorage::new(files)? else { return Ok(None) };
        let reader = open(PackageFiles::new(storage.clone()))?;
        *locked(self.0.get_or_init(Default::default)) = Some((reader.clone(), storage));
        Ok(Some(reader))
    }
}
