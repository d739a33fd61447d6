//! Lets `object_store` make its requests through our client, so that all servers share its limits and retries.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::TryStreamExt;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use md5::{Digest, Md5};
use mvr_data::{Error, ErrorKind};
use object_store::azure::{AzureAuthorizer, AzureCredential};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientOptions, RetryConfig};

use crate::net::{Failure, Http, Request, collect, header};

/// The most that is read of a listing, or of any other reply but a file.
const LARGEST_REPLY: usize = 16 << 20;

/// Marks a request for a file's bytes, whose size the caller limits.
#[derive(Debug, Clone)]
pub(super) struct IsDownload;

#[derive(Debug, Clone)]
pub(super) struct Connector {
    http: Http,
    /// The credential that signs an upload to Azure again, once its digest has been added.
    pub(super) azure_credential: Arc<OnceLock<Arc<AzureCredential>>>,
}

/// Turns off `object_store`'s retries, which would ignore a server's `Retry-After` and not stop on cancellation.
pub(super) fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

/// Converts an error in a cloud's settings.
pub(super) fn misconfigured(error: object_store::Error) -> Error {
    Error::invalid(format!("the settings for this cloud cannot be used: {error}"))
}

/// Our own failure among the causes of one of `object_store`'s.
pub(super) fn own_failure(error: &object_store::Error) -> Option<Failure> {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref()).cloned()
}

/// The text of one of `object_store`'s errors, which may hold a signed URL.
pub(super) fn without_signature(error: &object_store::Error) -> String {
    error.to_string().split('?').next().unwrap_or_default().to_owned()
}

pub(super) fn to_failure(error: object_store::Error) -> Failure {
    if let Some(own) = own_failure(&error) {
        return own;
    }
    match error {
        object_store::Error::NotFound { .. } => Failure::of_status(StatusCode::NOT_FOUND),
        object_store::Error::AlreadyExists { .. } => Failure::of_status(StatusCode::CONFLICT),
        other => Failure::Interrupted(without_signature(&other)),
    }
}

fn carried(failure: Failure) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, failure)
}

impl Connector {
    pub(super) fn new(http: Http) -> Self {
        Self { http, azure_credential: Arc::default() }
    }

    /// Makes the server refuse an upload that was changed on the way. S3's signature already covers the bytes.
    fn add_digest(&self, request: Request) -> Result<Request, Failure> {
        let is_covered = header(request.headers(), "x-amz-content-sha256").is_some_and(|digest| digest.len() == 64);
        if request.method() != Method::PUT || is_covered {
            return Ok(request);
        }
        let unsignable = |cause: &dyn std::error::Error| Error::new(ErrorKind::Io, cause);
        let digest = HeaderValue::try_from(BASE64_STANDARD.encode(Md5::digest(request.body())));
        let (mut head, body) = request.into_parts();
        head.headers.insert("content-md5", digest.map_err(|cause| unsignable(&cause))?);

        // Azure's shared key signs that header too.
        let signer = header(&head.headers, "authorization").and_then(|value| value.strip_prefix("SharedKey "));
        let account = signer.and_then(|signer| signer.split(':').next()).map(String::from);
        if let Some(account) = account
            && let Some(credential) = self.azure_credential.get()
        {
            head.headers.remove(AUTHORIZATION);
            let mut signed = HttpRequest::from_parts(head, body.clone().into());
            AzureAuthorizer::new(credential, &account)
                .try_authorize(&mut signed)
                .map_err(|cause| unsignable(&cause))?;
            (head, _) = signed.into_parts();
        }
        Ok(Request::from_parts(head, body))
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Connector {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_download = request.extensions().get::<IsDownload>().is_some();
        let (head, body) = request.into_parts();
        let request = self.add_digest(Request::from_parts(head, body.collect().await?.to_bytes())).map_err(carried)?;
        let (head, body) = self.http.send_expecting_success(request).await.map_err(carried)?.into_parts();
        let body = if is_download {
            let frames = body.map_ok(http_body::Frame::data).map_err(carried);
            HttpResponseBody::new(StreamBody::new(sync_wrapper::SyncStream::new(frames)))
        } else {
            collect(body, LARGEST_REPLY).await.map_err(carried)?.into()
        };
        Ok(HttpResponse::from_parts(head, body))
    }
}
