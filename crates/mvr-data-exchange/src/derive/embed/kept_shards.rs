//! The shards of a reused package that a new embedding keeps whole, because none of their objects has changed.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use mvr_data::error::if_present;
use mvr_data::format::rows::object_ids;
use mvr_data::shard::Shard;
use mvr_data::{DataReader, Result, TableRole, WriterOptions, progress};

use super::reuse::Reuse;
use super::saved::SavedParts;
use crate::derive::update::{Piece, ShardSize, Sizing};

/// One of the reused package's shards, and the rows that its objects have now.
pub(super) struct KeptShard {
    pub(super) role: TableRole,
    pub(super) rows: Range<usize>,
    pub(super) path: String,
    bytes: u64,
}

/// The shards of a table that are kept, in the order of their rows in `source`.
pub(super) fn kept_shards(
    reuse: &Reuse<'_>,
    source: &DataReader,
    role: TableRole,
    writer: WriterOptions,
    saved: &SavedParts,
) -> Result<Vec<KeptShard>> {
    let embedded = reuse.embedded;
    let sizes = embedded.shards(role)?.map(|shard| ShardSize::of(&shard?)).collect::<Result<Vec<_>>>()?;
    let sizing = Sizing::new(writer, &sizes, false);
    progress::begin("comparing", "objects", Some(sizes.iter().map(|size| size.rows as u64).sum()));
    let mut kept = Vec::new();
    for ((path, shard), &size) in embedded.checked_shards(role)?.into_iter().zip(embedded.shards(role)?).zip(&sizes) {
        let rows = if sizing.fits(size, &sizes) { unchanged_rows(reuse, source, role, &shard?)? } else { None };
        // An earlier release saved every row, and a part is used only if all its rows are wanted.
        kept.extend(rows.filter(|rows| !saved.has_any_of(role, rows)).map(|rows| KeptShard {
            role,
            rows,
            path,
            bytes: size.bytes,
        }));
        progress::advance(size.rows as u64)?;
    }
    kept.sort_by_key(|shard| shard.rows.start);

    let all = sizes.iter().fold((0, 0), |(rows, bytes), size| (rows + size.rows, bytes + size.bytes));
    let all = ShardSize { rows: all.0, bytes: all.1, compression: None };
    let gaps = gaps_between(&kept, source.row_count(role)?);
    let old = kept.iter().map(|shard| (shard.rows.start, Piece { bytes: shard.bytes, is_new: false }));
    let new = gaps.iter().map(|rows| (rows.start, Piece { bytes: all.bytes_of(rows.len()), is_new: true }));
    let (starts, pieces): (Vec<_>, Vec<_>) = old.merge_by(new, |left, right| left.0 < right.0).unzip();
    let joined: HashSet<_> = starts
        .into_iter()
        .zip(sizing.joined(&pieces))
        .filter_map(|(start, is_joined)| is_joined.then_some(start))
        .collect();
    kept.retain(|shard| !joined.contains(&shard.rows.start));
    Ok(kept)
}

/// The rows of a table that none of its `kept` shards has.
pub(super) fn gaps_between<'a>(kept: impl IntoIterator<Item = &'a KeptShard>, row_count: usize) -> Vec<Range<usize>> {
    let mut gaps = Vec::new();
    let mut start = 0;
    for shard in kept {
        gaps.push(start..shard.rows.start);
        start = shard.rows.end;
    }
    gaps.push(start..row_count);
    gaps.retain(|rows| !rows.is_empty());
    gaps
}

/// The rows that a shard's objects have in `source`, if all are unchanged and still follow one another.
fn unchanged_rows(
    reuse: &Reuse<'_>,
    source: &DataReader,
    role: TableRole,
    shard: &Shard,
) -> Result<Option<Range<usize>>> {
    let mut rows: Option<Range<usize>> = None;
    for index in 0..shard.batch_count() {
        progress::check_cancelled()?;
        for id in object_ids(&shard.keys(index)?).iter().flatten() {
            let Some(row) = if_present(source.row_of(role, id))? else { return Ok(None) };
            let rows = rows.get_or_insert(row..row);
            if row != rows.end || !reuse.has_same_content(&source.object_at(role, row)?, role)? {
                return Ok(None);
            }
            rows.end += 1;
        }
    }
    Ok(rows)
}
