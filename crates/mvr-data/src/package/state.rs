//! What a package, its tables and its appenders share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use once_cell::race::OnceBox;

use crate::error::{Error, Result};
use crate::format::Manifest;
use crate::read::DataReader;
use crate::threads::{ProcessBound, locked};
use crate::write::Writer;

pub(super) struct State {
    pub(super) root: PathBuf,
    pub(super) manifest: Manifest,
    /// Set once the package is published.
    pub(super) reader: OnceBox<DataReader>,
    /// Empty once the package is published or discarded.
    writer: ProcessBound<Mutex<Option<Writer>>>,
}

impl State {
    pub(super) fn new(root: PathBuf, manifest: Manifest, writer: Option<Writer>) -> Arc<Self> {
        Arc::new(Self { root, manifest, reader: OnceBox::new(), writer: ProcessBound::new(Mutex::new(writer)) })
    }

    pub(super) fn is_published(&self) -> bool {
        self.reader.get().is_some()
    }

    pub(super) fn reader(&self) -> Result<&DataReader> {
        self.reader
            .get()
            .ok_or_else(|| Error::invalid("cannot be read before finish() has published it").in_file(&self.root))
    }

    /// Locks the writer. A forked child is refused, since the parent would never learn of its rows.
    pub(super) fn lock_writer(&self) -> Result<MutexGuard<'_, Option<Writer>>> {
        let advice = "is being written by the process that this one was forked from; give each process its own \
                      create_part(), and join them with commit_parts()";
        self.writer.get().map(locked).ok_or_else(|| Error::invalid(advice).in_file(&self.root))
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        if !self.is_published()
            && let Some(writer) = self.lock_writer()?.as_mut()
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
