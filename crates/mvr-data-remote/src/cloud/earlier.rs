//! An earlier version of a package in the same bucket, from which the server copies the files that have not changed.

use std::collections::HashMap;
use std::path::Path;

use mvr_data::checksum::FileList;
use mvr_data::format::names::Digest;
use mvr_data::{Error, Result, spelling};

use crate::address::{Address, BucketFolder, Place, joined};

pub(crate) struct EarlierVersion {
    /// The key in the bucket of each of its files, by digest, since a shard may have another number now.
    keys: HashMap<Digest, String>,
}

impl EarlierVersion {
    /// Reads the list of files of the package at `address`, which must be in the bucket of `destination`.
    pub(crate) fn at(address: &Path, destination: &BucketFolder) -> Result<Self> {
        let BucketFolder { scheme, bucket, .. } = destination;
        let prefix = match Address::parse(address)?.map(|address| address.place) {
            Some(Place::Bucket(folder)) if (folder.scheme, &folder.bucket) == (*scheme, bucket) => folder.prefix,
            _ => {
                let option = option_name();
                return Err(Error::invalid(format!(
                    "{option} takes an address in the same bucket, {scheme}://{bucket}/…"
                )));
            }
        };
        let list = FileList::read(crate::open(address)?.files())?;
        let files = list.iter().flat_map(FileList::iter);
        Ok(Self { keys: files.map(|(path, digest)| (*digest, joined(&prefix, path))).collect() })
    }

    pub(super) fn key_of(&self, digest: &Digest) -> Option<&str> {
        self.keys.get(digest).map(String::as_str)
    }
}

/// How messages name the option. In Python, `from` is a keyword.
pub(crate) fn option_name() -> &'static str {
    spelling::either("--from", "from_address=")
}
