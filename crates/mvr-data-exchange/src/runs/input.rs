//! A run as a front end was given it: a file or a table.

use std::path::PathBuf;

use mvr_data::text::quoted;
use mvr_data::{DataReader, Notice, Result, Table};

use super::{RunOptions, check_against_package, is_search_result, read};
use mvr_data::options::{Argument, Kind};
use mvr_data_files::Notes;
use mvr_data_files::Source;
use mvr_data_files::columnar::Columnar;

/// A run, as a front end was given it.
pub enum RunInput {
    /// A file in any of the forms that [`read_run`](crate::read_run) takes.
    File(PathBuf),
    /// A table with the usual columns.
    Table(Table),
}

impl Argument for RunInput {
    const KIND: Kind = Kind::Run;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::File(path))
    }
}

impl RunInput {
    /// The run, and what messages call it. A table in memory is called `name`.
    pub(crate) fn open(self, name: &str) -> Result<(Source<'static>, PathBuf)> {
        match self {
            Self::File(path) => Ok((Source::open(&path)?, path)),
            Self::Table(table) => Ok((Source::Columnar(Columnar::from_table(table, name)), name.into())),
        }
    }

    /// Reads a run in any form, and returns warnings too.
    pub fn read(self, name: &str, options: &RunOptions) -> Result<(Table, Vec<Notice>)> {
        let notes = Notes::new(options.allow);
        let (source, path) = self.open(name)?;
        let run = read(source, &path, options, &notes)?;
        Ok((run, notes.settle()?))
    }

    /// Reads a run whose columns `options` describes, unless `search` wrote it.
    pub(crate) fn read_maybe_searched(self, name: &str, options: &RunOptions, notes: &Notes) -> Result<Table> {
        let is_file = matches!(self, Self::File(_));
        let (source, path) = self.open(name)?;
        let options = if is_search_result(&source, is_file) { &RunOptions::default() } else { options };
        read(source, &path, options, notes)
    }

    /// Reads one of several runs that are scored against a package or shown beside it. Its doubts are not settled.
    pub fn read_named(
        self,
        name: &str,
        options: &RunOptions,
        package: Option<&DataReader>,
    ) -> Result<(Table, Vec<Notice>)> {
        let notes = Notes::default();
        let run = self.read_maybe_searched(name, options, &notes)?;
        if let Some(package) = package {
            notes.extend(check_against_package(&run, package)?);
        }
        Ok((run, notes.into_notices().into_iter().map(|notice| notice.in_file(quoted(name))).collect()))
    }

    /// Reads the candidates of a search, and returns warnings too. Only its pairs matter.
    pub fn read_candidates(self, options: RunOptions) -> Result<(Table, Vec<Notice>)> {
        self.read("the run of candidates", &RunOptions { is_unordered: true, ..options })
    }
}
