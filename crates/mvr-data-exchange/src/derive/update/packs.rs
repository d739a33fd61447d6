//! Keeps the files of payloads that a Raw package still needs.

use mvr_data::format::index::key_at;
use mvr_data::format::names::{PACKS, payload_digest};
use mvr_data::format::pack_schema;
use mvr_data::format::rows::{components, object_ids};
use mvr_data::index::KeyIndex;
use mvr_data::shard::Shard;
use mvr_data::{Bytes, Result, TableRole, progress};

use super::copier::Copier;
use super::sizes::{Piece, ShardSize, Sizing};

impl Copier<'_> {
    /// Keeps loose payloads, and each pack that has only payloads of objects that are kept. Any other payload is
    /// copied with its object, so one that no object has any more is gone.
    pub(in crate::derive) fn keep_payloads(&self) -> Result<()> {
        let (mut packs, mut pieces) = (Vec::new(), Vec::new());
        let mut copied_bytes = 0;
        let mut sizing = None;
        for (number, source) in self.sources.iter().enumerate() {
            let needed = self.keep_loose_payloads(number)?;
            let reader = source.reader();
            let paths = if self.writer.pack_payloads { reader.shards_in(PACKS)? } else { Vec::new() };
            let open = |path: &String| Shard::open(reader.files(), path, &pack_schema());
            let sizes = paths.iter().map(|path| ShardSize::of(&open(path)?)).collect::<Result<Vec<_>>>()?;
            let sizing = *sizing.get_or_insert_with(|| Sizing::new(self.writer, &sizes, self.is_only_storage));
            if paths.is_empty() && self.writer.pack_payloads {
                copied_bytes += Bytes::of(reader)?.map_or(0, |bytes| bytes.total);
            }
            for (path, &size) in paths.into_iter().zip(&sizes) {
                let needed_rows = count_needed(&open(&path)?, &needed)?;
                if sizing.fits(size, &sizes) && needed_rows == size.rows {
                    pieces.push(Piece { bytes: size.bytes, is_new: number > 0 });
                    packs.push((source, path));
                } else {
                    copied_bytes += size.bytes_of(needed_rows);
                }
            }
        }
        // What is copied makes the last pack.
        pieces.push(Piece { bytes: copied_bytes, is_new: true });
        let is_joined = sizing.map(|sizing| sizing.joined(&pieces)).unwrap_or_default();
        let mut kept = packs.iter().zip(is_joined).filter(|(_, is_joined)| !is_joined);
        kept.try_for_each(|((source, path), _)| self.package.keep_pack(source, path))
    }

    /// Returns the digests of the payloads that a source's kept objects have.
    fn keep_loose_payloads(&self, number: usize) -> Result<KeyIndex> {
        let source = &self.sources[number];
        let mut needed = KeyIndex::default();
        for role in TableRole::OBJECTS {
            source.reader().begin_pass(role, "linking", "objects")?;
            for batch in source.reader().get_batched_scanner(role)? {
                let batch = batch?;
                let kept =
                    (0..batch.num_rows()).filter(|&row| (self.is_kept)(number, role, object_ids(&batch).value(row)));
                for digest in
                    kept.flat_map(|row| components(&batch, row)).filter_map(|part| payload_digest(part.payload_uri))
                {
                    if needed.insert(&digest)?.is_none() {
                        self.package.keep_loose_payload(source, &digest)?;
                    }
                }
                progress::advance(batch.num_rows() as u64)?;
            }
        }
        Ok(needed)
    }
}

fn count_needed(pack: &Shard, needed: &KeyIndex) -> Result<usize> {
    let mut count = 0;
    for index in 0..pack.batch_count() {
        let digests = pack.keys(index)?;
        count += (0..digests.num_rows()).filter(|&row| needed.find(key_at(&digests, row)).is_some()).count();
    }
    Ok(count)
}
