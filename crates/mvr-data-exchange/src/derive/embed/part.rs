//! The part that is being filled. It stays in memory, so that shards end at the same rows however often it is saved.

use std::ops::Range;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use mvr_data::numbers::Dtype;
use mvr_data::storage::{ClaimToken, writes};
use mvr_data::threads::Process;
use mvr_data::{
    Checksum, DataReader, DatasetPackage, Doubt, Error, LoadManifest, Manifest, Progress, Result, TableRole, Vectors,
    WriterOptions,
};

use super::counts::Counts;
use super::saved::{SavedParts, part_path, require_claim};
use super::{EmbedOptions, Encoded};

/// How often work is saved, so that a kill loses about a minute's work, including the current batch.
const SAVE_EVERY: Duration = Duration::from_secs(45);

pub(super) struct OpenPart<'a> {
    claim: &'a ClaimToken,
    /// The encoder may fork, and only this process saves.
    process: Process,
    options: &'a EmbedOptions,
    pub(super) role: TableRole,
    pub(super) buffer: Encoded,
    /// The rows of `buffer` that are on disk, or on their way there.
    saved: Range<usize>,
    saved_at: Instant,
    background_save: Option<JoinHandle<Result<()>>>,
}

/// One write of a part, which any thread can make.
struct Save {
    claim: ClaimToken,
    role: TableRole,
    rows: Range<usize>,
    /// The rows of the shorter part that this one replaces, if any.
    replaced: Range<usize>,
    writer: WriterOptions,
}

impl Save {
    fn write(&self, buffer: &Encoded) -> Result<()> {
        let path_of = |rows| part_path(&self.claim.folder, self.role, rows);
        let all = buffer.matrix();
        let manifest = Manifest::embedded("part", all.dimension(), &all.dtype().arrow_type(), "chamfer")?;
        let part =
            DatasetPackage::create_part_at(&path_of(&self.rows), buffer.counts.record_in(&manifest)?, self.writer)?;
        let vectors = Vectors::Flat(all, &buffer.lengths);
        part.table(self.role).append_vectors_with_tokens(&buffer.ids, vectors, &buffer.tokens)?;
        // Checked after the part is staged: a job that takes over from now on finds it there, and can remove it.
        require_claim(&self.claim)?;
        part.finish()?;
        if !self.replaced.is_empty() {
            // If this fails, the replaced part goes with the whole folder in the end.
            let _ = writes::remove_folder(&path_of(&self.replaced));
        }
        Ok(())
    }
}

impl<'a> OpenPart<'a> {
    /// Loads the saved part that holds the rows `saved`, unless they are none.
    pub(super) fn resume(
        claim: &'a ClaimToken,
        options: &'a EmbedOptions,
        role: TableRole,
        saved: Range<usize>,
    ) -> Result<Self> {
        let folder = &claim.folder;
        let all = SavedParts::list(folder)?;
        let mut buffer = Encoded::default();
        buffer.dtype = options.stored_dtype().map(Dtype::of).transpose()?;
        // Another worker may replace that part meanwhile. The commit compares them all anyway.
        let earlier = all.first().and_then(|(role, rows)| Manifest::load(part_path(folder, role, &rows)).ok());
        if let Some(config) = earlier.as_ref().and_then(Manifest::vector_config) {
            buffer.dimension = Some(config.dimension);
            buffer.dtype = Some(Dtype::of(&config.dtype)?);
        }
        if !saved.is_empty() {
            let path = part_path(folder, role, &saved);
            Progress::new().watch(|| {
                Checksum::verify(&path)?;
                let part = DataReader::open(&path)?;
                buffer.counts = Counts::of_part(part.manifest());
                part.visit_with_tokens(role, |id, matrix, tokens| {
                    buffer.add_batch([id], |buffer| buffer.push_with_tokens(matrix, tokens))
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
            background_save: None,
        };
        part.save()?;
        Ok(part)
    }

    fn is_full(&self) -> bool {
        self.buffer.matrix().bytes().len() as u64 >= self.options.writer.shard_bytes
    }

    pub(super) fn save_if_due(&mut self) -> Result<()> {
        if self.is_full() || self.saved_at.elapsed() >= SAVE_EVERY { self.save() } else { Ok(()) }
    }

    /// Saves what is left.
    pub(super) fn close(mut self) -> Result<()> {
        self.save()?;
        self.wait_for_background_save()
    }

    /// Writes the buffer to disk, and empties it if it is a whole shard.
    fn save(&mut self) -> Result<()> {
        if !self.process.is_current() {
            return Err(Error::invalid("a child that the encoder has forked cannot go on with the embedding"));
        }
        self.wait_for_background_save()?;
        let rows = self.saved.start..self.saved.start + self.buffer.ids.len();
        if rows != self.saved {
            self.write(rows.clone())?;
            self.saved = rows;
            self.saved_at = Instant::now();
        }
        if self.is_full() {
            self.buffer.clear();
            self.saved.start = self.saved.end;
        }
        Ok(())
    }

    fn write(&mut self, rows: Range<usize>) -> Result<()> {
        // Zeros were settled as they were encoded. A task that runs twice may round otherwise the second time.
        let writer = self.options.writer.allowing(Doubt::VectorsZero).allowing(Doubt::PartDiffers);
        let mut save = Save { claim: self.claim.clone(), role: self.role, rows, replaced: self.saved.clone(), writer };
        if self.options.loaded_model.is_some() {
            // One call gives many batches, so this part may become several shards.
            let buffer = self.buffer.duplicate();
            self.background_save = Some(std::thread::Builder::new().spawn(move || save.write(&buffer))?);
            return Ok(());
        }
        save.writer.shard_bytes = u64::MAX;
        // Under its own progress handle, since a cancelled call must still save its work.
        Progress::new().watch(|| save.write(&self.buffer))
    }

    fn wait_for_background_save(&mut self) -> Result<()> {
        if let Some(thread) = self.background_save.take() {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(())
    }
}
