//! Amazon S3, and servers that speak its protocol.

use std::sync::Arc;

use mvr_data::Result;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};

use super::aws_credentials::AwsSettings;
use super::bucket::{Bucket, Store};
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::{check_setting, check_variables};
use crate::address::BucketFolder;

const HOW_TO_LOG_IN: &str = "run `aws configure`, or set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

pub(super) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    check_variables::<AmazonS3ConfigKey>("AWS_")?;
    let connector = Connector::new()?;
    let settings = AwsSettings::find(&connector.http)?;
    for (name, value) in
        [("the AWS profile's endpoint_url", &settings.endpoint), ("the AWS profile's region", &settings.region)]
    {
        value.iter().try_for_each(|value| check_setting(name, value))?;
    }
    let is_anonymous = settings.credentials.is_none();
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(&folder.bucket)
        .with_http_connector(connector)
        .with_retry(no_retries());
    builder = match settings.credentials {
        Some(credentials) => builder.with_credentials(credentials),
        None => builder.with_skip_signature(true),
    };
    if let Some(endpoint) = settings.endpoint {
        builder = builder.with_config(AmazonS3ConfigKey::Endpoint, endpoint);
    }
    let in_region = move |region: &str| -> Result<Arc<dyn Store>> {
        Ok(Arc::new(builder.clone().with_region(region).build().map_err(misconfigured)?))
    };
    let store = in_region(settings.region.as_deref().unwrap_or("us-east-1"))?;
    let bucket = Bucket::new(store, &folder.prefix, is_anonymous.then_some(HOW_TO_LOG_IN));
    Ok(bucket.with_relocation(Box::new(in_region)))
}
