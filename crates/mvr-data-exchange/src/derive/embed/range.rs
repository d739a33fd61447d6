//! Embeds a range of rows, one call of the encoder after another.

use std::ops::Range;

use mvr_data::storage::ClaimToken;
use mvr_data::{DataReader, RawObject, Result, TableRole, progress};

use super::EmbedOptions;
use super::encoded::BorrowedEncoder;
use super::part::OpenPart;
use super::reuse::Reuse;
use super::saved::SavedParts;

/// Batches of texts that are sorted together to reduce padding.
const TEXT_BATCHES_PER_CALL: usize = 16;
/// Batches of pictures in one call. Sorting would gain little, but a few let the next be read while the model works.
const PICTURE_BATCHES_PER_CALL: usize = 4;

/// Embeds the rows in `rows` that are not yet saved in the claimed folder.
pub fn embed_range(
    source: &DataReader,
    claim: &ClaimToken,
    options: &EmbedOptions,
    role: TableRole,
    rows: Range<usize>,
    encode: BorrowedEncoder<'_>,
) -> Result<()> {
    let mut unchecked = rows;
    while let Some(gap) = SavedParts::list(&claim.folder)?.first_gap(role, &unchecked) {
        progress::advance((gap.rows.start - unchecked.start) as u64)?;
        let part = OpenPart::resume(claim, options, role, gap.part_before)?;
        fill_gap(source, options, part, gap.rows.clone(), encode)?;
        unchecked.start = gap.rows.end;
    }
    progress::advance(unchecked.len() as u64)
}

/// Embeds `rows`, which follow those that `part` holds.
fn fill_gap(
    source: &DataReader,
    options: &EmbedOptions,
    mut part: OpenPart<'_>,
    rows: Range<usize>,
    encode: BorrowedEncoder<'_>,
) -> Result<()> {
    let role = part.role;
    let reuse = Reuse::of(options);
    let is_whole_call = |objects: &[RawObject]| objects.len() >= call_size(options, &objects[0]);
    let encoded = visit_batches(source, role, rows, is_whole_call, |objects| {
        let ids = objects.iter().map(|object| object.object_id.clone());
        let first = part.buffer.ids.len();
        part.buffer.add_batch(ids, |buffer| {
            match &reuse {
                Some(reuse) => reuse.encode(objects, role, buffer, encode)?,
                None => encode(objects, role, buffer)?,
            }
            buffer.check_zeros(first, options.writer.allow)
        })?;
        part.save_if_due()?;
        progress::advance(objects.len() as u64)
    });
    // Finished batches are saved even if the encoder failed. Its error comes first.
    let closed = part.close();
    encoded.and(closed)
}

/// The size of a call that starts with `first`. It depends on nothing else, so a resumed job makes the same calls.
fn call_size(options: &EmbedOptions, first: &RawObject) -> usize {
    if options.loaded_model.is_none() {
        return options.batch_size;
    }
    let has_picture = first.components.iter().any(|component| component.modality == "image");
    options.batch_size.saturating_mul(if has_picture { PICTURE_BATCHES_PER_CALL } else { TEXT_BATCHES_PER_CALL })
}

/// Calls `visit` with `rows` of a Raw table, whenever the objects so far are `enough`. Earlier shards are not decoded.
fn visit_batches(
    source: &DataReader,
    role: TableRole,
    rows: Range<usize>,
    enough: impl Fn(&[RawObject]) -> bool,
    mut visit: impl FnMut(&[RawObject]) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    let mut objects = Vec::new();
    for shard in source.shards(role)? {
        let shard = shard?;
        for index in 0..shard.batch_count() {
            let end = first + shard.batch_size(index)?.rows;
            let wanted = rows.start.max(first)..rows.end.min(end);
            if !wanted.is_empty() {
                let batch = shard.batch(index)?;
                for row in wanted.clone() {
                    if objects.is_empty() {
                        source.read_payloads_ahead(&batch, row - first..wanted.end - first);
                    }
                    objects.push(RawObject::of(source, &batch, row - first));
                    if enough(&objects) || row + 1 == rows.end {
                        visit(&std::mem::take(&mut objects))?;
                    }
                }
            }
            first = end;
        }
        if first >= rows.end {
            break;
        }
    }
    Ok(())
}
