//! Finds the credentials that `aws` would use: variables, profiles, SSO, a process, a role or the instance's own.
//!
//! `object_store` reads no `~/.aws`, so `reqsign` does the search. It reaches the system through [`System`].

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use mvr_data::text::quoted;
use mvr_data::threads::locked;
use mvr_data::{Result, progress};
use object_store::CredentialProvider;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use reqsign_aws_core::{Credential, DefaultCredentialProvider};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, FileRead, HttpSend, ProvideCredential, SigningCredential, StaticEnv,
};
use ring::{digest, hmac};

use super::aws_settings::{AwsSettings, with_plain_titles};
use super::token::Signed;
use crate::net::{Failure, Http, block_on, collect};

const LARGEST_REPLY: usize = 1 << 20;

pub(super) fn find_credentials(settings: &AwsSettings, http: &Http) -> Result<Signed<AwsCredentialProvider>> {
    let system = System(http.clone());
    let context = Context::new()
        .with_env(StaticEnv { home_dir: std::env::home_dir(), envs: settings.variables.clone() })
        .with_file_read(system.clone())
        .with_http_send(system.clone())
        .with_command_execute(system.clone())
        .with_crypto(system);
    let search = DefaultCredentialProvider::new();
    let unusable = |cause: String| {
        Failure::NoLogin(format!(
            "{cause}; check with `aws sts get-caller-identity`, or log in again with `aws sso login`"
        ))
    };
    let found = block_on(async {
        search
            .provide_credential(&context)
            .await
            .map_err(|cause| unusable(format!("those found cannot be used: {cause}")))
    });
    progress::check_cancelled()?;
    let renewing = |credential| Arc::new(Renewing { context, search, current: Mutex::new(credential) }) as _;
    let profile = settings.variables.get("AWS_PROFILE");
    let lacking = || profile.map(|name| Err(unusable(format!("the AWS profile {} gives none", quoted(name)))));
    Ok(found.transpose().map(|found| found.map(renewing)).or_else(lacking))
}

/// Searches again when the credentials are about to expire, as they may during a long transfer.
#[derive(Debug)]
struct Renewing {
    context: Context,
    search: DefaultCredentialProvider,
    current: Mutex<Credential>,
}

#[async_trait]
impl CredentialProvider for Renewing {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let is_valid = locked(&self.current).is_valid();
        // If the search fails, the server says that the old ones have expired.
        if !is_valid && let Ok(Some(renewed)) = self.search.provide_credential(&self.context).await {
            *locked(&self.current) = renewed;
        }
        let Credential { access_key_id, secret_access_key, session_token, .. } = locked(&self.current).clone();
        Ok(Arc::new(AwsCredential { key_id: access_key_id, secret_key: secret_access_key, token: session_token }))
    }
}

#[derive(Debug, Clone)]
struct System(Http);

impl FileRead for System {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        Ok(with_plain_titles(&std::fs::read_to_string(path)?).into_bytes())
    }
}

impl HttpSend for System {
    async fn http_send(&self, request: http::Request<Bytes>) -> reqsign_core::Result<http::Response<Bytes>> {
        let failed = |failure: Failure| reqsign_core::Error::unexpected(failure.to_string());
        let (head, body) = self.0.send(request).await.map_err(failed)?.into_parts();
        Ok(http::Response::from_parts(head, collect(body, LARGEST_REPLY).await.map_err(failed)?))
    }
}

impl CommandExecute for System {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        args: &'a [&'a str],
    ) -> reqsign_core::Result<CommandOutput> {
        let output = std::process::Command::new(program).args(args).output()?;
        Ok(CommandOutput { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr: output.stderr })
    }
}

fn to_array<const N: usize>(digest: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    digest.as_ref().try_into().map_err(|_| reqsign_core::Error::unexpected("a digest has the wrong length"))
}

impl CryptoProvider for System {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        to_array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        to_array(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        to_array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        to_array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}
