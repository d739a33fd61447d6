//! Connects to a bucket of Amazon S3, or of a server that speaks its protocol.

use std::sync::Arc;

use mvr_data::Result;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, Checksum};

use super::aws_credentials::find_credentials;
use super::aws_settings::AwsSettings;
use super::bucket::{Bucket, Store, Stores};
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::variables;
use crate::address::BucketFolder;
use crate::net::Http;

const HOW_TO_LOG_IN: &str = "run `aws configure`, or set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

pub(super) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    let mut builder = AmazonS3Builder::new();
    for (key, value) in variables("AWS_")? {
        // `object_store` knows variables for the server that `aws` does not.
        if !matches!(key, AmazonS3ConfigKey::Endpoint | AmazonS3ConfigKey::S3Endpoint) {
            builder = builder.with_config(key, value);
        }
    }
    let settings = AwsSettings::from_environment()?;
    let region = settings.region()?.to_owned();
    let endpoint = settings.endpoint()?.map(String::from);
    let http = Http::trusting(settings.ca_bundle().as_deref())?;
    let credentials = find_credentials(&settings, &http)?;
    // Object Lock needs a checksum. Some other servers know none, and `aws` has this setting for them.
    if !settings.get("request_checksum_calculation").is_some_and(|when| when.eq_ignore_ascii_case("when_required")) {
        builder = builder.with_checksum_algorithm(Checksum::SHA256);
    }
    let bucket_name = folder.bucket.clone();
    let builder =
        builder.with_bucket_name(&bucket_name).with_http_connector(Connector::new(http)).with_retry(no_retries());

    let in_region = move |region: &str| -> Result<Stores> {
        let mut builder = builder.clone().with_region(region);
        if let Some(endpoint) = &endpoint {
            builder = builder.with_endpoint(endpoint);
        } else if let Some(host) = settings.special_host(region) {
            builder =
                builder.with_endpoint(format!("https://{bucket_name}.{host}")).with_virtual_hosted_style_request(true);
        }
        let build = |builder: AmazonS3Builder| -> Result<Arc<dyn Store>> {
            Ok(Arc::new(builder.build().map_err(misconfigured)?))
        };
        let signed = match credentials.clone() {
            Some(Ok(credentials)) => Some(Ok(build(builder.clone().with_credentials(credentials))?)),
            Some(Err(failure)) => Some(Err(failure)),
            None => None,
        };
        Ok(Stores { signed, anonymous: build(builder.with_skip_signature(true))? })
    };
    let Stores { signed, anonymous } = in_region(&region)?;
    let mut bucket = Bucket::new(signed, anonymous, &folder.prefix, HOW_TO_LOG_IN);
    bucket.relocate = Some(Box::new(in_region));
    Ok(bucket)
}
