//! From users' files to a package.

mod beir;
mod collection;
mod columns;
mod folder;
mod judgments;
mod objects;
mod table;
mod vectors;

use std::path::{Path, PathBuf};

pub use beir::import_beir;
pub use collection::{Collection, ObjectFiles, import_collection};
pub(crate) use judgments::JudgmentSink;
use mvr_data::{Error, Manifest, PackageKind, Result, WriterOptions};
pub use vectors::{VectorFiles, VectorSet, import_vectors};

/// What every import takes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The collection's name; by default that of the new folder.
    pub data_name: Option<String>,
    /// A manifest to copy byte for byte, in place of a generated one.
    pub manifest: Option<PathBuf>,
    /// Refuse, where otherwise a judgment is set aside or an empty object is left out.
    pub strict: bool,
    /// Compression, shard size and packed payloads.
    pub writer: WriterOptions,
}

pub(crate) fn name_of(out: &Path) -> String {
    out.file_name().unwrap_or(out.as_os_str()).to_string_lossy().into_owned()
}

impl ImportOptions {
    fn data_name(&self, out: &Path) -> String {
        self.data_name.clone().unwrap_or_else(|| name_of(out))
    }

    /// The user's manifest, if there is one. It is never rewritten, so nothing may contradict it.
    fn given_manifest(&self, kind: PackageKind) -> Result<Option<Manifest>> {
        let Some(path) = &self.manifest else { return Ok(None) };
        let manifest = Manifest::from_file(path)?;
        let cause = match &self.data_name {
            _ if manifest.package_kind() != kind => format!("its kind must be {kind} for this import"),
            Some(name) if name != manifest.data_name() => "has another data_name than --data-name".into(),
            _ => return Ok(Some(manifest)),
        };
        Err(Error::invalid(cause).in_file(path))
    }
}

fn numbered_warning(role: mvr_data::TableRole, advice: &str) -> String {
    format!("{role} has no IDs, so its objects are numbered from 0; {advice}")
}
