//! A package as an argument.

use std::path::Path;

use super::DataReader;
use crate::error::Result;
use crate::storage::PackageFiles;

/// A package to read: the path of its folder, or a [`DataReader`] or [`DatasetPackage`](crate::DatasetPackage) that
/// is already open. An opened package is used as it is, with the indexes that it has built, unless another
/// package has since been written in its place.
///
/// For a package in a [`Storage`](crate::storage::Storage) of your own, see [`DataReader::from_storage`].
pub trait PackageSource {
    /// The package's files, even if they are too damaged to open.
    fn to_files(&self) -> Result<PackageFiles>;

    /// The package, opened. A table that breaks the layout's rules is an error only when it is read.
    fn to_reader(&self) -> Result<DataReader> {
        DataReader::from_files(self.to_files()?)
    }
}

impl<P: AsRef<Path>> PackageSource for P {
    fn to_files(&self) -> Result<PackageFiles> {
        PackageFiles::local(self.as_ref())
    }
}

impl PackageSource for &PackageFiles {
    fn to_files(&self) -> Result<PackageFiles> {
        Ok((*self).clone())
    }
}

impl PackageSource for DataReader {
    fn to_files(&self) -> Result<PackageFiles> {
        Ok(self.files().clone())
    }

    fn to_reader(&self) -> Result<DataReader> {
        self.current()
    }
}

impl PackageSource for &DataReader {
    fn to_files(&self) -> Result<PackageFiles> {
        (**self).to_files()
    }

    fn to_reader(&self) -> Result<DataReader> {
        (**self).to_reader()
    }
}
