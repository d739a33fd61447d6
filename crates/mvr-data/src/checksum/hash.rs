//! SHA-256 of bytes and of many files at once.

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;
use ring::digest::{Context, SHA256};

use crate::error::{InFile, Result};
use crate::format::names::{Digest, LOOSE};
use crate::parallel::on_all_cores;
use crate::{files, progress};

/// Small enough to stay in the second cache between the read and the hash.
const READ_BYTES: usize = 256 << 10;

/// An unfinished SHA-256.
#[derive(Clone)]
pub struct Hasher(Context);

impl Default for Hasher {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Hasher {
    /// Takes in more bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// The digest of all the bytes.
    pub fn finish(self) -> Digest {
        let mut digest = [0; 32];
        digest.copy_from_slice(self.0.finish().as_ref());
        digest
    }
}

/// The SHA-256 of some bytes.
pub fn sha256(bytes: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(bytes);
    hasher.finish()
}

/// The SHA-256 of each of many messages.
pub fn sha256_each(messages: &[&[u8]]) -> Vec<Digest> {
    messages.iter().map(|message| sha256(message)).collect()
}

pub(crate) fn read_buffer() -> Vec<u8> {
    vec![0; READ_BYTES]
}

/// Hashes a file, and tells `on_read` the size of each piece.
pub(crate) fn hash_file(path: &Path, buffer: &mut [u8], on_read: impl Fn(u64) -> Result<()>) -> Result<Digest> {
    let (mut file, mut left) = files::open(path)?;
    let mut hasher = Hasher::default();
    while left > 0 {
        let size = left.min(buffer.len() as u64);
        file.read_exact(&mut buffer[..size as usize]).in_file(path)?;
        hasher.update(&buffer[..size as usize]);
        left -= size;
        on_read(size)?;
    }
    Ok(hasher.finish())
}

/// Hashes files on all cores, except those whose digest is `known`.
pub(crate) fn hash_files(
    root: &Path,
    paths: &[Box<str>],
    known: impl Fn(&str) -> Option<Digest> + Sync,
) -> Result<Vec<Digest>> {
    // Sizes make the better bar, but asking each of many small payloads for its own costs as much as hashing it.
    let by_count = paths.iter().any(|path| path.starts_with(LOOSE));
    if by_count {
        progress::begin("hashing", "files", Some(paths.len() as u64));
    } else {
        let unknown = paths.iter().filter(|path| known(path).is_none());
        let sizes = unknown.filter_map(|path| root.join(&**path).symlink_metadata().ok());
        progress::begin("hashing", "bytes", Some(sizes.map(|metadata| metadata.len()).sum()));
    }
    let hash = |buffer: &mut Vec<u8>, path: &str| {
        progress::advance(u64::from(by_count))?;
        let on_read = |bytes| progress::advance(if by_count { 0 } else { bytes });
        known(path).map_or_else(|| hash_file(&root.join(path), buffer, on_read), Ok)
    };
    let mut digests = vec![[0; 32]; paths.len()];
    on_all_cores(|| {
        let jobs = paths.iter().zip(&mut digests).par_bridge();
        jobs.try_for_each_init(read_buffer, |buffer, (path, digest)| hash(buffer, path).map(|found| *digest = found))
    })?;
    Ok(digests)
}
