//! Buckets on S3, Google Cloud Storage and Azure, through `object_store`.

mod aws_credentials;
mod aws_settings;
mod azure;
mod bucket;
mod connector;
mod earlier;
mod google;
mod push;
mod s3;
mod settings;
mod token;

pub(crate) use bucket::Bucket;
pub(crate) use earlier::{EarlierVersion, option_name as earlier_option};
use mvr_data::Result;
pub(crate) use push::push;

use crate::address::BucketFolder;

/// Connects with the settings and credentials that the vendor's own command would use. Public data opens without any.
pub(crate) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    match folder.scheme {
        "s3" => s3::connect(folder),
        "gs" => google::connect(folder),
        _ => azure::connect(folder),
    }
}
