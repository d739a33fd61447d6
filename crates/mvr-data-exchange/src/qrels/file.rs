//! Which files hold the judgments, which split each is, and one pass over a file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mvr_data::format::rows::Judgment;
use mvr_data::spelling;
use mvr_data::text::{counted, quoted};
use mvr_data::{Doubt, Error, Result};

use super::QrelsOptions;
use super::columns::JudgmentRows;
use super::labels::Labels;
use super::layout::QrelsTable;
use mvr_data::options::{Argument, Kind};
use mvr_data_files::Input;
use mvr_data_files::Notes;
use mvr_data_files::paths::{data_files_in, several_splits, split_in_name};
use mvr_data_files::record::Place;
use mvr_data_files::roles::{ColumnRole, ColumnRoles};
use mvr_data_files::table::Table;

const HIGHEST_USUAL_LABEL: i16 = 100;

/// Takes each judgment of a file. Its errors get the row's place.
pub(super) type VisitJudgment<'v> = &'v mut dyn FnMut(Place, Judgment<'_>) -> Result<()>;

/// A file of judgments in any form of table, or a folder of such files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QrelsFile {
    /// The split of its rows. By default that is in the file's own column, or else in its name, or else `test`.
    pub split: Option<String>,
    /// The file or folder.
    pub path: PathBuf,
}

/// One file of judgments, and what is known of its split.
pub(crate) struct QrelsInput {
    pub(crate) input: Input,
    /// What the user said. A row of another split is an error.
    pub(crate) given_split: Option<String>,
    /// What its name says. A row's own split overrules it.
    pub(crate) named_split: Option<&'static str>,
}

impl Argument for QrelsFile {
    const KIND: Kind = Kind::QrelsFile;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::parse(path))
    }
}

impl QrelsFile {
    /// Reads `FILE` or `SPLIT=FILE`. A path that exists, such as `split=dev/qrels.parquet`, is a path.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let path = Path::new(argument.as_ref());
        let bytes = argument.as_ref().as_bytes();
        if !path.exists()
            && let Some(at) = bytes.iter().position(|&byte| byte == b'=')
            && let Ok(split) = std::str::from_utf8(&bytes[..at])
            && !split.is_empty()
            && !split.contains('/')
        {
            return Self { split: Some(split.into()), path: OsStr::from_bytes(&bytes[at + 1..]).into() };
        }
        Self { split: None, path: path.into() }
    }

    /// The file itself, or the files in the folder.
    pub(crate) fn inputs(&self, notes: &Notes) -> Result<Vec<QrelsInput>> {
        let input = |path: &Path, named_split| QrelsInput {
            input: Input::file(path),
            given_split: self.split.clone(),
            named_split,
        };
        if !self.path.is_dir() {
            return Ok(vec![input(&self.path, None)]);
        }
        let files = data_files_in(&self.path, notes)?;
        if let Some(split) = &self.split {
            let paths: Vec<_> = files.iter().map(|file| file.path.as_path()).collect();
            if let Some(splits) = several_splits(&paths) {
                let evidence = format!("files named for the splits {splits} all go into the split {}", quoted(split));
                notes.add_in(
                    &self.path,
                    Doubt::SplitsMixed,
                    format!("{evidence}; give the folder without a split to keep them apart"),
                );
            }
        }
        let relative = |path: &Path| path.strip_prefix(&self.path).unwrap_or(path).display().to_string();
        Ok(files.iter().map(|file| input(&file.path, split_in_name(&relative(&file.path)))).collect())
    }
}

/// Reads files of judgments under one set of options.
pub(crate) struct QrelsReader<'a> {
    roles: Option<ColumnRoles>,
    labels: Labels<'a>,
    notes: &'a Notes,
}

impl<'a> QrelsReader<'a> {
    pub(crate) fn new(options: &'a QrelsOptions, notes: &'a Notes) -> Result<Self> {
        let parse = |text| ColumnRoles::parse(text, "qrels-columns", &[ColumnRole::Label, ColumnRole::Pool]);
        let roles = options.columns.as_deref().map(parse).transpose()?;
        Ok(Self { roles, labels: Labels::new(&options.labels), notes })
    }

    pub(crate) fn visit(&self, file: &QrelsInput, visit: VisitJudgment<'_>) -> Result<()> {
        let path = &file.input.path;
        let mut count = 0u64;
        let mut has_nonzero_label = false;
        let mut highest_label = 0;
        let mut counting = |place: Place, judgment: Judgment<'_>| {
            count += 1;
            has_nonzero_label |= judgment.relevance != 0;
            highest_label = highest_label.max(judgment.relevance);
            visit(place, judgment)
        };
        let kind = QrelsTable { roles: self.roles.as_ref(), labels: &self.labels };
        let mut rows = JudgmentRows::new(file, &kind, self.notes, &mut counting);
        let mut are_columns_guessed = false;
        file.input.read(|source| {
            let table = Table::open(source, path, &kind, self.notes)?;
            are_columns_guessed = self.roles.is_none() && table.lacks_header();
            self.notes.show_file(path, "judgments", table.form());
            table.visit(&kind, self.notes, &mut |place, fields| rows.take(place, fields))
        })?;
        let cure = format!("{} says what the columns are", spelling::option("qrels-columns"));
        if count == 0 {
            self.notes.add_in(path, Doubt::TableEmpty, "holds no judgment; name the right file, or leave it out");
        } else if !has_nonzero_label && self.roles.is_none() && !self.notes.is_dry_run() {
            let evidence = format!(
                "the labels of all {} are 0, so the columns are probably not what they seem",
                counted(count, "judgment")
            );
            self.notes.add_in(path, Doubt::LabelsImplausible, format!("{evidence}; {cure}"));
        } else if are_columns_guessed && highest_label > HIGHEST_USUAL_LABEL {
            let evidence = format!("the labels go up to {highest_label}, so they may be IDs, as in training triples");
            self.notes.add_in(path, Doubt::LabelsImplausible, format!("{evidence}; {cure}"));
        }
        Ok(())
    }

    /// Called after the last file.
    pub(crate) fn finish(&self) -> Result<()> {
        if self.labels.was_given_in_vain() && !self.notes.is_dry_run() {
            return Err(Error::unused_option("labels", "no judgment has any of those labels"));
        }
        Ok(())
    }
}

impl QrelsInput {
    /// Gives each file the split that it is named for. Its folder counts if that is only a split's name, or tells
    /// several files apart.
    pub(crate) fn name_splits(files: &mut [Self]) {
        let are_several = files.len() > 1;
        for Self { input, named_split, .. } in files {
            let by_name = || split_in_name(&input.path.file_name()?.to_string_lossy());
            let by_folder = || {
                let folder = input.path.parent()?.file_name()?.to_string_lossy();
                split_in_name(&folder).filter(|split| are_several || split.len() == folder.len())
            };
            *named_split = named_split.or_else(by_name).or_else(by_folder);
        }
    }
}
