//! Trying again, with waits that grow.

use std::time::{Duration, Instant};

use http::StatusCode;
use mvr_data::{Result, RuleCode, progress};

use super::Failure;

/// The total [cost](cost_of) of the failures after which a transfer gives up.
const RETRY_BUDGET: u32 = 8;
/// The vendors' clients ask this often for a token.
const BRIEF_TRIES: usize = 5;
const FIRST_WAIT: Duration = if cfg!(test) { Duration::ZERO } else { Duration::from_millis(100) };
/// The longest wait before a retry. The Hub counts requests over five minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(360);
/// A longer wait is shown, so that it does not look like a hang.
const SILENT_WAIT: Duration = Duration::from_secs(5);
const WAITING: &str = "waiting for the server";
/// How often a file with the wrong bytes is fetched.
const FETCHES_OF_DAMAGED: usize = 4;

/// The failures of one transfer so far.
#[derive(Debug, Default)]
pub(super) struct Backoff {
    failures: u32,
    spent: u32,
}

/// How much of [`RETRY_BUDGET`] a failure uses: more if it is slow or likely to recur. `None` if a retry cannot help.
fn cost_of(failure: &Failure) -> Option<u32> {
    match failure {
        Failure::Interrupted(_) => Some(1),
        Failure::Stalled(_) => Some(2),
        Failure::Unreachable { .. } => Some(3),
        Failure::Refused(refusal) => match refusal.status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT => Some(1),
            // This is how servers refuse bytes that were changed on the way.
            StatusCode::BAD_REQUEST if refusal.is_upload && !refusal.is_denial() => Some(2),
            StatusCode::CONFLICT if refusal.is_busy() => Some(1),
            StatusCode::NOT_IMPLEMENTED => None,
            status => status.is_server_error().then_some(1),
        },
        Failure::NoLogin(_) | Failure::Other(_) => None,
    }
}

/// Whether the same request may succeed later.
pub(crate) fn is_transient(failure: &Failure) -> bool {
    cost_of(failure).is_some()
}

impl Backoff {
    /// How long to wait before the next try, if there is to be one.
    fn next_wait(&mut self, failure: &Failure) -> Option<Duration> {
        self.spent += cost_of(failure)?;
        // At random, so that parallel transfers do not all come back at once.
        let own_wait = (FIRST_WAIT * (1 << self.failures)).mul_f32(0.75 + fastrand::f32() / 2.0);
        self.failures += 1;
        let wait = own_wait.max(failure.refusal().and_then(|refusal| refusal.wait).unwrap_or_default());
        (self.spent <= RETRY_BUDGET && wait <= LONGEST_WAIT).then_some(wait)
    }

    /// Waits for the next try, or gives the failure back if there is to be none.
    pub(super) fn wait_after(&mut self, failure: Failure) -> Result<(), Failure> {
        let wait = self.next_wait(&failure).ok_or(failure)?;
        let stage = progress::current().stage().filter(|stage| wait > SILENT_WAIT && stage.name != WAITING);
        let Some(stage) = stage else { return Ok(sleep(wait)?) };
        progress::begin(WAITING, stage.unit, stage.total);
        progress::advance(stage.done)?;
        sleep(wait)?;
        let done = progress::current().stage().map_or(stage.done, |waiting| waiting.done);
        progress::begin(stage.name, stage.unit, stage.total);
        Ok(progress::advance(done)?)
    }
}

fn sleep(wait: Duration) -> Result<()> {
    let start = Instant::now();
    while let Some(left) = wait.checked_sub(start.elapsed()) {
        progress::check_cancelled()?;
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    Ok(())
}

/// Repeats a request until it succeeds, or its failures are not worth another try.
pub(crate) fn retrying<T>(mut request: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
    let mut backoff = Backoff::default();
    loop {
        match request() {
            Err(failure) => backoff.wait_after(failure)?,
            done => return done,
        }
    }
}

/// Repeats a request as [`retrying`] does, but for no more than two seconds of our own waits.
pub(crate) fn retrying_briefly<T>(mut request: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
    let mut backoff = Backoff::default();
    for _ in 1..BRIEF_TRIES {
        match request() {
            Err(failure) => backoff.wait_after(failure)?,
            done => return done,
        }
    }
    request()
}

/// Fetches something again while it fails its checksum, since it may have been changed on the way.
pub(crate) fn until_intact<T>(mut fetch: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..FETCHES_OF_DAMAGED {
        match fetch() {
            Err(error) if matches!(error.code(), Some(RuleCode::ChecksumMismatch | RuleCode::ChecksumInvalid)) => {}
            done => return done,
        }
    }
    fetch()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::refusal::Refusal;

    fn tries_for(failure: Failure) -> usize {
        let mut tries = 0;
        let result = retrying(|| -> Result<(), _> {
            tries += 1;
            Err(failure.clone())
        });
        assert!(result.is_err());
        tries
    }

    #[test]
    fn only_a_failure_that_may_pass_is_tried_again() {
        assert_eq!(tries_for(Failure::of_status(StatusCode::SERVICE_UNAVAILABLE)), 9);
        assert_eq!(tries_for(Failure::of_status(StatusCode::TOO_MANY_REQUESTS)), 9);
        assert_eq!(tries_for(Failure::Stalled(0.0)), 5);
        assert_eq!(tries_for(Failure::Unreachable { host: String::new(), cause: String::new() }), 3);
        for status in [StatusCode::FORBIDDEN, StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST] {
            assert_eq!(tries_for(Failure::of_status(status)), 1);
        }
    }

    #[test]
    fn the_servers_wait_is_kept_unless_it_is_past_all_reason() {
        let wait_for = |seconds| {
            let wait = Some(Duration::from_secs(seconds));
            let refusal = Refusal { status: StatusCode::TOO_MANY_REQUESTS, wait, ..Refusal::default() };
            Backoff::default().next_wait(&Failure::Refused(Box::new(refusal)))
        };
        assert_eq!(wait_for(290), Some(Duration::from_secs(290)));
        assert_eq!(wait_for(86_400), None);
    }
}
