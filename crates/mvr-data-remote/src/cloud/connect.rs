//! Chooses the cloud that an address names.

use mvr_data::Result;

use super::bucket::Bucket;
use super::{azure, gcs, s3};
use crate::address::BucketFolder;

/// Looks for credentials where the vendor's own command does. Without any, requests are anonymous.
pub(crate) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    match folder.scheme {
        "s3" => s3::connect(folder),
        "gs" => gcs::connect(folder),
        _ => azure::connect(folder),
    }
}
