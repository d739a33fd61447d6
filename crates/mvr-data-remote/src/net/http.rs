//! The one HTTP client. It notices stalls, bounds what it reads, and keeps a token to its own host.

use std::path::Path;
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderValue, Method};
use mvr_data::error::InFile;
use mvr_data::text::quoted;
use mvr_data::threads::locked;
use mvr_data::{Error, ErrorKind, Result};
use tokio::time::timeout;
use url::{Origin, Url};

use super::body::{Body, collect, root_cause, watched_download, watched_upload};
use super::refusal::{Refusal, read_refusal};
use super::{Failure, Span, block_on};

const TIMEOUT_VARIABLE: &str = "MVR_DATA_TIMEOUT_SECONDS";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// The hosts of cloud metadata services. They answer at once on a cloud's machines, and not at all elsewhere.
const METADATA_HOSTS: [&str; 2] = ["169.254.169.254", "metadata.google.internal"];
const METADATA_TIMEOUT: Duration = Duration::from_secs(1);
const LARGEST_REFUSAL: usize = 16 << 10;
const MOST_REDIRECTS: usize = 10;

pub(crate) type Request = http::Request<Bytes>;
pub(crate) type Response = http::Response<Body>;

/// A token, and the only place that may see it.
#[derive(Clone)]
pub(crate) struct Bearer {
    pub(crate) origin: Origin,
    pub(crate) header: HeaderValue,
}

/// An HTTP client. It belongs to one process, since its connections do.
#[derive(Debug, Clone)]
pub(crate) struct Http {
    client: reqwest::Client,
    timeout: Duration,
    has_connected: Arc<AtomicBool>,
}

/// An environment variable, unless it is empty.
pub(crate) fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// `url` with more segments in its path, each escaped.
pub(crate) fn below<'a>(url: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn bad_url<E>(_: E) -> Failure {
    Error::new(ErrorKind::Io, "a URL for this request is malformed").into()
}

pub(crate) fn request(method: Method, url: &str, body: Bytes) -> Result<Request, Failure> {
    http::Request::builder().method(method).uri(url).body(body).map_err(bad_url)
}

pub(crate) fn get_request(url: &Url, span: Span) -> Result<Request, Failure> {
    let mut get = request(Method::GET, url.as_str(), Bytes::new())?;
    if span != Span::default() {
        let last = span.end.map(|end| end.saturating_sub(1).to_string()).unwrap_or_default();
        get.headers_mut().insert(RANGE, format!("bytes={}-{last}", span.start).parse().map_err(bad_url)?);
    }
    Ok(get)
}

/// Names the host of a failed connection. A proxy is named only by its variable, since its URL may hold a password.
fn host_or_proxy(url: &Url) -> String {
    let host = url.origin().ascii_serialization();
    let variable = format!("{}_proxy", url.scheme());
    match [variable.to_ascii_uppercase(), variable].into_iter().find(|name| setting(name).is_some()) {
        Some(name) => format!("{host}, or the proxy in {name}"),
        None => host,
    }
}

fn configured_timeout() -> Result<Duration> {
    let Some(text) = setting(TIMEOUT_VARIABLE) else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse::<f32>().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    let mistyped = || Error::invalid(format!("{TIMEOUT_VARIABLE} must be a positive number, not {}", quoted(&text)));
    seconds.map(Duration::from_secs_f32).ok_or_else(mistyped)
}

fn read_certificates(bundle: &Path) -> Result<Vec<reqwest::Certificate>> {
    let certificates = reqwest::Certificate::from_pem_bundle(&std::fs::read(bundle)?).ok();
    certificates.filter(|found| !found.is_empty()).ok_or_else(|| Error::invalid("holds no certificates in PEM form"))
}

impl Http {
    /// A client with the usual proxy variables and the system's certificates.
    pub(crate) fn new() -> Result<Self> {
        Self::trusting(None)
    }

    /// A client that trusts only the certificates in the file `bundle`, if that is given.
    pub(crate) fn trusting(bundle: Option<&Path>) -> Result<Self> {
        // This fails if the program has installed a provider of its own, which serves as well.
        #[allow(deprecated, reason = "the core uses ring already, and the other provider is a large C library")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let timeout = configured_timeout()?;
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("mvr-data/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            // A request that names no encoding accepts any, and digests and ranges are of the plain bytes.
            .default_headers(HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("identity"))]))
            .connect_timeout(timeout / 2);
        if let Some(bundle) = bundle {
            builder = builder.tls_certs_only(read_certificates(bundle).in_file(bundle)?);
        }
        let unusable = |error| Error::new(ErrorKind::Io, format!("cannot use the network: {}", root_cause(error)));
        Ok(Self { client: builder.build().map_err(unusable)?, timeout, has_connected: Arc::default() })
    }

    /// Sends a request once, and gives the reply whatever its status.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, Failure> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(bad_url)?;
        let host = host_or_proxy(&url);
        let is_metadata = METADATA_HOSTS.contains(&url.host_str().unwrap_or_default());
        // A commit, or the joining of an upload's parts, keeps the server busy for a while.
        let is_slow_work = head.method == Method::POST;
        let stall_timeout = if is_metadata {
            METADATA_TIMEOUT
        } else if is_slow_work {
            self.timeout * 4
        } else {
            self.timeout
        };

        let last_activity = Arc::new(Mutex::new(Instant::now()));
        let mut outgoing = self.client.request(head.method.clone(), url).headers(head.headers);
        if head.method != Method::GET && head.method != Method::HEAD {
            let length = HeaderMap::from_iter([(CONTENT_LENGTH, body.len().into())]);
            outgoing = outgoing.headers(length).body(watched_upload(body, last_activity.clone()));
        }
        let mut sending = pin!(outgoing.send());
        let sent = loop {
            let idle = locked(&last_activity).elapsed();
            let left = stall_timeout.checked_sub(idle).ok_or(Failure::Stalled(stall_timeout.as_secs_f32()))?;
            if let Ok(sent) = timeout(left, &mut sending).await {
                break sent;
            }
        };
        let mut incoming = sent.map_err(|error| {
            if error.is_connect() && !self.has_connected.load(Relaxed) {
                return Failure::Unreachable { host, cause: root_cause(error) };
            }
            Failure::Interrupted(root_cause(error))
        })?;
        self.has_connected.fetch_or(!is_metadata, Relaxed);

        let mut head = http::Response::new(());
        *head.status_mut() = incoming.status();
        *head.headers_mut() = std::mem::take(incoming.headers_mut());
        Ok(head.map(|()| watched_download(incoming, stall_timeout, is_slow_work)))
    }

    /// Sends a request once, and fails unless its status is a success.
    pub(crate) async fn send_expecting_success(&self, request: Request) -> Result<Response, Failure> {
        let is_upload = request.method() == Method::PUT;
        let authorization = request.headers().get(AUTHORIZATION).cloned();
        require_success(self.send(request).await?, is_upload, authorization.as_ref()).await
    }

    /// Sends a request, follows its redirects and requires a success. `observe` sees the headers of each reply.
    pub(crate) fn follow(
        &self,
        mut request: Request,
        bearer: Option<&Bearer>,
        observe: impl Fn(&HeaderMap),
    ) -> Result<Response, Failure> {
        for _ in 0..=MOST_REDIRECTS {
            let url = Url::parse(&request.uri().to_string()).map_err(bad_url)?;
            let mut hop = request.clone();
            if let Some(bearer) = bearer.filter(|bearer| bearer.origin == url.origin()) {
                hop.headers_mut().insert(AUTHORIZATION, bearer.header.clone());
            }
            let response = block_on(self.send(hop))?;
            observe(response.headers());
            let location = header(response.headers(), "location").filter(|_| response.status().is_redirection());
            let Some(location) = location else {
                let authorization = bearer.map(|bearer| &bearer.header);
                return block_on(require_success(response, request.method() == Method::PUT, authorization));
            };
            let mut next = url.join(location).map_err(bad_url)?;
            next.set_fragment(None);
            if url.scheme() == "https" && next.scheme() != "https" {
                return Err(Error::new(ErrorKind::Io, "the server redirects from https to a plain connection").into());
            }
            *request.uri_mut() = next.as_str().parse().map_err(bad_url)?;
        }
        Err(Error::new(ErrorKind::Io, "the server redirects without end").into())
    }
}

async fn require_success(
    response: Response,
    is_upload: bool,
    authorization: Option<&HeaderValue>,
) -> Result<Response, Failure> {
    if response.status().is_success() {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let body = collect(body, LARGEST_REFUSAL).await.unwrap_or_default();
    let token = authorization.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let refusal = read_refusal(head.status, &head.headers, &String::from_utf8_lossy(&body), token);
    Err(Failure::Refused(Box::new(Refusal { is_upload, ..refusal })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_cannot_change_the_url() {
        let folder = Url::parse("http://host/a/").unwrap();
        assert_eq!(below(&folder, ["b c?#", "%2e%2e"]).as_str(), "http://host/a/b%20c%3F%23/%252e%252e");
    }
}
