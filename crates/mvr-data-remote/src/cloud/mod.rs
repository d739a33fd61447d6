//! Buckets on S3, Google Cloud Storage and Azure, through `object_store`.

mod aws_credentials;
mod azure;
mod bucket;
mod connect;
mod connector;
mod gcs;
mod push;
mod s3;
mod settings;

pub(crate) use bucket::Bucket;
pub(crate) use connect::connect;
pub(crate) use push::push;
