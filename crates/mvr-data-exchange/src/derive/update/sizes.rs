//! Which shards are of a size and compression to be kept, and which small ones are joined.

use mvr_data::shard::Shard;
use mvr_data::{Compression, DataReader, Result, TableRole, WriterOptions};

/// What a shard's headers say.
#[derive(Debug, Clone, Copy)]
pub(in crate::derive) struct ShardSize {
    pub(in crate::derive) rows: usize,
    /// Before compression.
    pub(in crate::derive) bytes: u64,
    /// `None` if its batches differ in that, or it has none.
    pub(in crate::derive) compression: Option<Compression>,
}

impl ShardSize {
    pub(in crate::derive) fn of(shard: &Shard) -> Result<Self> {
        let mut size = Self { rows: 0, bytes: 0, compression: None };
        for index in 0..shard.batch_count() {
            let batch = shard.batch_size(index)?;
            size.rows += batch.rows;
            size.bytes += batch.expanded_bytes.max(shard.stored_bytes(index));
            size.compression = Some(batch.compression).filter(|&own| index == 0 || size.compression == Some(own));
        }
        Ok(size)
    }

    /// About the bytes of this many of its rows.
    pub(in crate::derive) fn bytes_of(self, rows: usize) -> u64 {
        (self.bytes as f64 * rows as f64 / self.rows.max(1) as f64) as u64
    }
}

/// How a package's first shard is compressed.
pub(in crate::derive) fn compression_of(package: &DataReader) -> Result<Compression> {
    let first = package.shards(TableRole::base())?.next().map(|shard| ShardSize::of(&shard?)).transpose()?;
    Ok(first.and_then(|size| size.compression).unwrap_or(Compression::None))
}

/// A stretch of a new table: an old shard, or rows that are new.
#[derive(Debug, Clone, Copy)]
pub(in crate::derive) struct Piece {
    pub(in crate::derive) bytes: u64,
    pub(in crate::derive) is_new: bool,
}

/// The rules for one table.
#[derive(Debug, Clone, Copy)]
pub(in crate::derive) struct Sizing {
    writer: WriterOptions,
    /// Whether the user wants shards of the writer's size, whatever the old ones have.
    is_size_wanted: bool,
    /// A shard of this size is never joined with another.
    full_bytes: u64,
}

impl Sizing {
    /// `earlier` are the shards of the package that is updated. With `is_only_storage`, the job has no other purpose than
    /// to store it anew.
    pub(in crate::derive) fn new(writer: WriterOptions, earlier: &[ShardSize], is_only_storage: bool) -> Self {
        let is_size_wanted = is_only_storage || writer.shard_bytes != WriterOptions::default().shard_bytes;
        let mut sizes = Vec::from_iter(earlier.iter().map(|shard| shard.bytes));
        sizes.sort_unstable();
        let usual_bytes = match sizes[..] {
            // Joining leaves sizes that halve, so two alike show the size that the package was written with.
            [.., second, largest] if !is_size_wanted && 2 * second >= largest => largest.min(writer.shard_bytes),
            _ => writer.shard_bytes,
        };
        Self { writer, is_size_wanted, full_bytes: usual_bytes / 2 }
    }

    /// Whether a shard is stored as the new package is to be. `all` are the shards of its table.
    pub(in crate::derive) fn fits(self, shard: ShardSize, all: &[ShardSize]) -> bool {
        let is_too_large = shard.rows > 1 && shard.bytes / 2 > self.writer.shard_bytes;
        let are_too_small = || all.len() > 1 && !all.iter().any(|shard| self.is_full(shard.bytes));
        shard.compression == Some(self.writer.compression)
            && !(self.is_size_wanted && (is_too_large || are_too_small()))
    }

    pub(in crate::derive) fn is_full(self, bytes: u64) -> bool {
        bytes >= self.full_bytes
    }

    /// Which pieces are joined with a neighbour, and so rewritten.
    ///
    /// A small new piece takes in the small one before it, as long as that is at most twice its size (size-tiered
    /// compaction). So the small shards at the end halve in size and stay few, and no update joins more than one
    /// shard's worth.
    pub(in crate::derive) fn joined(self, pieces: &[Piece]) -> Vec<bool> {
        let mut is_joined = vec![false; pieces.len()];
        // Each group's first piece, and its bytes.
        let mut groups: Vec<(usize, u64)> = Vec::new();
        for (last, piece) in pieces.iter().enumerate() {
            let (mut first, mut bytes) = (last, piece.bytes);
            let takes_in = |bytes: u64, before: u64| {
                piece.is_new && !self.is_full(bytes) && !self.is_full(before) && before <= 2 * bytes
            };
            while let Some((start, before)) = groups.pop_if(|(_, before)| takes_in(bytes, *before)) {
                (first, bytes) = (start, bytes + before);
                is_joined[first..=last].fill(true);
            }
            groups.push((first, bytes));
        }
        is_joined
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    /// The sizes of the shards after one more is added, and the bytes that were written for that.
    fn update(shards: &[u64], added: u64) -> (Vec<u64>, u64) {
        let size = |&bytes: &u64| ShardSize { rows: 100, bytes, compression: Some(Compression::None) };
        let sizing = Sizing::new(WriterOptions::default(), &Vec::from_iter(shards.iter().map(size)), false);
        let old = shards.iter().map(|&bytes| Piece { bytes, is_new: false });
        let joined = sizing.joined(&Vec::from_iter(old.chain([Piece { bytes: added, is_new: true }])));
        let kept = joined.iter().position(|&is_joined| is_joined).unwrap_or(shards.len());
        let written = shards[kept..].iter().sum::<u64>() + added;
        ([&shards[..kept], &[written]].concat(), written)
    }

    #[test]
    fn many_updates_leave_few_small_shards_and_each_writes_at_most_one_shards_worth() {
        for (start, added) in [
            (vec![64 * MIB; 48], 30 * MIB),
            (vec![64 * MIB; 48], 5000),
            (vec![30 * MIB], 300_000),
            (vec![MIB; 30], 9000),
        ] {
            let mut shards = start.clone();
            for _ in 0..1000 {
                let written;
                (shards, written) = update(&shards, added);
                assert!(written <= 64 * MIB);
                assert!(shards.iter().filter(|&&bytes| bytes < start[0] / 2).count() <= 10, "{shards:?}");
            }
        }
    }

    #[test]
    fn a_package_of_small_shards_keeps_them() {
        assert_eq!(update(&[MIB; 30], 600_000).1, 600_000);
    }
}
