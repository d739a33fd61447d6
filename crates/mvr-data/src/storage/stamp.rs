//! What tells one version of a local file from another, without reading it.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// A file's device, inode, size, and times of modification and change. Any write changes the last of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    pub(crate) length: u64,
    /// Seconds and nanoseconds.
    modified: [i64; 2],
    changed: [i64; 2],
}

impl Stamp {
    /// The stamp of the local file that has this metadata.
    pub fn of(file: &std::fs::Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            length: file.len(),
            modified: [file.mtime(), file.mtime_nsec()],
            changed: [file.ctime(), file.ctime_nsec()],
        }
    }

    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let times = self.modified.into_iter().chain(self.changed).flat_map(i64::to_le_bytes);
        [self.device, self.inode, self.length].into_iter().flat_map(u64::to_le_bytes).chain(times).collect()
    }

    /// Whether the two differ at most in their time of change, as when the file gets another name.
    pub(crate) fn has_content_of(self, earlier: Self) -> bool {
        Self { changed: earlier.changed, ..self } == earlier
    }

    /// Whether a write from now on must give another stamp. One in the same tick of the disk's clock may not.
    pub(crate) fn is_settled(self) -> bool {
        let [seconds, nanoseconds] = self.changed.map(|part| part.max(0) as u64);
        let tick = if nanoseconds == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let changed = Duration::from_secs(seconds) + Duration::from_nanos(nanoseconds);
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
    }
}
