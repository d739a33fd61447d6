//! One embedding from start to commit, and the folder that lets it resume.

use std::ops::Range;
use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::spelling;
use mvr_data::internal::storage::{Claim, ClaimToken, Staging, sibling_name, writes};
use mvr_data::internal::text::listed;
use mvr_data::{DataReader, DatasetPackage, Error, Manifest, PackageKind, Result, TableRole};

use super::saved::{SavedParts, part_path, require_claim};
use super::settings::Settings;
use super::{EmbedOptions, Encoder, probe};
use crate::Report;
use crate::derive::copy::copy_judgments;
use crate::derive::provenance::{Verified, with_provenance};

/// Holds the claim on the saved work. Any process may embed its [`Self::ranges`].
pub struct EmbedJob {
    source: Verified,
    out: PathBuf,
    options: EmbedOptions,
    task_rows: Option<usize>,
    /// The saved parts that were found damaged, and removed.
    discarded: Vec<String>,
    claim: Claim,
    /// Keeps the output's new parent folders, and removes them if they stay empty.
    _staging: Staging,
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
        let source = Verified::new(raw, out)?;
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
            discarded: Vec::new(),
            claim,
            _staging: staging,
        };
        // The job that had the claim until a moment ago may have published.
        if out.symlink_metadata().is_ok() {
            return Err(writes::already_exists(out));
        }
        job.check_settings()?;
        job.discard_damaged_parts()?;
        Ok(job)
    }

    /// Compares the settings with the saved work's, or records them if the job starts afresh.
    fn check_settings(&self) -> Result<()> {
        let settings = Settings::new(&self.source.digest, &self.options, self.task_rows)?;
        if self.options.restart || SavedParts::list(self.folder())?.first().is_none() {
            remove_subfolders(self.folder())?;
            return settings.write(self.folder());
        }
        match settings.difference_from_saved(self.folder(), self.source().digest_before_index()?)? {
            Some(difference) => Err(self.refusal(&difference)),
            None => Ok(()),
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

    /// Refuses an encoder whose vectors differ from the saved ones.
    pub fn check_encoder(&self, encode: Encoder<'_>) -> Result<()> {
        if !probe::is_same_encoder(self.source(), self.folder(), encode)? {
            return Err(self.refusal("other vectors than this encoder gives, as from another model"));
        }
        Ok(())
    }

    /// The Raw package.
    pub fn source(&self) -> &DataReader {
        &self.source.reader
    }

    /// What lets a process save work for this job.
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
            ranges.extend((0..rows).step_by(size).map(|start| (role, start..rows.min(start + size))));
        }
        Ok(ranges)
    }

    /// Whether every row is in a saved part.
    pub(super) fn is_complete(&self) -> Result<bool> {
        Ok(self.first_gap_in(&SavedParts::list(self.folder())?)?.is_none())
    }

    fn first_gap_in(&self, saved: &SavedParts) -> Result<Option<(TableRole, Range<usize>)>> {
        Ok(self.ranges()?.iter().find_map(|(role, rows)| Some((*role, saved.first_gap(*role, rows)?.rows))))
    }

    /// Publishes the saved parts as one package, without reading their vectors.
    ///
    /// [`Self::discard_damaged_parts`] comes just before, since a part may have waited for days.
    pub fn commit(&mut self, warnings: &[String]) -> Result<Report> {
        let saved = SavedParts::list(self.folder())?;
        if let Some((role, rows)) = self.first_gap_in(&saved)? {
            let rows = format!("rows {} to {} of {role}", rows.start, rows.end - 1);
            let message = format!("the saved vectors of {rows} are damaged or gone; the same call embeds them again");
            return Err(Error::invalid(message).in_file(&self.out));
        }
        let mut parts = Vec::new();
        for (role, rows) in self.ranges()? {
            parts.extend(saved.chain(role, &rows).iter().map(|rows| part_path(self.folder(), role, rows)));
        }
        let Some(first_part) = parts.first() else {
            return Err(Error::invalid("holds no object to embed").in_file(self.source().root_path()));
        };
        let vector = Manifest::load(first_part)?.key("vector").cloned().unwrap_or_default();
        let manifest = self.source().manifest().with_key("vector", vector)?.with_key("kind", "embedded")?;
        let manifest =
            with_provenance(&manifest, std::slice::from_ref(&self.source.digest), self.options.model.as_deref())?;
        let package = DatasetPackage::create(&self.out, manifest, self.options.writer)?;
        for part in &parts {
            package.adopt_part(&DataReader::open(part)?)?;
        }
        copy_judgments(self.source(), &package)?;
        require_claim(self.claim())?;
        let mut warnings = Vec::from_iter(warnings.first().cloned());
        if !self.discarded.is_empty() {
            warnings.push(format!("saved work was damaged, and was embedded again: {}", listed(&self.discarded)));
        }
        let report = Report::publish(&package, &self.out, &warnings)?;
        self.claim.remove_folder();
        Ok(report)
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
