//! Google Cloud Storage.

use std::sync::Arc;

use mvr_data::Result;
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};

use super::bucket::Bucket;
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::check_variables;
use crate::address::BucketFolder;
use crate::net::{Failure, block_on};

const HOW_TO_LOG_IN: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

pub(super) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    check_variables::<GoogleConfigKey>("GOOGLE_")?;
    let builder = GoogleCloudStorageBuilder::from_env()
        .with_bucket_name(&folder.bucket)
        .with_http_connector(Connector::new()?)
        .with_retry(no_retries());
    let store = builder.clone().build().map_err(misconfigured)?;
    let found = block_on(async { Ok(store.credentials().get_credential().await) }).map_err(Failure::into_error)?;
    if found.is_ok() {
        return Ok(Bucket::new(Arc::new(store), &folder.prefix, None));
    }
    let anonymous = builder.with_skip_signature(true).build().map_err(misconfigured)?;
    Ok(Bucket::new(Arc::new(anonymous), &folder.prefix, Some(HOW_TO_LOG_IN)))
}
