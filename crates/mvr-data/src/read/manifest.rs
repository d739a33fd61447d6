//! Reads a manifest from a package or from a file.

use std::path::Path;

use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::Manifest;
use crate::format::names::MANIFEST;
use crate::limits;
use crate::storage::{PackageFiles, read_file_start};

pub(crate) fn missing_manifest(files: &PackageFiles) -> Error {
    Error::broken(RuleCode::ManifestMissing, "is absent, so this folder is not a package")
        .in_file(files.full_name(MANIFEST))
}

/// One byte past the limit shows that a manifest is too large, without reading the rest.
fn bytes_to_read() -> Result<u64> {
    Ok(limits::MANIFEST_BYTES.value()?.saturating_add(1))
}

pub(crate) fn read_manifest(files: &PackageFiles) -> Result<Manifest> {
    let bytes = files.read_start(MANIFEST, bytes_to_read()?)?.ok_or_else(|| missing_manifest(files))?;
    Manifest::parse(bytes).in_file(files.full_name(MANIFEST))
}

/// Reads a [`Manifest`] from a local file. The type itself belongs to a crate that does no I/O.
pub trait LoadManifest: Sized {
    /// Reads the manifest of the package at `root`.
    fn load(root: impl AsRef<Path>) -> Result<Self>;

    /// Reads a manifest file of any name, to start a package with.
    fn from_file(path: impl AsRef<Path>) -> Result<Self>;
}

impl LoadManifest for Manifest {
    fn load(root: impl AsRef<Path>) -> Result<Self> {
        read_manifest(&PackageFiles::local(root.as_ref())?)
    }

    fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(read_file_start(path, bytes_to_read()?)?).in_file(path)
    }
}
