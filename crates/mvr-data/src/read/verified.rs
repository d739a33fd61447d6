//! The reader through which a job takes its results from verified bytes.

use super::DataReader;
use crate::checksum::{VerifyingStorage, unsealed_note};
use crate::error::{Notice, Result};
use crate::storage::PackageFiles;
use crate::threads::locked;

/// A reader that verifies each file as it opens it, and that reader's storage.
#[derive(Debug, Clone)]
pub(super) struct VerifyingReader {
    reader: DataReader,
    storage: VerifyingStorage,
}

impl DataReader {
    /// A reader of this package that verifies each file as it reads it. One that has no checksum gets a note instead.
    ///
    /// A later call gives the same reader, with the lookups that it has built, unless a file has changed meanwhile.
    pub fn verified(&self) -> Result<(Self, Option<Notice>)> {
        if self.files().verifies_reads() {
            return Ok((self.clone(), None));
        }
        let slot = self.0.verifying.get_or_init(Default::default);
        let earlier = locked(slot).clone();
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.storage.is_unchanged() && !earlier.reader.was_replaced())
        {
            return Ok((earlier.reader, None));
        }
        let Some(storage) = VerifyingStorage::new(self.files())? else {
            return Ok((self.clone(), unsealed_note(self.files())?));
        };
        let reader = Self::from_files(PackageFiles::new(storage.clone()))?;
        *locked(slot) = Some(VerifyingReader { reader: reader.clone(), storage });
        Ok((reader, None))
    }
}
