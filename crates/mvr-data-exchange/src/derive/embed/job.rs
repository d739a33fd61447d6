//! One embedding from start to commit, and the folder that lets it resume.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mvr_data::error::InFile;
use mvr_data::storage::{Claim, ClaimToken, Staging, sibling_name, writes};
use mvr_data::text::listed;
use mvr_data::{
    DataReader, DatasetPackage, EarlierPackage, Error, LoadManifest, Manifest, Note, Notice, PackageKind,
    PackageSource, Provenance, RawObject, Result, TableRole, progress, spelling,
};
use mvr_data_files::Notes;

use super::counts::{Counts, record_of};
use super::encoded::{BorrowedEncoder, Encoded};
use super::kept_shards::{KeptShard, gaps_between, kept_shards};
use super::local_model::{comparable_with, without_path};
use super::options::EmbedOptions;
use super::pooled::{encode_pooled, pooling_of};
use super::probe;
use super::range::embed_range;
use super::reuse::Reuse;
use super::saved::{SavedParts, part_path, require_claim};
use super::settings::{Comparison, Settings};
use crate::Report;
use crate::derive::copy::copy_judgments;
use crate::derive::provenance::{Verified, create_derived};
use crate::derive::update::{note_on_compression, publish_update};
use crate::publish::publish;

/// A second pass embeds what was damaged during the first. A disk that damages that too is not worth a third.
const MOST_PASSES: usize = 2;

/// Encodes a Raw package's objects and queries, and keeps its IDs and judgments.
///
/// If it fails, is cancelled or is killed, the same call goes on where it stopped. Saved work is verified, and only
/// what is damaged or missing is encoded again.
///
/// Before saved or reused vectors are taken, one object of each table is encoded again to compare.
///
/// ```
/// use mvr_data::{PackageSource, DatasetPackage, Manifest, Matrix, NewComponent};
/// use mvr_data_exchange::{EmbedOptions, embed};
///
/// let folder = tempfile::tempdir()?;
/// let raw = folder.path().join("raw");
/// let out = folder.path().join("embedded");
/// let package = DatasetPackage::create(&raw, Manifest::raw("notes")?, Default::default())?;
/// package.base_table().append_object("a", &[NewComponent::text("text", "low tide")])?;
/// package.finish()?;
///
/// embed(&raw, &out, &EmbedOptions::default(), |objects, _role, encoded| {
///     objects.iter().try_for_each(|object| {
///         let lengths: Vec<_> = object.text()?.split(' ').map(|word| word.len() as f32).collect();
///         encoded.push(Matrix::new(&lengths, 1)?)
///     })
/// })?;
/// assert_eq!(DatasetPackage::open(&out)?.base_table().vectors("a")?.as_slice::<f32>()?, [3.0, 4.0]);
/// # Ok::<(), mvr_data::Error>(())
/// ```
pub fn embed(
    raw: impl PackageSource,
    out: impl AsRef<Path>,
    options: &EmbedOptions,
    mut encode: impl FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>,
) -> Result<Report<Embedded>> {
    let mut job = EmbedJob::start(raw.to_reader()?, out.as_ref(), options, None)?;
    let pooling = pooling_of(options, job.folder())?;
    let mut encode = |objects: &[RawObject], role, encoded: &mut Encoded| match pooling {
        Some(pooling) if role == TableRole::base() => encode_pooled(pooling, objects, encoded, &mut encode),
        _ => encode(objects, role, encoded),
    };
    job.check_encoder(&mut encode)?;
    for _ in 0..MOST_PASSES {
        let ranges = job.ranges()?;
        progress::begin("embedding", "objects", Some(ranges.iter().map(|(_, rows)| rows.len() as u64).sum()));
        for (role, rows) in ranges {
            embed_range(job.source(), job.claim(), options, role, rows, &mut encode)?;
        }
        job.discard_damaged_parts()?;
        if job.is_complete()? {
            break;
        }
    }
    job.commit()
}

/// One embedding. It holds the claim on the saved work, and any process may embed its [`Self::ranges`].
pub struct EmbedJob {
    source: Verified,
    out: PathBuf,
    options: EmbedOptions,
    task_rows: Option<usize>,
    /// The shards of the reused package that are kept whole, in order. Their rows are not embedded.
    kept: Vec<KeptShard>,
    /// The saved parts that were found damaged, and removed.
    discarded: Vec<String>,
    notices: Vec<Notice>,
    claim: Claim,
    /// Keeps the output's new parent folders, and removes them if they stay empty.
    _staging: Staging,
}

/// Refuses a wrong source or a taken name, for a caller that would otherwise load a model first.
pub(crate) fn check_embed_paths(raw: &DataReader, out: &Path) -> Result<()> {
    raw.require_kind(PackageKind::Raw)?;
    raw.files().refuse_inside(out)?;
    Staging::new(out).map(drop)
}

impl EmbedJob {
    /// Verifies the source, claims the saved work, checks that it was made with the same settings, and verifies it.
    ///
    /// `task_rows` cuts the tables into ranges, for several processes.
    pub fn start(raw: DataReader, out: &Path, options: &EmbedOptions, task_rows: Option<usize>) -> Result<Self> {
        if options.batch_size == 0 || options.writer.shard_bytes == 0 || task_rows == Some(0) {
            return Err(Error::invalid("the size of a batch, a task and a shard must each be at least 1"));
        }
        raw.require_kind(PackageKind::Raw)?;
        let given = options;
        let options = &without_path(given)?;
        let mut notices = Vec::new();
        if let Some(reuse) = Reuse::of(options) {
            notices = reuse.check_record(options, given, out)?;
        }
        let source = Verified::new(raw, out)?;
        notices.extend(source.note.clone());
        let staging = Staging::new(out)?;
        let folder = staging.target().with_file_name(sibling_name(staging.target(), "resume"));
        let claim = Claim::take(&folder)?;
        let claim = claim.ok_or_else(|| Error::invalid("is being embedded by another process").in_file(out))?;
        // Whole batches, so that the encoder sees the same ones as in a single process.
        let task_rows = task_rows.map(|rows| rows.next_multiple_of(options.batch_size));
        let mut job = Self {
            source,
            out: out.into(),
            options: options.clone(),
            task_rows,
            kept: Vec::new(),
            discarded: Vec::new(),
            notices,
            claim,
            _staging: staging,
        };
        // The job that had the claim until a moment ago may have published.
        if out.symlink_metadata().is_ok() {
            return Err(writes::already_exists(out));
        }
        job.check_settings(given)?;
        job.discard_damaged_parts()?;
        if let Some(reuse) = Reuse::of(options).filter(|reuse| reuse.offers_shards(options)) {
            job.notices.extend(note_on_compression(reuse.embedded, options.writer)?);
            let saved = SavedParts::list(job.folder())?;
            for role in TableRole::OBJECTS {
                job.kept.extend(kept_shards(&reuse, &job.source.reader, role, options.writer, &saved)?);
            }
        }
        Ok(job)
    }

    /// Compares the settings with the saved work's, or records them if the job starts afresh.
    ///
    /// `given` are the options as the user gave them.
    fn check_settings(&mut self, given: &EmbedOptions) -> Result<()> {
        let settings = Settings::new(&self.source.digest, &self.options, self.task_rows)?;
        if self.options.restart || SavedParts::list(self.folder())?.first().is_none() {
            remove_subfolders(self.folder())?;
            return settings.write(self.folder());
        }
        let comparable = comparable_with(&settings.saved_for_model(self.folder())?, &self.options, given);
        let settings = Settings::new(&self.source.digest, comparable, self.task_rows)?;
        let has_default_settings = self.options.loaded_model.as_ref().is_some_and(|model| model.has_default_settings);
        match settings.compare_with_saved(self.folder(), self.source().digest_before_index()?)? {
            Comparison::Same => Ok(()),
            Comparison::Unrecorded if has_default_settings => {
                let message = "the work that an earlier release saved has no tokens, and its cut texts are not counted";
                self.notices.push(Notice::new(Note::TokensPartial, message));
                Ok(())
            }
            Comparison::Unrecorded => Err(self.refusal("no record of its settings, so it resumes only without them")),
            Comparison::Different(difference) => Err(self.refusal(&difference)),
        }
    }

    /// Verifies the saved parts. The rows of a damaged one are then to be embedded again.
    pub fn discard_damaged_parts(&mut self) -> Result<()> {
        require_claim(self.claim())?;
        let damaged = SavedParts::list(self.folder())?.discard_damaged(self.folder())?;
        self.discarded.extend(damaged);
        Ok(())
    }

    fn refusal(&self, difference: &str) -> Error {
        let restart = spelling::switch("restart");
        let advice = format!("to start afresh, pass {restart} or remove {}", self.folder().display());
        Error::invalid(format!("cannot be resumed: the saved work has {difference}; {advice}")).in_file(&self.out)
    }

    /// Refuses an encoder whose vectors differ from the saved or reused ones.
    pub fn check_encoder(&mut self, encode: BorrowedEncoder<'_>) -> Result<()> {
        if !probe::gives_saved_vectors(self.source(), self.folder(), encode)? {
            return Err(self.refusal("other vectors than this encoder gives, as from another model"));
        }
        if let Some(reuse) = Reuse::of(&self.options) {
            self.notices.extend(reuse.check_encoder(&self.source.reader, encode)?);
        }
        Ok(())
    }

    /// The Raw package.
    pub fn source(&self) -> &DataReader {
        &self.source.reader
    }

    /// The token with which a process may save work for this job.
    pub fn claim(&self) -> &ClaimToken {
        self.claim.token()
    }

    fn folder(&self) -> &Path {
        &self.claim().folder
    }

    /// The rows of each task, in order.
    pub fn ranges(&self) -> Result<Vec<(TableRole, Range<usize>)>> {
        let mut ranges = Vec::new();
        for role in TableRole::OBJECTS {
            let rows = self.source().row_count(role)?;
            let size = self.task_rows.unwrap_or(rows).max(1);
            for gap in gaps_between(self.kept.iter().filter(|shard| shard.role == role), rows) {
                let starts = (gap.start / size * size..gap.end).step_by(size);
                ranges.extend(starts.map(|start| (role, start.max(gap.start)..gap.end.min(start + size))));
            }
        }
        Ok(ranges)
    }

    /// Whether every row is in a saved part.
    fn is_complete(&self) -> Result<bool> {
        Ok(self.first_gap_in(&SavedParts::list(self.folder())?)?.is_none())
    }

    fn first_gap_in(&self, saved: &SavedParts) -> Result<Option<(TableRole, Range<usize>)>> {
        Ok(self.ranges()?.iter().find_map(|(role, rows)| Some((*role, saved.first_gap(*role, rows)?.rows))))
    }

    /// Publishes the saved parts as one package, without reading their vectors.
    ///
    /// [`Self::discard_damaged_parts`] comes just before, since a part may have waited for days.
    pub fn commit(&mut self) -> Result<Report<Embedded>> {
        let saved = SavedParts::list(self.folder())?;
        if let Some((role, rows)) = self.first_gap_in(&saved)? {
            let rows = format!("rows {} to {} of {role}", rows.start, rows.end - 1);
            let message = format!("the saved vectors of {rows} are damaged or gone; the same call embeds them again");
            return Err(Error::invalid(message).in_file(&self.out));
        }
        let mut parts = Vec::new();
        for (role, rows) in self.ranges()? {
            parts.extend(
                saved.chain(role, &rows).iter().map(|rows| (role, rows.start, part_path(self.folder(), role, rows))),
            );
        }
        let reused = self.options.reuse.as_ref().map(|(_, embedded)| embedded);
        let like = match (parts.first(), reused.filter(|_| !self.kept.is_empty())) {
            (Some((_, _, part)), _) => Manifest::load(part)?,
            (None, Some(reused)) => reused.manifest().clone(),
            (None, None) => return Err(Error::invalid("holds no object to embed").in_file(self.source().root_path())),
        };
        let mut counts = BTreeMap::<TableRole, Counts>::new();
        for (role, _, path) in &parts {
            *counts.entry(*role).or_default() += Counts::of_part(&Manifest::load(path)?);
        }
        self.kept.iter().for_each(|shard| counts.entry(shard.role).or_default().reused += shard.rows.len());
        let notes = Notes::new(self.options.writer.allow);
        notes.extend(self.notices.iter().cloned());
        if !self.discarded.is_empty() {
            notes.add(
                Note::WorkRedone,
                format!("saved work was damaged, and was embedded again: {}", listed(&self.discarded)),
            );
        }
        for (&role, counts) in &counts {
            notes.extend(counts.notices(role, self.source().row_count(role)?, &self.options));
        }

        let package = self.create_package(&like, &counts)?;
        let earlier = reused.map(EarlierPackage::new).transpose()?;
        let mut kept = self.kept.iter().filter_map(|shard| Some((shard, earlier.as_ref()?))).peekable();
        let keep = |(shard, earlier): (&KeptShard, _)| package.table(shard.role).keep_shard(earlier, &shard.path, true);
        for (role, start, path) in &parts {
            kept.peeking_take_while(|(shard, _)| (shard.role, shard.rows.start) < (*role, *start))
                .try_for_each(keep)?;
            package.adopt_part(&DataReader::open(path)?)?;
        }
        kept.try_for_each(keep)?;
        if let Some(earlier) = &earlier {
            let reused_objects = counts.get(&TableRole::base()).map_or(0, |counts| counts.reused);
            package.keep_indexes(earlier, reused_objects < earlier.reader().row_count(TableRole::base())?)?;
        }
        copy_judgments(self.source(), &package, |_| true)?;
        require_claim(self.claim())?;
        let report = match reused {
            Some(reused) => publish_update(&package, reused, &self.out, &notes)?,
            None => publish(&package, &self.out, &notes)?,
        };
        self.claim.remove_folder();
        let reused = self.options.reuse.is_some().then(|| counts.values().map(|counts| counts.reused).sum());
        Ok(report.with(Embedded { reused }))
    }

    /// A package with the source's manifest, vectors as `like` describes them, and the record of how they were made.
    fn create_package(&self, like: &Manifest, counts: &BTreeMap<TableRole, Counts>) -> Result<DatasetPackage> {
        let vector = like.key("vector").cloned().unwrap_or_default();
        let inherited = Provenance::of(self.source().manifest());
        let mut provenance = Provenance::default();
        provenance.derived_from = vec![self.source.digest.clone()];
        provenance.sample = inherited.sample;
        provenance.allowed = inherited.allowed;
        provenance.model = self.options.model.clone();
        provenance.settings = self.options.settings.clone();
        provenance.library = self.options.loaded_model.as_ref().map(|model| model.library.clone());
        provenance.encoded = record_of(counts, self.source())?;
        let manifest = self.source().manifest().with_key("vector", vector)?.with_key("kind", "embedded")?;
        create_derived(&self.out, &manifest, provenance, self.options.writer)
    }
}

/// Removes all parts. An earlier owner may still publish one that it has staged, so it goes on until none is left.
fn remove_subfolders(folder: &Path) -> Result<()> {
    loop {
        let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>).in_file(folder)?;
        let subfolders: Vec<_> = entries.iter().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        if subfolders.is_empty() {
            return Ok(());
        }
        subfolders.iter().try_for_each(|subfolder| writes::remove_folder(subfolder))?;
    }
}

impl Drop for EmbedJob {
    fn drop(&mut self) {
        let has_nothing_to_resume = SavedParts::list(self.folder()).is_ok_and(|saved| saved.first().is_none());
        if has_nothing_to_resume {
            self.claim.remove_folder();
        }
    }
}

/// The details of an embedding's report.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Embedded {
    /// If a package was reused: the number of objects and queries that kept their earlier vectors.
    pub reused: Option<usize>,
}
