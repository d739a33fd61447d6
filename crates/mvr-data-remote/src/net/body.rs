//! The bodies of requests and replies, watched for stalls.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use mvr_data::Error;
use mvr_data::threads::locked;
use tokio::time::timeout;

use super::Failure;

/// A reply that brings fewer bytes than this within the timeout has stalled, so a trickle cannot go on forever.
const LEAST_BYTES: usize = 16 << 10;
/// A server that joins an upload's parts sends only spaces meanwhile. This many timeouts may pass like that.
const TIMEOUTS_OF_SLOW_WORK: u32 = 60;
const UPLOAD_CHUNK_BYTES: usize = 256 << 10;

pub(crate) type Body = BoxStream<'static, Result<Bytes, Failure>>;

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
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// A body that records when the connection last took a piece of it. A slow upload is then not taken for a stall.
pub(super) fn watched_upload(body: Bytes, last_activity: Arc<Mutex<Instant>>) -> reqwest::Body {
    let chunks = (0..body.len()).step_by(UPLOAD_CHUNK_BYTES).map(move |start| {
        *locked(&last_activity) = Instant::now();
        Ok::<_, Failure>(body.slice(start..body.len().min(start + UPLOAD_CHUNK_BYTES)))
    });
    reqwest::Body::wrap_stream(stream::iter(chunks))
}

/// A body that fails if it stalls. Only the time spent waiting for the server counts.
///
/// If the server `is_working` on the request while it replies, any byte shows for a long while that it still is.
pub(super) fn watched_download(response: reqwest::Response, stall_timeout: Duration, is_working: bool) -> Body {
    let longest_trickle = stall_timeout * if is_working { TIMEOUTS_OF_SLOW_WORK } else { 1 };
    let next_chunk = move |(mut response, mut waited, mut received): (reqwest::Response, Duration, usize)| async move {
        let start = Instant::now();
        let chunk = timeout(longest_trickle.saturating_sub(waited).min(stall_timeout), response.chunk()).await;
        let chunk = chunk.map_err(|_| Failure::Stalled(stall_timeout.as_secs_f32()))?;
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
