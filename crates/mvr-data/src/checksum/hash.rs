//! SHA-256 of bytes in memory.

use ring::digest::{Context, SHA256};

use super::kernels::lanes_for;
use super::lanes::{Messages, hash_in_lanes};
use crate::error::Result;
use crate::format::names::Digest;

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
    if let Some((choices, width)) = lanes_for(messages.len()) {
        let mut in_memory = InMemory { messages, digests: Vec::new() };
        if hash_in_lanes(choices, width, &mut in_memory).is_ok() {
            return in_memory.digests;
        }
    }
    messages.iter().map(|message| sha256(message)).collect()
}

pub(super) struct InMemory<'a> {
    pub(super) messages: &'a [&'a [u8]],
    pub(super) digests: Vec<Digest>,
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
