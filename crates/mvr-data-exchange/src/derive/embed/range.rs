//! Embeds a range of rows. The current shard stays in memory, so shards end at the same rows however often it is saved.

use std::ops::Range;
use std::time::{Duration, Instant};

use mvr_data::internal::numbers::Number;
use mvr_data::internal::progress;
use mvr_data::internal::storage::{ClaimToken, writes};
use mvr_data::internal::threads::Process;
use mvr_data::{
    Checksum, DataReader, DatasetPackage, Error, Manifest, Progress, RawObject, Result, TableRole, Vectors,
};

use super::saved::{SavedParts, part_path, require_claim};
use super::{EmbedOptions, Encoded, Encoder};
use crate::derive::visit_embedded;

/// Under a minute, so that a kill loses about a minute's work, the current batch included.
const SAVE_EVERY: Duration = Duration::from_secs(45);

/// The part that is being filled. It becomes one shard.
struct OpenPart<'a> {
    claim: &'a ClaimToken,
    /// The encoder may fork, and only this process saves.
    process: Process,
    options: &'a EmbedOptions,
    role: TableRole,
    buffer: Encoded,
    /// The rows of `buffer` that are on disk.
    saved: Range<usize>,
    saved_at: Instant,
    warning: Option<String>,
}

/// Embeds those of `rows` that are not yet saved in the claimed folder. Gives warnings.
pub fn embed_range(
    source: &DataReader,
    claim: &ClaimToken,
    options: &EmbedOptions,
    role: TableRole,
    rows: Range<usize>,
    encode: Encoder<'_>,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let mut unchecked = rows;
    while let Some(gap) = SavedParts::list(&claim.folder)?.first_gap(role, &unchecked) {
        progress::advance((gap.rows.start - unchecked.start) as u64)?;
        let part = OpenPart::resume(claim, options, role, gap.part_before)?;
        warnings.extend(fill_gap(source, part, gap.rows.clone(), encode)?);
        unchecked.start = gap.rows.end;
    }
    progress::advance(unchecked.len() as u64)?;
    Ok(warnings)
}

/// Embeds `rows`, which follow those that `part` holds. Gives the first warning.
fn fill_gap(
    source: &DataReader,
    mut part: OpenPart<'_>,
    rows: Range<usize>,
    encode: Encoder<'_>,
) -> Result<Option<String>> {
    let role = part.role;
    let encoded = visit_batches(source, role, rows, part.options.batch_size, |objects| {
        let ids = objects.iter().map(|object| object.object_id.clone());
        part.buffer.add_batch(ids, |buffer| encode(objects, role, buffer))?;
        if part.is_full() || part.saved_at.elapsed() >= SAVE_EVERY {
            part.save()?;
        }
        progress::advance(objects.len() as u64)
    });
    // Finished batches are saved even if the encoder failed. Its error comes first.
    let saved = part.save();
    encoded?;
    saved?;
    Ok(part.warning)
}

/// Calls `visit` with `rows` of a Raw table, `size` objects at a time. Shards before them are not decoded.
pub(super) fn visit_batches(
    source: &DataReader,
    role: TableRole,
    rows: Range<usize>,
    size: usize,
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
                    if objects.len() == size || row + 1 == rows.end {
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

impl<'a> OpenPart<'a> {
    /// Loads the saved part that holds the rows `saved`, unless they are none.
    fn resume(claim: &'a ClaimToken, options: &'a EmbedOptions, role: TableRole, saved: Range<usize>) -> Result<Self> {
        let folder = &claim.folder;
        let all = SavedParts::list(folder)?;
        let mut buffer = Encoded::default();
        if let Some(dtype) = &options.dtype {
            buffer.number = Some(Number::of(dtype)?);
        }
        // Another worker may replace that part meanwhile. The commit compares them all anyway.
        let earlier = all.first().and_then(|(role, rows)| Manifest::load(part_path(folder, role, &rows)).ok());
        if let Some(config) = earlier.as_ref().and_then(Manifest::vector_config) {
            buffer.dimension = Some(config.dimension);
            buffer.number = Some(Number::of(&config.dtype)?);
        }
        if !saved.is_empty() {
            let path = part_path(folder, role, &saved);
            Progress::new().watch(|| {
                Checksum::verify(&path)?;
                visit_embedded(&DataReader::open(&path)?, role, "resuming", |id, matrix| {
                    buffer.add_batch([id.into()].into_iter(), |buffer| buffer.push(matrix))
                })
            })?;
        }
        let mut part = Self {
            claim,
            process: Process::current(),
            options,
            role,
            buffer,
            saved,
            saved_at: Instant::now(),
            warning: None,
        };
        part.save()?;
        Ok(part)
    }

    fn end(&self) -> usize {
        self.saved.start + self.buffer.ids.len()
    }

    fn is_full(&self) -> bool {
        self.buffer.matrix().bytes().len() as u64 >= self.options.writer.shard_bytes
    }

    /// Writes the buffer to disk, and empties it if it is a whole shard.
    fn save(&mut self) -> Result<()> {
        if !self.process.is_current() {
            return Err(Error::invalid("a child that the encoder has forked cannot go on with the embedding"));
        }
        let rows = self.saved.start..self.end();
        if rows != self.saved {
            // Under its own progress handle, since a cancelled call must still save its work.
            Progress::new().watch(|| self.write(&rows))?;
            if !self.saved.is_empty() {
                // The shorter part is replaced. If it cannot be removed now, it goes with the whole folder.
                let _ = writes::remove_folder(&part_path(&self.claim.folder, self.role, &self.saved));
            }
            self.saved = rows;
            self.saved_at = Instant::now();
        }
        if self.is_full() {
            self.buffer.truncate(0, 0);
            self.saved.start = self.saved.end;
        }
        Ok(())
    }

    fn write(&mut self, rows: &Range<usize>) -> Result<()> {
        let all = self.buffer.matrix();
        let manifest = Manifest::embedded("part", all.dimension(), &all.number().dtype(), "chamfer")?;
        let options = self.options.writer.with_shard_bytes(u64::MAX);
        let part = DatasetPackage::create_part_at(&part_path(&self.claim.folder, self.role, rows), manifest, options)?;
        let warnings =
            part.table(self.role).append_vectors(&self.buffer.ids, Vectors::Flat(all, &self.buffer.lengths))?;
        if self.warning.is_none() {
            self.warning = warnings.into_iter().next();
        }
        // Checked after the part is staged: a job that takes over from now on finds it there, and can remove it.
        require_claim(self.claim)?;
        part.finish()
    }
}
