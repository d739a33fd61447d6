//! One embedding from start to commit, and the folder that lets it resume.

use std::fs::{File, TryLockError};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::spelling;
use mvr_data::internal::storage::{Staging, sibling_name, writes};
use mvr_data::{DataReader, DatasetPackage, Error, ErrorKind, Manifest, PackageKind, Result, TableRole, VectorDtypes};
use serde_json::{Value, json};

use super::saved::{SavedParts, part_path};
use super::{EmbedOptions, Encoder, probe};
use crate::Report;
use crate::derive::copy::copy_judgments;
use crate::derive::provenance::{Verified, with_provenance};

const SETTINGS: &str = "settings.json";

/// Holds the lock on the saved work. Any process may embed its [`Self::ranges`].
pub struct EmbedJob {
    source: Verified,
    out: PathBuf,
    folder: PathBuf,
    options: EmbedOptions,
    task_rows: Option<usize>,
    _lock: File,
    /// Keeps the output's new parent folders, and removes them if they stay empty.
    _staging: Staging,
}

impl EmbedJob {
    /// Verifies the source, locks the saved work, and checks that it was made with the same settings.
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
        writes::create_folder(&folder)?;
        let lock = File::create(folder.join("lock")).in_file(&folder)?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::invalid("is being embedded by another process").in_file(out));
        }
        // Whole batches, so that the encoder sees the same ones as in a single process.
        let task_rows = task_rows.map(|rows| rows.next_multiple_of(options.batch_size));
        let job = Self {
            source,
            out: out.into(),
            folder,
            options: options.clone(),
            task_rows,
            _lock: lock,
            _staging: staging,
        };
        job.check_settings()?;
        Ok(job)
    }

    /// Compares the settings with the saved work's, or records them if the job starts afresh.
    fn check_settings(&self) -> Result<()> {
        let EmbedOptions { dtype, batch_size, model, restart, writer } = &self.options;
        let dtype = match dtype {
            Some(dtype) => Some(VectorDtypes::name(dtype)?),
            None => None,
        };
        let settings = json!({
            "source": self.source.digest,
            "model": model,
            "dtype": dtype,
            "batch size": batch_size,
            "compression": writer.compression,
            "shard size": writer.shard_bytes,
            "task size": self.task_rows,
        });
        let path = self.folder.join(SETTINGS);
        if *restart || SavedParts::list(&self.folder)?.first().is_none() {
            for entry in self.folder.read_dir().in_file(&self.folder)? {
                let entry = entry.in_file(&self.folder)?.path();
                if entry.is_dir() {
                    writes::remove_folder(&entry)?;
                }
            }
            writes::remove_file(&path)?;
            writes::write_file(&path, format!("{settings:#}\n").as_bytes())?;
            return writes::sync(&path);
        }
        let earlier = read_settings(&path, &settings)?;
        for (key, value) in settings.as_object().into_iter().flatten() {
            if earlier[key] != *value {
                return Err(self.refusal(&format!("the {key} {}, not {value}", earlier[key])));
            }
        }
        Ok(())
    }

    fn refusal(&self, difference: &str) -> Error {
        let restart = spelling::switch("restart");
        let advice = format!("to start afresh, pass {restart} or remove {}", self.folder.display());
        Error::invalid(format!("cannot be resumed: the saved work has {difference}; {advice}")).in_file(&self.out)
    }

    /// Refuses an encoder whose vectors differ from the saved ones.
    pub fn check_encoder(&self, encode: Encoder<'_>) -> Result<()> {
        if !probe::is_same_encoder(self.source(), &self.folder, encode)? {
            return Err(self.refusal("other vectors than this encoder gives, as from another model"));
        }
        Ok(())
    }

    /// The Raw package.
    pub fn source(&self) -> &DataReader {
        &self.source.reader
    }

    /// The folder of saved work.
    pub fn folder(&self) -> &Path {
        &self.folder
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

    /// Publishes the saved parts as one package, without reading their vectors.
    pub fn commit(&self, warnings: &[String]) -> Result<Report> {
        let saved = SavedParts::list(&self.folder)?;
        let mut parts = Vec::new();
        for (role, rows) in self.ranges()? {
            let chain = saved.chain(role, &rows);
            let end = chain.last().map_or(rows.start, |part| part.end);
            if end != rows.end {
                return Err(Error::invalid(format!("rows {end} to {} of {role} are not embedded yet", rows.end - 1))
                    .in_file(&self.out));
            }
            parts.extend(chain.iter().map(|rows| part_path(&self.folder, role, rows)));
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
        let report = Report::publish(&package, &self.out, &warnings[..warnings.len().min(1)])?;
        // The package is published, so a failure to clean up is no error.
        let _ = writes::remove_folder(&self.folder);
        Ok(report)
    }
}

/// The settings that the saved work was made with. Trouble with this one file is no reason to discard that work.
fn read_settings(path: &Path, current: &Value) -> Result<Value> {
    let advice =
        format!("the saved vectors are untouched. If this call is the one that saved them, write {current} there");
    let bytes = match std::fs::read(path).in_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Error::new(ErrorKind::NotFound, format!("is absent, but {advice}")).in_file(path));
        }
        read => read?,
    };
    match serde_json::from_slice::<Value>(&bytes) {
        Ok(earlier) if current.as_object().into_iter().flatten().all(|(key, _)| earlier.get(key).is_some()) => {
            Ok(earlier)
        }
        _ => Err(Error::invalid(format!("is damaged, but {advice}")).in_file(path)),
    }
}

impl Drop for EmbedJob {
    fn drop(&mut self) {
        if SavedParts::list(&self.folder).is_ok_and(|saved| saved.first().is_none()) {
            // There is nothing to resume, and a folder that stays behind does no harm.
            let _ = writes::remove_folder(&self.folder);
        }
    }
}
