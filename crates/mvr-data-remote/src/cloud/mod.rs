//! Buckets on S3, Google Cloud Storage and Azure, through `object_store`.

mod aws_credentials;
mod bucket;
mod connect;
mod connector;
mod push;
mod settings;

pub(crate) use bucket::Bucket;
pub(crate) use connect::connect;
pub(crate) use push::push;
