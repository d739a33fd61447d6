//! Stores each distinct payload once, in a file of its own or in a pack.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::builder::FixedSizeBinaryBuilder;
use arrow_array::{LargeBinaryArray, RecordBatch};
use arrow_buffer::{Buffer, OffsetBuffer};

use super::WriterOptions;
use super::component::Content;
use super::folder::ShardFolder;
use super::sealer::Sealer;
use crate::checksum::{Hasher, sha256};
use crate::error::{InFile, Result};
use crate::format::names::{Digest, PACKS, payload_uri};
use crate::format::pack_schema;
use crate::index::DigestIndex;
use crate::progress;
use crate::shard::BatchLimit;
use crate::storage::writes::{self, NewFile};

/// A larger payload never passes through memory whole, so it stays loose even in a packed package.
const LARGEST_IN_MEMORY: usize = 16 << 20;

/// A payload that has been read and hashed, so that storing it can fail only on our side.
pub(crate) struct Payload<'a> {
    pub(crate) digest: Digest,
    body: Body<'a>,
}

enum Body<'a> {
    InMemory(Cow<'a, [u8]>),
    ScratchFile(PathBuf),
}

impl<'a> Payload<'a> {
    /// Reads and hashes `content`. `scratch` returns a path to copy a large file to.
    pub(crate) fn read(content: Content<'a>, scratch: impl FnOnce() -> PathBuf) -> Result<Self> {
        let path = match content {
            Content::Bytes(bytes) => return Ok(Self { digest: sha256(bytes), body: Body::InMemory(bytes.into()) }),
            Content::Hashed(bytes, &digest) => return Ok(Self { digest, body: Body::InMemory(bytes.into()) }),
            Content::File(path) => path,
        };
        let file = File::open(path).in_file(path)?;
        let next_piece = |piece: &mut Vec<u8>| {
            piece.clear();
            progress::check_cancelled()?;
            (&file).take(LARGEST_IN_MEMORY as u64 + 1).read_to_end(piece).in_file(path)
        };
        let mut piece = Vec::new();
        if next_piece(&mut piece)? <= LARGEST_IN_MEMORY {
            return Ok(Self { digest: sha256(&piece), body: Body::InMemory(piece.into()) });
        }
        let copy = scratch();
        let mut hasher = Hasher::default();
        let mut out = NewFile::create(&copy)?;
        while !piece.is_empty() {
            hasher.update(&piece);
            out.write_all(&piece)?;
            next_piece(&mut piece)?;
        }
        out.close()?;
        Ok(Self { digest: hasher.finish(), body: Body::ScratchFile(copy) })
    }
}

pub(super) struct PayloadStore {
    root: PathBuf,
    options: WriterOptions,
    batch_limit: BatchLimit,
    stored: DigestIndex,
    /// Whether the folder for loose payloads exists, by the digest's first byte.
    has_folder: [bool; 256],
    pub(super) loose_files: u64,
    pub(super) packs: ShardFolder,
    /// The digests of the pack's next batch, whose payloads are in `lengths` and `data`.
    digests: FixedSizeBinaryBuilder,
    lengths: Vec<usize>,
    data: Vec<u8>,
}

impl PayloadStore {
    pub(super) fn new(root: &Path, options: WriterOptions, batch_limit: BatchLimit) -> Self {
        Self {
            root: root.into(),
            options,
            batch_limit,
            stored: DigestIndex::default(),
            has_folder: [false; 256],
            loose_files: 0,
            packs: ShardFolder::new(root, PACKS, pack_schema(), options),
            digests: FixedSizeBinaryBuilder::new(32),
            lengths: Vec::new(),
            data: Vec::new(),
        }
    }

    pub(super) fn has(&self, digest: &Digest) -> bool {
        self.stored.find(digest).is_some()
    }

    pub(super) fn store(&mut self, payload: &Payload<'_>, sealer: &mut Sealer) -> Result<()> {
        let Payload { digest, body } = payload;
        match body {
            Body::ScratchFile(copy) if self.has(digest) => return writes::remove_file(copy),
            Body::InMemory(_) if self.has(digest) => return Ok(()),
            Body::ScratchFile(copy) => writes::rename(copy, &self.loose_path(digest)?)?,
            Body::InMemory(bytes) if !self.is_for_a_pack(bytes) => {
                writes::write_file(&self.loose_path(digest)?, bytes)?;
            }
            Body::InMemory(bytes) => {
                self.digests.append_value(digest)?;
                self.lengths.push(bytes.len());
                self.data.extend_from_slice(bytes);
                if self.pending_bytes() >= self.options.batch_bytes() {
                    self.flush(sealer)?;
                }
            }
        }
        self.stored.push(*digest)
    }

    fn is_for_a_pack(&self, payload: &[u8]) -> bool {
        self.would_pack(payload.len() as u64) && self.batch_limit.fits_payload(payload)
    }

    /// Whether a payload of this length is for a pack, unless a limit on batches stands in the way.
    pub(super) fn would_pack(&self, length: u64) -> bool {
        self.options.pack_payloads && length <= LARGEST_IN_MEMORY as u64
    }

    /// Counts a payload as stored, whose file the caller has put in place.
    pub(super) fn note_stored(&mut self, digest: Digest) -> Result<()> {
        if self.has(&digest) { Ok(()) } else { self.stored.push(digest) }
    }

    pub(super) fn loose_path(&mut self, digest: &Digest) -> Result<PathBuf> {
        let path = self.root.join(payload_uri(digest));
        let has_folder = &mut self.has_folder[usize::from(digest[0])];
        if !*has_folder && let Some(folder) = path.parent() {
            *has_folder = true;
            writes::create_folder(folder)?;
        }
        self.loose_files += 1;
        Ok(path)
    }

    fn pending_bytes(&self) -> usize {
        // Each row has a digest of 32 bytes and an offset of 8.
        self.data.len() + 40 * self.lengths.len()
    }

    pub(super) fn flush(&mut self, sealer: &mut Sealer) -> Result<()> {
        let bytes = self.pending_bytes();
        if bytes == 0 {
            return Ok(());
        }
        let data = Buffer::from_vec(std::mem::take(&mut self.data));
        let payloads =
            LargeBinaryArray::try_new(OffsetBuffer::from_lengths(self.lengths.drain(..)), data.clone(), None)?;
        let columns = vec![Arc::new(self.digests.finish()) as _, Arc::new(payloads) as _];
        self.packs.fill(&RecordBatch::try_new(self.packs.schema.clone(), columns)?, bytes, sealer)?;
        // Reusing the memory saves faulting in fresh pages for every batch.
        self.data = data.into_vec().unwrap_or_default();
        self.data.clear();
        Ok(())
    }
}
