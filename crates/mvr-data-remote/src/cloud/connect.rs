//! Connects to the bucket that an address names, with the settings and credentials of its cloud.

use std::sync::Arc;

use mvr_data::{Error, Result};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};

use super::aws_credentials::AwsSettings;
use super::bucket::{Bucket, Store};
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::{check_setting, check_variables};
use crate::address::BucketFolder;
use crate::net::{Failure, block_on, setting};

const AWS_LOGIN: &str = "run `aws configure`, or set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
const GOOGLE_LOGIN: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";
const AZURE_LOGIN: &str = "run `az login`, or set AZURE_STORAGE_KEY or AZURE_STORAGE_CONNECTION_STRING";

/// Looks for credentials where the vendor's own command does. Without any, requests are anonymous.
pub(crate) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    match folder.scheme {
        "s3" => connect_s3(folder),
        "gs" => connect_google(folder),
        _ => connect_azure(folder),
    }
}

/// Amazon S3, and servers that speak its protocol.
fn connect_s3(folder: &BucketFolder) -> Result<Bucket> {
    check_variables::<AmazonS3ConfigKey>("AWS_")?;
    let connector = Connector::new()?;
    let settings = AwsSettings::find(&connector.http)?;
    settings.endpoint.iter().try_for_each(|url| check_setting("the AWS profile's endpoint_url", url))?;
    settings.region.iter().try_for_each(|region| check_setting("the AWS profile's region", region))?;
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
    let mut bucket = Bucket::new(store, &folder.prefix, is_anonymous.then_some(AWS_LOGIN));
    bucket.relocate = Some(Box::new(in_region));
    Ok(bucket)
}

fn connect_google(folder: &BucketFolder) -> Result<Bucket> {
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
    Ok(Bucket::new(Arc::new(anonymous), &folder.prefix, Some(GOOGLE_LOGIN)))
}

/// The `az` command's variables that `object_store` knows by other names.
const AZURE_VARIABLES: [(&str, AzureConfigKey); 3] = [
    ("AZURE_STORAGE_ACCOUNT", AzureConfigKey::AccountName),
    ("AZURE_STORAGE_KEY", AzureConfigKey::AccessKey),
    ("AZURE_STORAGE_SERVICE_ENDPOINT", AzureConfigKey::Endpoint),
];

/// The settings in an Azure connection string, which is `Name=value;…`.
fn connection_settings(text: &str) -> Vec<(AzureConfigKey, String)> {
    let fields = || text.split(';').filter_map(|field| field.trim().split_once('='));
    let value =
        |name: &str| fields().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned());
    let endpoint = value("BlobEndpoint").or_else(|| {
        let protocol = value("DefaultEndpointsProtocol").unwrap_or("https".into());
        Some(format!("{protocol}://{}.blob.{}", value("AccountName")?, value("EndpointSuffix")?))
    });
    // With a shared access signature, only the endpoint names the account.
    let account = value("AccountName").or_else(|| Some(endpoint.as_ref()?.split(['/', '.']).nth(2)?.to_owned()));
    let settings = [
        (AzureConfigKey::AccountName, account),
        (AzureConfigKey::AccessKey, value("AccountKey")),
        (AzureConfigKey::SasKey, value("SharedAccessSignature")),
        (AzureConfigKey::UseEmulator, value("UseDevelopmentStorage")),
        (AzureConfigKey::Endpoint, endpoint),
    ];
    settings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// Whether `az login` has been run here.
fn has_azure_login() -> bool {
    let folder = setting("AZURE_CONFIG_DIR").map(Into::into).or_else(|| Some(std::env::home_dir()?.join(".azure")));
    folder.is_some_and(|folder| folder.join("azureProfile.json").exists())
}

fn connect_azure(folder: &BucketFolder) -> Result<Bucket> {
    check_variables::<AzureConfigKey>("AZURE_")?;
    let connector = Connector::new()?;
    let mut builder = MicrosoftAzureBuilder::from_env()
        .with_container_name(&folder.bucket)
        .with_http_connector(connector.clone())
        .with_retry(no_retries());
    if has_azure_login() {
        builder = builder.with_use_azure_cli(true);
    }
    let from_variables = AZURE_VARIABLES.into_iter().filter_map(|(name, key)| Some((key, setting(name)?)));
    let connection = setting("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    for (key, value) in from_variables.chain(connection_settings(&connection)) {
        builder = builder.with_config(key, value);
    }
    let is_emulator = builder.get_config_value(&AzureConfigKey::UseEmulator).is_some_and(|value| value != "false");
    if builder.get_config_value(&AzureConfigKey::AccountName).is_none() && !is_emulator {
        let message =
            "names a container, but not its account; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING";
        return Err(Error::invalid(message));
    }

    let store = builder.clone().build().map_err(misconfigured)?;
    let found = block_on(async { Ok(store.credentials().get_credential().await) }).map_err(Failure::into_error)?;
    let Ok(credential) = found else {
        let anonymous = builder.with_skip_signature(true).build().map_err(misconfigured)?;
        return Ok(Bucket::new(Arc::new(anonymous), &folder.prefix, Some(AZURE_LOGIN)));
    };
    connector.azure_credential.get_or_init(|| credential);
    Ok(Bucket::new(Arc::new(store), &folder.prefix, None))
}

#[cfg(test)]
mod tests {
    use AzureConfigKey::{AccessKey, AccountName, Endpoint, SasKey};

    use super::*;

    #[test]
    fn a_connection_string_gives_the_account_its_key_and_its_endpoint() {
        let text = "DefaultEndpointsProtocol=https;AccountName=lab;AccountKey=a2V5==;EndpointSuffix=core.example";
        let expected = [(AccountName, "lab"), (AccessKey, "a2V5=="), (Endpoint, "https://lab.blob.core.example")];
        assert_eq!(connection_settings(text), expected.map(|(key, value)| (key, value.to_owned())));
    }

    #[test]
    fn with_a_signature_the_endpoint_names_the_account() {
        let text = "BlobEndpoint=https://lab.blob.example/;SharedAccessSignature=sv=1&sig=x";
        let expected = [(AccountName, "lab"), (SasKey, "sv=1&sig=x"), (Endpoint, "https://lab.blob.example/")];
        assert_eq!(connection_settings(text), expected.map(|(key, value)| (key, value.to_owned())));
    }
}
