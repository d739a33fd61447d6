//! Connects to a bucket of Google Cloud Storage.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use http::HeaderValue;
use mvr_data::Result;
use mvr_data::text::quoted;
use mvr_data::threads::locked;
use object_store::CredentialProvider;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use serde::Deserialize;
use serde_json::Value;

use super::bucket::{Bucket, Store};
use super::connector::{Connector, misconfigured, no_retries};
use super::settings::variables;
use super::token::{TokenSource, first_token};
use crate::address::BucketFolder;
use crate::net::{Failure, Http, collect, request, setting};

const HOW_TO_LOG_IN: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";
/// The kinds of credentials that `object_store` reads. `gcloud` is asked for the other four's tokens.
const KINDS_OF_OBJECT_STORE: [&str; 2] = ["service_account", "authorized_user"];
/// A token from `gcloud` or the machine is good for at least this long.
const TOKEN_LIFETIME: Duration = Duration::from_secs(180);
const LARGEST_REPLY: usize = 1 << 20;

/// The file of application default credentials, if there is one.
fn credentials_file() -> Option<PathBuf> {
    let folder =
        setting("CLOUDSDK_CONFIG").map(Into::into).or_else(|| Some(std::env::home_dir()?.join(".config/gcloud")));
    let saved = folder.map(|folder| folder.join("application_default_credentials.json")).filter(|file| file.exists());
    setting("GOOGLE_APPLICATION_CREDENTIALS").map(Into::into).or(saved)
}

fn kind_of(file: &Path) -> Option<String> {
    let credentials: Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    credentials["type"].as_str().map(String::from)
}

pub(super) fn connect(folder: &BucketFolder) -> Result<Bucket> {
    use GoogleConfigKey::{BearerToken, ServiceAccount, ServiceAccountKey};

    let http = Http::new()?;
    let (keys, others): (Vec<_>, Vec<_>) = variables("GOOGLE_")?
        .into_iter()
        .partition(|(key, _)| matches!(key, BearerToken | ServiceAccount | ServiceAccountKey));
    let with_settings = |builder, settings: Vec<_>| {
        settings
            .into_iter()
            .fold(builder, |builder: GoogleCloudStorageBuilder, (key, value)| builder.with_config(key, value))
    };
    let builder = with_settings(GoogleCloudStorageBuilder::new(), others)
        .with_bucket_name(&folder.bucket)
        .with_http_connector(Connector::new(http.clone()))
        .with_retry(no_retries());
    // With a token, the builder reads no file of credentials.
    let anonymous = builder.clone().with_bearer_token("").with_skip_signature(true).build().map_err(misconfigured)?;

    let asking = |issuer| Arc::new(Renewing { issuer, current: Mutex::default() });
    let (builder, source) = match credentials_file() {
        _ if !keys.is_empty() => (with_settings(builder, keys), TokenSource::SetUp),
        Some(file) => match kind_of(&file).filter(|kind| !KINDS_OF_OBJECT_STORE.contains(&kind.as_str())) {
            Some(kind) => (builder.with_credentials(asking(Issuer::Gcloud { kind })), TokenSource::SetUp),
            None => (builder.with_application_credentials(file.to_string_lossy()), TokenSource::SetUp),
        },
        None => (builder.with_credentials(asking(Issuer::Machine(http))), TokenSource::PerhapsTheMachine),
    };
    let signed = match builder.build() {
        Ok(store) => first_token(&**store.credentials(), source, HOW_TO_LOG_IN)?
            .map(|found| found.map(|_| Arc::new(store) as Arc<dyn Store>)),
        Err(cause) => Some(Err(Failure::NoLogin(format!("those found cannot be used: {cause}; {HOW_TO_LOG_IN}")))),
    };
    Ok(Bucket::new(signed, Arc::new(anonymous), &folder.prefix, HOW_TO_LOG_IN))
}

#[derive(Debug)]
enum Issuer {
    /// The metadata service. `object_store` would ask it under two names, and report only the second's failure.
    Machine(Http),
    /// The `gcloud` command, for credentials of this kind.
    Gcloud { kind: String },
}

#[derive(Deserialize)]
struct TokenReply {
    access_token: String,
}

impl Issuer {
    async fn token(&self) -> Result<String, Failure> {
        match self {
            Self::Machine(http) => token_of_machine(http).await,
            Self::Gcloud { kind } => token_of_gcloud().map_err(|cause| {
                Failure::NoLogin(format!("credentials of the type {} need `gcloud`, which {cause}", quoted(kind)))
            }),
        }
    }
}

async fn token_of_machine(http: &Http) -> Result<String, Failure> {
    let host = setting("GCE_METADATA_HOST").or_else(|| setting("GCE_METADATA_ROOT"));
    let host = host.as_deref().unwrap_or("metadata.google.internal");
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let mut question = request(http::Method::GET, &url, Default::default())?;
    question.headers_mut().insert("metadata-flavor", HeaderValue::from_static("Google"));
    let body = collect(http.send_expecting_success(question).await?.into_body(), LARGEST_REPLY).await?;
    let reply = serde_json::from_slice::<TokenReply>(&body);
    Ok(reply.map_err(|_| Failure::NoLogin("the metadata service sent something else".into()))?.access_token)
}

fn token_of_gcloud() -> Result<String, String> {
    let output =
        std::process::Command::new("gcloud").args(["auth", "application-default", "print-access-token"]).output();
    match output.map_err(|cause| format!("cannot be run: {cause}"))? {
        output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        output => Err(format!("says {}", quoted(String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

/// Asks its issuer again when the token may be about to expire.
#[derive(Debug)]
struct Renewing {
    issuer: Issuer,
    current: Mutex<Option<(Instant, Arc<GcpCredential>)>>,
}

#[async_trait]
impl CredentialProvider for Renewing {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        if let Some((_, credential)) =
            locked(&self.current).clone().filter(|(since, _)| since.elapsed() < TOKEN_LIFETIME)
        {
            return Ok(credential);
        }
        let carried = |failure| object_store::Error::Generic { store: "GCS", source: Box::new(failure) };
        let credential = Arc::new(GcpCredential { bearer: self.issuer.token().await.map_err(carried)? });
        *locked(&self.current) = Some((Instant::now(), credential.clone()));
        Ok(credential)
    }
}
