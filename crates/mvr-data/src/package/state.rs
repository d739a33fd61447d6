//! What a package, its tables and its appenders share.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use crate::error::{Error, Result};
use crate::format::Manifest;
use crate::lock::locked;
use crate::read::DataReader;
use crate::write::Writer;

pub(super) struct State {
    pub(super) root: PathBuf,
    pub(super) manifest: Manifest,
    /// Set once the package is published.
    pub(super) reader: OnceLock<DataReader>,
    pub(super) writer: Mutex<Option<Writer>>,
}

impl State {
    pub(super) fn reader(&self) -> Result<&DataReader> {
        self.reader
            .get()
            .ok_or_else(|| Error::invalid("cannot be read before finish() has published it").in_file(&self.root))
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        if let Some(writer) = locked(&self.writer).as_mut()
            && !writer.staging.is_renamed()
        {
            writer.check_usable()?;
            return work(writer);
        }
        let refusal = if self.root.exists() {
            "is published, and a published package never changes; create another"
        } else {
            "was discarded before it was finished"
        };
        Err(Error::invalid(refusal).in_file(&self.root))
    }
}

impl std::fmt::Debug for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.root.fmt(f)
    }
}
