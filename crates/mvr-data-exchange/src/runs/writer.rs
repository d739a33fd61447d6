//! Writes a run as TREC text or Parquet.

use std::path::{Path, PathBuf};

use mvr_data::error::InFile;
use mvr_data::storage::Staging;
use mvr_data::{DataReader, ErrorKind, Result};
use mvr_data_files::output::{ParquetFile, trec_word, write_with};
use mvr_data_files::paths::extension;
use mvr_data_search::Run;

use super::origin::Origin;
use super::trec::write_trec;
use crate::pipeline::pipeline;

/// A run file that is yet to be written. Creating it first shows a bad path before a long search.
#[derive(Debug)]
pub(crate) struct RunWriter(Staging);

/// Writes a run to a new file, as `search` does: Parquet for `.parquet`, else TREC text, gzipped for `.gz`.
pub fn write_run(run: &Run, path: impl AsRef<Path>) -> Result<()> {
    let mut run = run.clone();
    if !Origin::of_run(&run).is_some_and(|origin| origin.is_of_all_rows(&run)) {
        run.origin = None;
    }
    RunWriter(Staging::new(path.as_ref())?).write(&run)
}

impl RunWriter {
    /// Prepares `path`, where nothing may be: Parquet if it ends in `.parquet`, else TREC text, gzipped for `.gz`.
    pub(crate) fn create(path: impl AsRef<Path>, searched: &DataReader) -> Result<Self> {
        searched.files().refuse_inside(path.as_ref())?;
        Staging::new(path.as_ref()).map(Self)
    }

    /// Refuses queries whose IDs the file cannot hold, so that this shows before a long search too.
    pub(crate) fn check_queries(&self, ids: &[&str]) -> Result<()> {
        if !self.is_parquet() {
            for id in ids {
                trec_word("query", id, true).in_file(self.0.target())?;
            }
        }
        Ok(())
    }

    fn is_parquet(&self) -> bool {
        extension(self.0.target()) == "parquet"
    }

    fn write(self, run: &Run) -> Result<()> {
        self.fill(run)?;
        self.0.publish()
    }

    /// [`Self::write`] for a caller that would lose the run. If it fails, the error says where the run is instead.
    pub(crate) fn write_or_rescue(mut self, run: &Run) -> Result<()> {
        let Err(error) = self.fill(run).and_then(|()| self.0.try_publish()) else { return Ok(()) };
        if error.kind() == ErrorKind::Cancelled || self.0.is_renamed() {
            return Err(error);
        }
        let target = self.0.target().to_owned();
        // Frees the space that the failed file takes.
        drop(self);
        // Only an ID that TREC cannot hold says nothing against the target's own folder.
        let beside_target = target.parent().filter(|_| error.kind() == ErrorKind::InvalidInput);
        let folders = beside_target.map(Path::to_owned).into_iter().chain([std::env::temp_dir()]);
        match folders.into_iter().find_map(|folder| rescue(run, &target, &folder).ok()) {
            Some(path) => Err(error.followed_by(format!("the finished run is saved as {}", path.display()))),
            None => Err(error),
        }
    }

    fn fill(&self, run: &Run) -> Result<()> {
        let path = self.0.path();
        let target = self.0.target();
        if self.is_parquet() {
            let mut file = ParquetFile::create_with_varied(path, run.schema(), &["object_id", "score"])?;
            pipeline(|send| run.batches().try_for_each(|batch| send(batch?)), |batch| file.write(&batch))?;
            file.close()
        } else if target.extension().is_some_and(|extension| extension == "gz") {
            write_with(path, |file| {
                let mut zipped = flate2::write::GzEncoder::new(file, Default::default());
                write_trec(run, &mut zipped).in_file(target)?;
                Ok(zipped.try_finish()?)
            })
        } else {
            write_with(path, |file| write_trec(run, file).in_file(target))
        }
    }
}

/// Writes the run into `folder` as Parquet, which holds any ID, under a free name that starts like the target's.
fn rescue(run: &Run, target: &Path, folder: &Path) -> Result<PathBuf> {
    let start: String = target.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect();
    let mut path = folder.join(format!("{start}.parquet"));
    for number in 2.. {
        match Staging::new(&path).and_then(|staging| RunWriter(staging).write(run)) {
            Ok(()) => break,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{start}.{number}.parquet"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(path)
}
