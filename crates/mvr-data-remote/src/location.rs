//! A package as users name it: by a local path, or by an address.

use std::path::{Path, PathBuf};

use mvr_data::options::{Argument, Kind};
use mvr_data::storage::PackageFiles;
use mvr_data::{DataReader, PackageSource, Result};

use crate::address::Address;
use crate::read::{Cache, RemoteStorage, Server};

/// Opens a package by its address, or by a local path. Every function that reads a package takes the result.
///
/// It fetches the checksum files and the manifest. Other files are fetched when they are read, checked against the
/// package digest, and kept in the cache. The reader stays on the revision that it opened, and works after a fork.
pub fn open(address: impl AsRef<Path>) -> Result<DataReader> {
    DataReader::open_files(Location::Named(address.as_ref().to_owned()).to_files()?)
}

/// A package as a user gives it.
#[derive(Debug, Clone)]
pub enum Location {
    /// A local path or an address, not yet opened.
    Named(PathBuf),
    /// A package that is open already. It is used as it is.
    Opened(DataReader),
}

impl Location {
    /// What opens this package again, even in another process. For one that was opened at an address, it holds the
    /// revision and the digest.
    pub fn name(&self) -> PathBuf {
        match self {
            Self::Named(path) => path.clone(),
            Self::Opened(reader) => {
                reader.files().pinned_address().map_or_else(|| reader.root_path().into(), PathBuf::from)
            }
        }
    }
}

impl Argument for Location {
    const KIND: Kind = Kind::Package;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::Named(path))
    }
}

impl PackageSource for Location {
    fn to_files(&self) -> Result<PackageFiles> {
        match self {
            Self::Opened(reader) => reader.to_files(),
            Self::Named(path) => {
                let Some(address) = Address::parse(path)? else { return path.to_files() };
                RemoteStorage::open(Server::new(address), Cache::from_environment()?).map(PackageFiles::new)
            }
        }
    }

    fn to_reader(&self) -> Result<DataReader> {
        match self {
            Self::Opened(reader) => reader.to_reader(),
            Self::Named(_) => (&self.to_files()?).to_reader(),
        }
    }
}
