//! Downloads a file, or a range of it, within a limit. A broken transfer resumes where it stopped.

use std::path::Path;

use futures::StreamExt;
use mvr_data::limits::{self, Limit};
use mvr_data::storage::writes::free_bytes;
use mvr_data::{Error, Result, progress};

use super::retry::Backoff;
use super::{Failure, Reply, Span, Transport, block_on};

/// The default limit for a file whose size the server declares. Without that, a reply may have no end.
const LARGEST_DECLARED_FILE: u64 = 64 << 30;
/// An attempt that brings this many bytes resets the count of failures.
const PROGRESS_BYTES: u64 = 256 << 10;
/// `ENOSPC`, which is the same on every Unix.
const DISK_FULL: i32 = 28;
const FETCHING: &str = "fetching";

/// How large a download may be. The list of a package's files gives no sizes.
#[derive(Debug, Clone, Copy)]
pub(crate) enum SizeLimit<'a> {
    /// For `package.sha256`.
    OneLine,
    /// For a file that is read into memory.
    Stated(Limit),
    /// For a range that is read into memory. A download ends with its range, so it needs no other limit.
    OfRange,
    /// For a file that is written into this folder.
    OnDisk(&'a Path),
}

impl SizeLimit<'_> {
    fn check(self, bytes: u64, is_declared: bool) -> Result<()> {
        let limit = match self {
            Self::OneLine if bytes > 128 => return Err(not_a_digest()),
            Self::OneLine | Self::OfRange => return Ok(()),
            Self::Stated(limit) => limit,
            Self::OnDisk(_) if is_declared => limits::DOWNLOAD_BYTES.at_least(LARGEST_DECLARED_FILE),
            Self::OnDisk(_) => limits::DOWNLOAD_BYTES,
        };
        limit.check(bytes, "its size in bytes")
    }

    fn check_room(self, bytes: u64) -> Result<()> {
        if let Self::OnDisk(folder) = self
            && let Some(free) = free_bytes(folder).filter(|&free| free < bytes)
        {
            let message = format!("has {bytes} bytes, but only {free} are free in {}", folder.display());
            return Err(Error::from(std::io::Error::from_raw_os_error(DISK_FULL)).within(message));
        }
        Ok(())
    }
}

/// Whether a write failed for lack of room, on the disk or within the user's quota.
pub(crate) fn is_disk_full(error: &Error) -> bool {
    let kind = error.raw_os_error().map(|code| std::io::Error::from_raw_os_error(code).kind());
    matches!(kind, Some(std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded))
}

/// The error for a `package.sha256` that holds something else. Some servers answer every request with a login page.
pub(crate) fn not_a_digest() -> Error {
    Error::invalid("is not a digest, so the address may lead to a web page and not to a package's files")
}

/// Starts a step of the watched work that counts fetched bytes.
pub(crate) fn begin_fetching() {
    progress::begin(FETCHING, "bytes", None);
}

/// Counts fetched bytes as progress, unless the work is at a step that counts something else.
pub(crate) fn count_fetched(bytes: u64) -> Result<()> {
    match progress::current().stage() {
        None => begin_fetching(),
        Some(stage) if stage.name == FETCHING && stage.unit == "bytes" => {}
        Some(_) => return progress::check_cancelled(),
    }
    progress::advance(bytes)
}

struct Download<'a> {
    /// The range that is still to be received.
    wanted: Span,
    limit: SizeLimit<'a>,
    sink: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    /// Whether the server has sent bytes from before those that were asked for.
    ignores_ranges: bool,
}

/// Gives `sink` each byte of `span` once, in order. They are not yet checked, and may be fewer than were asked for.
///
/// Returns whether the server sends ranges, as far as this download shows.
pub(crate) fn download(
    transport: &dyn Transport,
    path: &str,
    span: Span,
    limit: SizeLimit<'_>,
    sink: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<bool, Failure> {
    let mut download = Download { wanted: span, limit, sink, ignores_ranges: false };
    let mut backoff = Backoff::default();
    loop {
        let start = download.wanted.start;
        let Err(failure) = transport.get(path, download.wanted).and_then(|reply| download.receive(reply)) else {
            return Ok(!download.ignores_ranges);
        };
        if download.wanted.start - start >= PROGRESS_BYTES {
            backoff = Backoff::default();
        }
        backoff.wait_after(failure)?;
    }
}

impl Download<'_> {
    fn receive(&mut self, mut reply: Reply) -> Result<(), Failure> {
        if reply.start > self.wanted.start {
            return Err(Failure::Interrupted("the server sent a range that was not asked for".into()));
        }
        self.ignores_ranges |= reply.start < self.wanted.start;
        let declared_end = reply.length.map(|length| reply.start.saturating_add(length));
        let end = declared_end.unwrap_or(u64::MAX).min(self.wanted.end.unwrap_or(u64::MAX));
        if declared_end.is_some() {
            self.limit.check(end, true)?;
            self.limit.check_room(end.saturating_sub(self.wanted.start))?;
        }

        let mut position = reply.start;
        while let Some(chunk) = block_on(async { reply.body.next().await.transpose() })? {
            let chunk_start = position;
            position = position.saturating_add(chunk.len() as u64).min(end);
            self.limit.check(position, declared_end.is_some())?;
            if position > self.wanted.start {
                (self.sink)(&chunk[(self.wanted.start - chunk_start) as usize..(position - chunk_start) as usize])?;
                self.wanted.start = position;
            }
            count_fetched(chunk.len() as u64)?;
            if position == end {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::ErrorKind;

    use super::*;
    use crate::fixtures::{FakeServer, Fault};

    fn fetch(server: &FakeServer, span: Span, limit: SizeLimit<'_>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut sink = |chunk: &[u8]| {
            bytes.extend_from_slice(chunk);
            Ok(())
        };
        download(server, "file", span, limit, &mut sink).map_err(|failure| failure.explain("file", ""))?;
        Ok(bytes)
    }

    fn serving(length: usize) -> (FakeServer, Vec<u8>) {
        let content: Vec<_> = (0..length).map(|position| (position % 251) as u8).collect();
        let server = FakeServer::default();
        server.put("file", &content);
        (server, content)
    }

    const LIMIT: SizeLimit<'_> = SizeLimit::Stated(limits::LIST_BYTES);

    #[test]
    fn a_transfer_that_is_cut_again_and_again_moves_each_byte_once() {
        let (server, content) = serving(6 << 20);
        server.fail("file", Fault::CutAfter(300_000), usize::MAX);
        assert!(fetch(&server, Span::default(), LIMIT).unwrap() == content);
        assert_eq!(server.bytes_sent(), content.len());
    }

    #[test]
    fn a_transfer_that_makes_no_headway_is_given_up() {
        let (server, _) = serving(1000);
        server.fail("file", Fault::CutAfter(1), usize::MAX);
        assert_eq!(fetch(&server, Span::default(), LIMIT).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(server.requests().len(), 9);
    }

    #[test]
    fn a_range_is_cut_out_of_a_whole_file() {
        let (server, content) = serving(100_000);
        server.fail("file", Fault::IgnoresRange, usize::MAX);
        let part = fetch(&server, Span { start: 9_999, end: Some(50_001) }, LIMIT).unwrap();
        assert!(part == content[9_999..50_001]);
    }

    #[test]
    fn a_reply_without_end_is_refused() {
        let (server, _) = serving(10);
        server.fail("file", Fault::Endless, usize::MAX);
        let error = fetch(&server, Span::default(), SizeLimit::Stated(limits::MANIFEST_BYTES)).unwrap_err();
        assert!(error.to_string().starts_with("file: its size in bytes is past the limit"), "{error}");
    }

    #[test]
    fn a_declared_size_past_the_limit_is_refused_before_any_byte() {
        let (server, _) = serving(10);
        server.fail("file", Fault::Declares(1 << 40), usize::MAX);
        let error = fetch(&server, Span::default(), SizeLimit::OnDisk(Path::new("."))).unwrap_err();
        assert!(error.message().contains("MVR_DATA_MAX_DOWNLOAD_BYTES"), "{error}");
        assert_eq!(server.bytes_sent(), 0);
        let error = SizeLimit::OnDisk(Path::new(".")).check_room(u64::MAX).unwrap_err();
        assert!(error.message().contains("are free"), "{error}");
    }
}
