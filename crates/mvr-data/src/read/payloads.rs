//! A payload's bytes, from its own file or from a pack.

use std::io::Read;
use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_buffer::Buffer;

use super::DataReader;
use super::reader::get_or_build;
use super::row_finder::RowFinder;
use super::stored_index::StoredKeys;
use crate::error::{Error, Result, RuleCode};
use crate::format::index::KeyedTable;
use crate::format::names::{Digest, payload_digest};
use crate::format::rows::components;
use crate::index::DigestIndex;
use crate::text::quoted;

/// A larger file is mapped, so that reading it costs no memory of our own. For a smaller one, a map is slower.
const LARGEST_COPY: u64 = 16 << 20;
const ROWS_READ_AHEAD: usize = 16;

#[derive(Debug)]
pub(super) struct PackIndex {
    digests: PackDigests,
    rows: RowFinder,
}

#[derive(Debug)]
enum PackDigests {
    Stored(Box<StoredKeys>),
    InMemory(DigestIndex),
}

fn pack_digests(batch: &RecordBatch) -> impl Iterator<Item = Digest> {
    batch.column(0).as_fixed_size_binary().iter().flatten().filter_map(|digest| digest.try_into().ok())
}

/// The digests and bytes in a batch of a pack.
pub(crate) fn pack_rows(batch: &RecordBatch) -> impl Iterator<Item = (Digest, &[u8])> {
    pack_digests(batch).zip(batch.column(1).as_binary::<i64>().iter().flatten())
}

impl DataReader {
    /// A payload's bytes, whether it is loose or packed. `uri` is a component's `payload_uri`.
    pub fn read_payload(&self, uri: &str) -> Result<Buffer> {
        let Some(digest) = payload_digest(uri) else {
            let message = format!("{} is not of the form assets/sha256/<2 hex digits>/<all 64>", quoted(uri));
            return Err(Error::refused(RuleCode::PayloadUri, message).in_file(self.root_path()));
        };
        if self.files().has_file(uri)? { self.read_loose(uri) } else { self.read_packed(uri, &digest) }
    }

    /// Says that the loose payloads of these rows of a Raw batch are about to be read.
    pub fn read_payloads_ahead(&self, batch: &RecordBatch, rows: Range<usize>) {
        let near_rows = rows.take(ROWS_READ_AHEAD);
        self.files().read_ahead(&mut near_rows.flat_map(|row| components(batch, row)).map(|part| part.payload_uri));
    }

    fn read_loose(&self, uri: &str) -> Result<Buffer> {
        let mut stream = self.files().stream(uri)?;
        if stream.length > LARGEST_COPY {
            let file = self.files().open(uri)?;
            return file.read_range(0..file.length());
        }
        let mut bytes = Vec::with_capacity(stream.length as usize);
        match stream.read_to_end(&mut bytes) {
            Ok(_) => Ok(bytes.into()),
            Err(error) => Err(Error::from(error).in_file(self.files().full_name(uri))),
        }
    }

    fn read_packed(&self, uri: &str, digest: &Digest) -> Result<Buffer> {
        let packs = self.pack_index()?;
        let (row, own_range) = match &packs.digests {
            PackDigests::Stored(keys) => {
                keys.find(digest)?.map(|entry| (entry.row as usize, entry.payload.range())).unzip()
            }
            PackDigests::InMemory(digests) => (digests.find(digest), None),
        };
        let Some(row) = row else {
            let missing = Error::broken(RuleCode::PayloadMissing, "is not in the package");
            return Err(missing.in_file(self.files().full_name(uri)));
        };
        if let Some(range) = own_range.flatten()
            && let Some(pack) = packs.rows.shard_to_fetch_row_from(row)
        {
            return self.files().read_part(pack, range, digest);
        }
        let (decoded, position) = packs.rows.find(row)?;
        self.require_key(KeyedTable::Packs, &decoded.batch, position, digest)?;
        let data = decoded.batch.column(1).as_binary::<i64>();
        let start = data.offsets()[position] as usize;
        Ok(decoded.to_kept(data.values().slice_with_length(start, data.value_length(position) as usize)))
    }

    fn pack_index(&self) -> Result<&PackIndex> {
        get_or_build(&self.0.packs, || {
            let rows = self.build_row_finder(KeyedTable::Packs)?;
            if let Some(keys) = self.load_stored_keys(KeyedTable::Packs)? {
                return Ok(PackIndex { digests: PackDigests::Stored(Box::new(keys)), rows });
            }
            let mut digests = DigestIndex::default();
            rows.visit_keys(|keys| pack_digests(keys).try_for_each(|digest| digests.push(digest)))?;
            Ok(PackIndex { digests: PackDigests::InMemory(digests), rows })
        })
    }
}
