//! The server behind an address.

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use mvr_data::checksum::Hasher;
use mvr_data::error::InFile;
use mvr_data::format::names::{Digest, MANIFEST};
use mvr_data::threads::{PerProcess, locked};
use mvr_data::{Error, Result, RuleCode, limits};

use crate::address::{Address, Place};
use crate::cloud;
use crate::hub::Hub;
use crate::net::{Failure, Http, SizeLimit, Span, Transport, download, until_intact};
use crate::web::WebServer;

pub(crate) struct Server {
    pub(crate) address: Address,
    /// Made on first use, so that a package in the cache needs no network and no credentials.
    transport: PerProcess<Mutex<Option<Arc<dyn Transport>>>>,
    /// Whether the transport was given, and so cannot be made again.
    has_fixed_transport: bool,
    ignores_ranges: AtomicBool,
}

impl Server {
    pub(crate) fn new(address: Address) -> Self {
        Self {
            address,
            transport: PerProcess::default(),
            has_fixed_transport: false,
            ignores_ranges: AtomicBool::new(false),
        }
    }

    /// A server that this process reaches through `transport`.
    pub(crate) fn through(address: Address, transport: Arc<dyn Transport>) -> Self {
        let server = Self { has_fixed_transport: true, ..Self::new(address) };
        server.transport.get_or_init(|| Mutex::new(Some(transport.clone())));
        server
    }

    /// A server that shares this one's transport, and whose address is pinned to the package with this digest.
    pub(super) fn pinned_to(&self, digest: Digest) -> Result<Self> {
        let transport = self.transport().in_file(self.address.to_string())?;
        Ok(Self::through(Address { pin: Some(digest), ..self.address.clone() }, transport))
    }

    fn transport(&self) -> Result<Arc<dyn Transport>> {
        let mut slot = locked(self.transport.get_or_init(Mutex::default));
        if let Some(transport) = &*slot {
            return Ok(transport.clone());
        }
        let transport: Arc<dyn Transport> = match &self.address.place {
            Place::Hub(folder) => Arc::new(Hub::new(folder)?),
            Place::Bucket(folder) => Arc::new(cloud::connect(folder)?),
            Place::Web(url) => Arc::new(WebServer { http: Http::new()?, folder: url.clone() }),
        };
        Ok(slot.insert(transport).clone())
    }

    /// Puts the commit that the Hub has named into the address, so that other processes read the same revision.
    pub(super) fn stay_on_commit(&mut self) -> Result<()> {
        if let Some(commit) = self.transport()?.commit()
            && let Place::Hub(folder) = &mut self.address.place
        {
            folder.revision = Some(commit);
        }
        Ok(())
    }

    /// Whether the server has answered a request for a range with the whole file.
    pub(super) fn ignores_ranges(&self) -> bool {
        self.ignores_ranges.load(Relaxed)
    }

    /// Gives `sink` a file's bytes, unchecked. False if the server does not have the file.
    fn fetch(
        &self,
        path: &str,
        span: Span,
        limit: SizeLimit<'_>,
        sink: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let transport = self.transport().in_file(self.address.to_string())?;
        let explain = |failure: Failure| failure.explain(&self.address.file_name(path), &transport.advice_if_denied());
        match download(&*transport, path, span, limit, sink) {
            Ok(sends_ranges) => self.ignores_ranges.fetch_or(!sends_ranges, Relaxed),
            Err(failure) if failure.is_absent_file() => return Ok(false),
            Err(failure) => {
                // The user may log in now, so the next request looks for credentials again.
                if failure.refusal().is_some() || failure.is_denial() {
                    locked(self.transport.get_or_init(Mutex::default)).take_if(|_| !self.has_fixed_transport);
                }
                return Err(explain(failure));
            }
        };
        Ok(true)
    }

    /// A small file's bytes, unchecked, if the server has it.
    pub(crate) fn fetch_small(&self, path: &str, limit: SizeLimit<'_>) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let is_there = self.fetch(path, Span::default(), limit, &mut |chunk| Ok(bytes.write_all(chunk)?))?;
        Ok(is_there.then_some(bytes))
    }

    /// A range of a file, unchecked. It is short or empty if the server lacks those bytes.
    pub(super) fn fetch_range(&self, path: &str, range: &Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        let span = Span { start: range.start, end: Some(range.end) };
        self.fetch(path, span, SizeLimit::OfRange, &mut |chunk| Ok(bytes.write_all(chunk)?))?;
        Ok(bytes)
    }

    /// Fetches a small file that no digest vouches for, until two replies in a row agree.
    pub(crate) fn fetch_confirmed(&self, path: &str, limit: SizeLimit<'_>) -> Result<Option<Vec<u8>>> {
        let mut last_reply = self.fetch_small(path, limit)?;
        until_intact(|| {
            let reply = self.fetch_small(path, limit)?;
            if std::mem::replace(&mut last_reply, reply.clone()) != reply {
                let changing = Error::broken(RuleCode::ChecksumMismatch, "has other bytes each time it is fetched");
                return Err(changing.in_file(self.address.file_name(path)));
            }
            Ok(reply)
        })
    }

    /// Writes a listed file, or a range of it, to `file` in `folder`. It is an error if the bytes do not have `digest`.
    pub(crate) fn fetch_checked(
        &self,
        path: &str,
        range: Option<&Range<u64>>,
        digest: &Digest,
        file: &mut dyn Write,
        folder: &Path,
    ) -> Result<()> {
        let span = range.map_or_else(Span::default, |range| Span { start: range.start, end: Some(range.end) });
        let limit =
            if path == MANIFEST { SizeLimit::Stated(limits::MANIFEST_BYTES) } else { SizeLimit::OnDisk(folder) };
        let mut hasher = Hasher::default();
        let is_there = self.fetch(path, span, limit, &mut |chunk| {
            hasher.update(chunk);
            Ok(file.write_all(chunk)?)
        })?;
        let error = if !is_there {
            let message = "is listed in checksums.sha256, but is not on the server; its upload may be unfinished";
            Error::broken(RuleCode::FileMissing, message)
        } else if hasher.finish() != *digest {
            let message = "has other bytes than the package digest vouches for; it is damaged, or has been replaced";
            Error::broken(RuleCode::ChecksumMismatch, message)
        } else {
            return Ok(());
        };
        Err(error.in_file(self.address.file_name(path)))
    }
}
