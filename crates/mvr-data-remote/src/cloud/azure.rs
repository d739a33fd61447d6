//! Connects to a container of Azure Blob Storage.

use std::sync::Arc;

use mvr_data::{Error, Result};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use serde_json::Value;

use super::bucket::{Bucket, Store};
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::variables;
use super::token::{TokenSource, first_token};
use crate::address::BucketFolder;
use crate::net::{Http, setting};

const HOW_TO_LOG_IN: &str = "run `az login`, or set AZURE_STORAGE_KEY or AZURE_STORAGE_CONNECTION_STRING";

/// Azure's variables that `object_store` knows by other names.
const AZURE_VARIABLES: [(&str, AzureConfigKey); 4] = [
    ("AZURE_STORAGE_ACCOUNT", AzureConfigKey::AccountName),
    ("AZURE_STORAGE_KEY", AzureConfigKey::AccessKey),
    ("AZURE_STORAGE_SERVICE_ENDPOINT", AzureConfigKey::Endpoint),
    ("IDENTITY_ENDPOINT", AzureConfigKey::MsiEndpoint),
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

/// Whether someone is logged in to `az`. Any run of that command writes its profile, but with no subscription.
fn has_login() -> bool {
    let folder = setting("AZURE_CONFIG_DIR").map(Into::into).or_else(|| Some(std::env::home_dir()?.join(".azure")));
    let text = folder.and_then(|folder| std::fs::read_to_string(folder.join("azureProfile.json")).ok());
    let profile = serde_json::from_str::<Value>(text.unwrap_or_default().trim_start_matches('\u{feff}'));
    profile.is_ok_and(|profile| profile.pointer("/subscriptions/0").is_some())
}

pub(super) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    let connector = Connector::new(Http::new()?);
    let has_login = has_login();
    let mut builder = MicrosoftAzureBuilder::new().with_use_azure_cli(has_login);
    let renamed = AZURE_VARIABLES.into_iter().filter_map(|(name, key)| Some((key, setting(name)?)));
    let connection = connection_settings(&setting("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default());
    for (key, value) in variables("AZURE_")?.into_iter().chain(renamed).chain(connection) {
        builder = builder.with_config(key, value);
    }
    let builder =
        builder.with_container_name(&folder.bucket).with_http_connector(connector.clone()).with_retry(no_retries());
    let is_set = |key| builder.get_config_value(&key).is_some_and(|value| value != "false");
    if !is_set(AzureConfigKey::AccountName) && !is_set(AzureConfigKey::UseEmulator) {
        let message =
            "names a container, but not its account; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING";
        return Err(Error::invalid(message));
    }
    let is_set_up = [AzureConfigKey::ClientId, AzureConfigKey::MsiEndpoint, AzureConfigKey::UseAzureCli].map(is_set);
    let source = if is_set_up.contains(&true) { TokenSource::SetUp } else { TokenSource::PerhapsTheMachine };

    let store = builder.clone().build().map_err(misconfigured)?;
    let signed = first_token(&**store.credentials(), source, HOW_TO_LOG_IN)?.map(|found| {
        let credential = found?;
        connector.azure_credential.get_or_init(|| credential);
        Ok(Arc::new(store) as Arc<dyn Store>)
    });
    let anonymous = builder.with_skip_signature(true).build().map_err(misconfigured)?;
    Ok(Bucket::new(signed, Arc::new(anonymous), &folder.prefix, HOW_TO_LOG_IN))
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
