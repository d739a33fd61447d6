//! SHA-256 of bytes and of a file.

use std::io::Read;

use ring::digest::{Context, SHA256};

use super::lanes::{FEWEST_MESSAGES, Messages, best_arch, hash_in_lanes};
use crate::error::Result;
use crate::format::names::Digest;
use crate::storage::FileStream;

/// The size of one read. It stays in the L2 cache until it is hashed.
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
    /// Hashes more bytes.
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
    if messages.len() >= FEWEST_MESSAGES
        && let Some(arch) = best_arch()
    {
        let mut in_memory = InMemory::new(messages);
        if hash_in_lanes(arch, usize::MAX, &mut in_memory).is_ok() {
            return in_memory.digests;
        }
    }
    messages.iter().map(|message| sha256(message)).collect()
}

pub(super) struct InMemory<'a> {
    messages: &'a [&'a [u8]],
    pub(super) digests: Vec<Digest>,
}

impl<'a> InMemory<'a> {
    pub(super) fn new(messages: &'a [&'a [u8]]) -> Self {
        Self { messages, digests: Vec::new() }
    }
}

impl<'a> Messages for InMemory<'a> {
    type Reader = &'a [u8];

    fn open_next(&mut self) -> Result<Option<(usize, &'a [u8], u64)>> {
        let number = self.digests.len();
        let Some(&message) = self.messages.get(number) else { return Ok(None) };
        self.digests.push([0; 32]);
        Ok(Some((number, message, message.len() as u64)))
    }

    fn on_read(&mut self, _: usize, bytes: std::io::Result<u64>) -> Result<()> {
        bytes?;
        Ok(())
    }

    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()> {
        self.digests[number] = digest.unwrap_or_else(|| sha256(self.messages[number]));
        Ok(())
    }
}

pub(crate) fn read_buffer() -> Vec<u8> {
    vec![0; READ_BYTES]
}

/// Hashes a file, and calls `on_read` with the size of each piece.
pub(crate) fn hash_stream(
    mut file: FileStream,
    buffer: &mut [u8],
    on_read: impl Fn(u64) -> Result<()>,
) -> Result<Digest> {
    let mut left = file.length;
    let mut hasher = Hasher::default();
    while left > 0 {
        let size = left.min(buffer.len() as u64);
        file.read_exact(&mut buffer[..size as usize])?;
        hasher.update(&buffer[..size as usize]);
        left -= size;
        on_read(size)?;
    }
    Ok(hasher.finish())
}
