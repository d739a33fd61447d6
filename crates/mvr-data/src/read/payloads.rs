//! A payload's bytes, from its own file or from a pack.

use std::io::Read;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_buffer::Buffer;

use super::reader::get_or_build;
use super::row_finder::RowFinder;
use super::{DataReader, list_shards};
use crate::digests::DigestIndex;
use crate::error::{Error, InFile, Result};
use crate::files;
use crate::format::names::{Digest, PACKS, payload_digest};
use crate::format::{RuleCode, pack_schema};
use crate::shard::map_file;
use crate::text::quoted;

/// A larger file is mapped, so that reading it costs no memory of our own.
const LARGEST_READ: u64 = 16 << 20;

#[derive(Debug)]
pub(super) struct PackIndex {
    digests: DigestIndex,
    rows: RowFinder,
}

fn pack_digests(batch: &RecordBatch) -> impl Iterator<Item = Digest> {
    batch.column(0).as_fixed_size_binary().iter().flatten().filter_map(|digest| digest.try_into().ok())
}

/// The digests and bytes in a batch of a pack.
pub(crate) fn pack_rows(batch: &RecordBatch) -> impl Iterator<Item = (Digest, &[u8])> {
    pack_digests(batch).zip(batch.column(1).as_binary::<i64>().iter().flatten())
}

impl DataReader {
    #[doc(hidden)]
    pub fn read_payload(&self, uri: &str) -> Result<Buffer> {
        let malformed = || format!("{} is not of the form assets/sha256/<2 hex digits>/<all 64>", quoted(uri));
        let refusal = || Error::refused(RuleCode::PayloadUri, malformed()).in_file(self.root_path());
        let digest = payload_digest(uri).ok_or_else(refusal)?;
        let path = || self.root_path().join(uri);
        if let Some(mut file) = files::open_within(self.root_path(), uri)? {
            if file.metadata().in_file(path())?.len() > LARGEST_READ {
                return map_file(&file).in_file(path());
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).in_file(path())?;
            return Ok(bytes.into());
        }
        let packs = self.pack_index()?;
        let missing = || Error::broken(RuleCode::PayloadMissing, "is not in the package").in_file(path());
        let (batch, position) = packs.rows.locate(packs.digests.find(&digest).ok_or_else(missing)?)?;
        let decoded = packs.rows.batch(batch)?;
        let data = decoded.batch.column(1).as_binary::<i64>();
        Ok(data.values().slice_with_length(data.offsets()[position] as usize, data.value_length(position) as usize))
    }

    fn pack_index(&self) -> Result<&PackIndex> {
        get_or_build(&self.0.packs, || {
            let (shards, mut digests) = (list_shards(self.root_path(), PACKS)?.checked()?, DigestIndex::default());
            let on_keys = |keys: &RecordBatch| pack_digests(keys).try_for_each(|digest| digests.push(digest));
            let rows = RowFinder::build(self.root_path(), &shards, pack_schema(), on_keys)?;
            Ok(PackIndex { digests, rows })
        })
    }
}
