//! Writes a run as TREC text or Parquet.

use std::io::ErrorKind::BrokenPipe;
use std::io::Write;
use std::path::{Path, PathBuf};

use mvr_data::error::InFile;
use mvr_data::storage::Staging;
use mvr_data::{DataReader, Error, ErrorKind, Result};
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

/// Where a search's run goes.
pub(crate) enum RunOutput {
    File(RunWriter),
    StandardOutput,
}

impl RunOutput {
    /// Whether the user's path stands for standard output.
    pub(crate) fn is_standard_output(path: &Path) -> bool {
        path.as_os_str() == "-"
    }

    pub(crate) fn create(path: &Path, searched: &DataReader) -> Result<Self> {
        if Self::is_standard_output(path) {
            return Ok(Self::StandardOutput);
        }
        RunWriter::create(path, searched).map(Self::File)
    }

    /// Refuses queries whose IDs the output cannot hold, so that this shows before a long search.
    pub(crate) fn check_queries(&self, ids: &[&str]) -> Result<()> {
        let check = || ids.iter().try_for_each(|id| trec_word("query", id, true).map(drop));
        match self {
            Self::File(writer) if writer.is_parquet() => Ok(()),
            Self::File(writer) => check().in_file(writer.0.target()),
            Self::StandardOutput => check(),
        }
    }

    pub(crate) fn write(self, run: &Run) -> Result<()> {
        match self {
            Self::File(writer) => writer.write_or_rescue(run),
            Self::StandardOutput => print_run(run),
        }
    }
}

fn print_run(run: &Run) -> Result<()> {
    // The next program in a pipe would take the start of a run for all of it.
    run.object_ids().try_for_each(|id| trec_word("object", id, false).map(drop))?;
    let mut stdout = std::io::stdout();
    match write_trec(run, &mut stdout).and_then(|()| Ok(stdout.flush()?)) {
        Err(error) if is_broken_pipe(&error) => Ok(()),
        printed => printed.in_file("standard output"),
    }
}

/// Whether the reader has seen enough, as `head` may have.
fn is_broken_pipe(error: &Error) -> bool {
    error.raw_os_error().is_some_and(|code| std::io::Error::from_raw_os_error(code).kind() == BrokenPipe)
}

impl RunWriter {
    /// Prepares `path`, where nothing may be: Parquet if it ends in `.parquet`, else TREC text, gzipped for `.gz`.
    pub(crate) fn create(path: impl AsRef<Path>, searched: &DataReader) -> Result<Self> {
        searched.files().refuse_inside(path.as_ref())?;
        Staging::new(path.as_ref()).map(Self)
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
