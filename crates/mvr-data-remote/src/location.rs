//! A package as users name it: by a local path, or by an address.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use mvr_data::storage::PackageFiles;
use mvr_data::{DataReader, PackageSource, Result};

use crate::address::Address;
use crate::read::RemoteStorage;

/// Opens a package by its address, or by a local path. Every function that reads a package takes the result.
///
/// It fetches the checksum files and the manifest. Other files are fetched when they are read, checked against the
/// package digest, and kept in the cache. The reader stays on the revision that it opened, and works after a fork.
pub fn open(address: impl AsRef<Path>) -> Result<DataReader> {
    DataReader::open_files(Location::from(address.as_ref().to_owned()).to_files()?)
}

/// A local path or an address, not yet opened.
#[derive(Debug, Clone)]
pub struct Location(PathBuf);

impl Location {
    /// What the user gave.
    pub fn as_path(&self) -> &Path {
        &self.0
    }
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self(path)
    }
}

impl From<OsString> for Location {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl PackageSource for Location {
    fn to_files(&self) -> Result<PackageFiles> {
        match Address::parse(&self.0)? {
            Some(address) => RemoteStorage::open(address).map(PackageFiles::new),
            None => self.0.to_files(),
        }
    }
}
