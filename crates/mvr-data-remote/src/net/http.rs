//! The one HTTP client. It notices stalls, bounds what it reads, and keeps a token to its own host.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use http::header::{AUTHORIZATION, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use mvr_data::internal::text::quoted;
use mvr_data::internal::threads::locked;
use mvr_data::{Error, ErrorKind, Result};
use tokio::time::timeout;
use url::{Origin, Url};

use super::{Failure, Refusal, Span, block_on, setting};

const TIMEOUT_VARIABLE: &str = "MVR_DATA_TIMEOUT_SECONDS";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// These answer at once on a cloud's machines, and not at all elsewhere.
const METADATA_HOSTS: [&str; 2] = ["169.254.169.254", "metadata.google.internal"];
const METADATA_TIMEOUT: Duration = Duration::from_secs(1);
/// A reply that brings less than this within the timeout has stalled. So a trickle cannot go on for good.
const LEAST_BYTES: usize = 16 << 10;
const UPLOAD_CHUNK_BYTES: usize = 256 << 10;
const MOST_REDIRECTS: usize = 10;

pub(crate) type Body = BoxStream<'static, Result<Bytes, Failure>>;
pub(crate) type Request = http::Request<Bytes>;
pub(crate) type Response = http::Response<Body>;

/// A token, and the only place that may see it.
pub(crate) struct Bearer {
    pub(crate) origin: Origin,
    pub(crate) header: HeaderValue,
}

/// It belongs to one process, since its connections do.
#[derive(Debug, Clone)]
pub(crate) struct Http {
    client: reqwest::Client,
    timeout: Duration,
    has_connected: Arc<AtomicBool>,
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

/// A whole body, of at most `most_bytes`.
pub(crate) async fn collect(mut body: Body, most_bytes: usize) -> Result<Bytes, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = body.try_next().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most_bytes {
            let message = format!("the server's reply is past the limit of {most_bytes} bytes");
            return Err(Error::invalid(message).into());
        }
    }
    Ok(bytes.into())
}

/// The innermost cause, such as `Connection refused`. The outer ones repeat the URL.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

fn configured_timeout() -> Result<Duration> {
    let Some(text) = setting(TIMEOUT_VARIABLE) else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse::<f32>().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    let mistyped = || Error::invalid(format!("{TIMEOUT_VARIABLE} must be a positive number, not {}", quoted(&text)));
    seconds.map(Duration::from_secs_f32).ok_or_else(mistyped)
}

impl Http {
    /// A client with the usual proxy variables and the system's certificates.
    pub(crate) fn new() -> Result<Self> {
        #[allow(deprecated, reason = "the core uses ring already, and the other provider is a large C library")]
        let _the_program_may_have_its_own = rustls::crypto::ring::default_provider().install_default();
        let timeout = configured_timeout()?;
        let client = reqwest::Client::builder()
            .user_agent(concat!("mvr-data/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(timeout / 2)
            .build();
        let unusable = |error| Error::new(ErrorKind::Io, format!("cannot use the network: {}", root_cause(error)));
        Ok(Self { client: client.map_err(unusable)?, timeout, has_connected: Arc::default() })
    }

    /// Sends a request once, and gives the reply whatever its status.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, Failure> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(bad_url)?;
        let host = url.origin().ascii_serialization();
        let is_metadata = METADATA_HOSTS.contains(&url.host_str().unwrap_or_default());
        let patience = if is_metadata {
            METADATA_TIMEOUT
        } else if head.method == Method::POST {
            // A commit, or the joining of an upload's parts, keeps the server busy for a while.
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
            let left = patience.checked_sub(idle).ok_or(Failure::Stalled(patience))?;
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

        let status = incoming.status();
        let headers = std::mem::take(incoming.headers_mut());
        let mut response = Response::new(watched_download(incoming, self.timeout));
        *response.status_mut() = status;
        *response.headers_mut() = headers;
        Ok(response)
    }

    /// [`Self::send`], with any status but a success as a failure.
    pub(crate) async fn send_expecting_success(&self, request: Request) -> Result<Response, Failure> {
        let is_upload = request.method() == Method::PUT;
        require_success(self.send(request).await?, is_upload, None).await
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
                return block_on(require_success(response, request.method() == Method::PUT, bearer));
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

/// A body that records when the connection last took a piece of it. A slow upload is then not taken for a stall.
fn watched_upload(body: Bytes, last_activity: Arc<Mutex<Instant>>) -> reqwest::Body {
    let chunks = (0..body.len()).step_by(UPLOAD_CHUNK_BYTES).map(move |start| {
        *locked(&last_activity) = Instant::now();
        Ok::<_, Failure>(body.slice(start..body.len().min(start + UPLOAD_CHUNK_BYTES)))
    });
    reqwest::Body::wrap_stream(stream::iter(chunks))
}

/// A body that fails if it stalls. Only the time spent waiting for the server counts.
fn watched_download(response: reqwest::Response, patience: Duration) -> Body {
    let next_chunk = move |(mut response, mut waited, mut received): (reqwest::Response, Duration, usize)| async move {
        let start = Instant::now();
        let chunk = timeout(patience.saturating_sub(waited), response.chunk()).await;
        let chunk = chunk.map_err(|_| Failure::Stalled(patience))?;
        let Some(chunk) = chunk.map_err(|error| Failure::Interrupted(root_cause(error)))? else { return Ok(None) };
        waited += start.elapsed();
        received += chunk.len();
        if received >= LEAST_BYTES {
            waited = Duration::ZERO;
            received = 0;
        }
        Ok(Some((chunk, (response, waited, received))))
    };
    stream::try_unfold((response, Duration::ZERO, 0), next_chunk).boxed()
}

async fn require_success(response: Response, is_upload: bool, bearer: Option<&Bearer>) -> Result<Response, Failure> {
    if response.status().is_success() {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let body = collect(body, LEAST_BYTES).await.unwrap_or_default();
    let token = bearer.and_then(|bearer| bearer.header.to_str().ok()?.strip_prefix("Bearer "));
    let refusal = read_refusal(head.status, &head.headers, &String::from_utf8_lossy(&body), token);
    Err(Failure::Refused(Box::new(Refusal { is_upload, ..refusal })))
}

/// Takes only the code from a cloud's XML, since the rest may repeat the request's credentials.
fn read_refusal(status: StatusCode, headers: &HeaderMap, body: &str, token: Option<&str>) -> Refusal {
    let without_token = |text: &str| token.map_or(text.to_owned(), |token| text.replace(token, "…"));
    let xml_code = || Some(body.split_once("<Code>")?.1.split_once('<')?.0);
    let code = header(headers, "x-error-code").or_else(xml_code).filter(|code| code.len() < 64);
    let retry_after = header(headers, "retry-after");
    let rate_limit = || header(headers, "ratelimit")?.split([';', ',']).find_map(|part| part.trim().strip_prefix("t="));
    // The Hub sends its rate limit with every reply, and it is the cause only of a 429.
    let seconds = retry_after.or_else(|| rate_limit().filter(|_| status == StatusCode::TOO_MANY_REQUESTS));
    Refusal {
        status,
        code: code.map(without_token),
        message: header(headers, "x-error-message").map(|message| quoted(&without_token(message))),
        wait: seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs),
        bucket_region: header(headers, "x-amz-bucket-region").map(String::from),
        is_upload: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16, headers: &[(&'static str, &str)], body: &str) -> Refusal {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        read_refusal(status.try_into().unwrap(), &headers, body, Some("hf_SECRET"))
    }

    #[test]
    fn a_wait_is_read_from_either_header() {
        let rate_limit = [("ratelimit", "\"resolvers\";r=0;t=42")];
        assert_eq!(refusal(429, &rate_limit, "").wait, Some(Duration::from_secs(42)));
        assert_eq!(refusal(503, &rate_limit, "").wait, None);
        assert_eq!(refusal(503, &[("retry-after", "7")], "").wait, Some(Duration::from_secs(7)));
    }

    #[test]
    fn a_refusal_repeats_no_credentials() {
        let from_hub = refusal(401, &[("x-error-message", "Bad token hf_SECRET")], "");
        assert_eq!(from_hub.to_string(), "401 Unauthorized, \"Bad token …\"");
        let from_s3 = refusal(400, &[], "<Error><Code>InvalidToken</Code><Token-0>SECRET</Token-0></Error>");
        assert_eq!(from_s3.to_string(), "400 Bad Request, InvalidToken");
    }

    #[test]
    fn a_file_name_cannot_change_the_url() {
        let folder = Url::parse("http://host/a/").unwrap();
        assert_eq!(below(&folder, ["b c?#", "%2e%2e"]).as_str(), "http://host/a/b%20c%3F%23/%252e%252e");
    }
}
