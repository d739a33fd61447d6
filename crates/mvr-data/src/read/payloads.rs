//! A payload's bytes, from its own file or from a pack.

use std::io::Read;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_buffer::Buffer;

use super::keyed_rows::KeyedRows;
use super::row_finder::DecodedBatch;
use crate::error::{Error, Result, RuleCode};
use crate::format::index::key_at;
use crate::format::names::{Digest, payload_digest};
use crate::storage::{PackageFiles, Part};
use crate::text::quoted;

/// A larger file is mapped, so that reading it costs no memory of our own. For a smaller one, a map is slower.
const LARGEST_COPY: u64 = 16 << 20;

/// The digests and bytes in a batch of a pack.
pub(crate) fn pack_rows(batch: &RecordBatch) -> impl Iterator<Item = (Digest, &[u8])> {
    let digests = batch.column(0).as_fixed_size_binary().iter().flatten().filter_map(|digest| digest.try_into().ok());
    digests.zip(batch.column(1).as_binary::<i64>().iter().flatten())
}

/// The bytes of the payload at `uri`. `packs` is called only if it has no file of its own.
///
/// `opened_packs` are looked in first, which is quicker than asking the disk for that file.
pub(super) fn read<'a>(
    files: &PackageFiles,
    uri: &str,
    opened_packs: Option<&KeyedRows>,
    packs: impl FnOnce() -> Result<&'a KeyedRows>,
) -> Result<Buffer> {
    let Some(digest) = payload_digest(uri) else {
        let message = format!("{} is not of the form assets/sha256/<2 hex digits>/<all 64>", quoted(uri));
        return Err(Error::refused(RuleCode::PayloadUri, message).in_file(files.root()));
    };
    if let Some(packs) = opened_packs.filter(|_| !files.reads_are_costly())
        && let Ok(Some(bytes)) = read_packed(files, packs, &digest)
    {
        return Ok(bytes);
    }
    if files.has_file(uri)? {
        return read_loose(files, uri);
    }
    let missing = || Error::broken(RuleCode::PayloadMissing, "is not in the package").in_file(files.full_name(uri));
    read_packed(files, packs()?, &digest)?.ok_or_else(missing)
}

/// Fetches those of these payloads that an index finds in packs, since they are about to be read one by one.
pub(super) fn fetch_packed<'a>(
    files: &PackageFiles,
    uris: &[String],
    packs: impl FnOnce() -> Result<&'a KeyedRows>,
) -> Result<()> {
    let packed = uris.iter().filter(|uri| !files.has_file(uri).unwrap_or(true));
    let digests: Vec<_> = packed.filter_map(|uri| payload_digest(uri)).collect();
    if digests.is_empty() {
        return Ok(());
    }
    let packs = packs()?;
    packs.prepare_for(digests.iter())?;
    let mut parts = Vec::new();
    // A compressed payload comes only with its batch.
    let mut batches = Vec::new();
    for digest in digests {
        let Some((row, extent)) = packs.find(&digest)? else { continue };
        match extent.range() {
            Some(range) => parts.push(Part { path: packs.rows.place_in_shard(row).0, range, digest }),
            None => batches.push(packs.rows.batch_of_row(row)),
        }
    }
    files.read_parts(&parts)?;
    packs.rows.fetch_together(batches.into_iter())
}

fn read_loose(files: &PackageFiles, uri: &str) -> Result<Buffer> {
    let mut stream = files.stream(uri)?;
    if stream.length > LARGEST_COPY {
        let file = files.open(uri)?;
        return file.read_range(0..file.length());
    }
    let mut bytes = Vec::with_capacity(stream.length as usize);
    stream.read_to_end(&mut bytes).map_err(|error| Error::from(error).in_file(files.full_name(uri)))?;
    Ok(bytes.into())
}

fn read_packed(files: &PackageFiles, packs: &KeyedRows, digest: &Digest) -> Result<Option<Buffer>> {
    // Payloads are packed in the order of their objects, so a scan finds most of them without a lookup.
    let next_row = packs.next_row.load(Relaxed);
    if !files.reads_are_costly()
        && next_row < packs.rows.row_count()
        && let Ok((decoded, position)) = packs.rows.find(next_row)
        && key_at(&decoded.batch, position) == digest
    {
        packs.next_row.store(next_row + 1, Relaxed);
        return Ok(Some(bytes_at(&decoded, position)));
    }
    let Some((row, extent)) = packs.find(digest)? else { return Ok(None) };
    // A repeated payload is an earlier row, and the scan goes on from where it was. The first starts another scan.
    if row >= next_row || row == 0 {
        packs.next_row.store(row + 1, Relaxed);
    }
    if let Some(range) = extent.range()
        && let Some(pack) = packs.rows.shard_to_fetch_row_from(row, digest)
    {
        return files.read_part(pack, range, digest).map(Some);
    }
    let (decoded, position) = packs.read(row, digest)?;
    Ok(Some(bytes_at(&decoded, position)))
}

fn bytes_at(decoded: &DecodedBatch, position: usize) -> Buffer {
    let data = decoded.batch.column(1).as_binary::<i64>();
    let start = data.offsets()[position] as usize;
    decoded.to_kept(data.values().slice_with_length(start, data.value_length(position) as usize))
}
