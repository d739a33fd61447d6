//! Files of relevance judgments.

mod columns;
mod distinct;
mod file;
mod labels;
mod layout;
#[cfg(test)]
mod tests;

use mvr_data::options;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) use distinct::Distinct;
pub use file::QrelsFile;
pub(crate) use file::{QrelsInput, QrelsReader};
use mvr_data::checksum::verify_listed;
use mvr_data::error::InFile;
use mvr_data::format::names::{FILE_LIST, MANIFEST, PACKAGE_DIGEST, holds_judgments};
use mvr_data::read::{QrelsBuilder, choose_split};
use mvr_data::{Allow, DataReader, Error, Notice, PackageSource, Qrels, Result, TableRole};

use mvr_data::options::Kind;
use mvr_data_files::Notes;

options! {
    /// How files of judgments are read, where their own form does not say it.
    #[derive(Debug, Clone)]
    pub struct QrelsOptions {
        /// What each column of the judgments is, in order: query, object, label, pool, or - to skip it.
        #[option(name = "qrels_columns", value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub columns: Option<String>,
        /// Numbers for labels that are words, such as Exact=2,Irrelevant=0.
        #[option(value_name = "WORD=N,…")]
        pub labels: BTreeMap<String, i16>,
    }
}

impl QrelsOptions {
    /// Refuses an option that is set, where no file of judgments is read.
    pub(crate) fn refuse_if_set(&self) -> Result<()> {
        let given = [("qrels-columns", self.columns.is_some()), ("labels", !self.labels.is_empty())];
        match given.into_iter().find(|(_, is_set)| *is_set) {
            Some((option, _)) => Err(Error::unused_option(option, "no file of judgments is read")),
            None => Ok(()),
        }
    }

    /// Reads judgments as [`read_qrels`] does, with these options and in spite of the doubts in `allow`.
    pub fn read(&self, path: impl AsRef<Path>, split: Option<&str>, allow: Allow) -> Result<(Qrels, Vec<Notice>)> {
        let path = path.as_ref();
        let notes = Notes::new(allow);
        let qrels = if is_package(path) {
            read_package(&path.to_reader()?, split, self, &notes)?
        } else {
            read_files(path, split, self, &notes)?
        };
        Ok((qrels, notes.settle()?))
    }
}

/// Whether a path is a package, even a damaged one, and not a file or a folder of judgments.
pub(crate) fn is_package(path: &Path) -> bool {
    let marks = [MANIFEST, PACKAGE_DIGEST, FILE_LIST, TableRole::ground_truth().name()];
    // What cannot be looked into is left for the package's reader to report.
    path.is_dir() && marks.iter().any(|name| path.join(name).try_exists().unwrap_or(true))
}

/// The judgments of a package, with those set aside, or of a file or a folder of files; and any warnings.
///
/// `split` may be left out if there is only one. Of a pair's labels in several pools, the highest counts.
pub fn read_qrels(path: impl AsRef<Path>, split: Option<&str>) -> Result<(Qrels, Vec<Notice>)> {
    QrelsOptions::default().read(path, split, Allow::default())
}

/// One split of a package's judgments, which are verified first.
pub(crate) fn read_package(
    package: &DataReader,
    split: Option<&str>,
    options: &QrelsOptions,
    notes: &Notes,
) -> Result<Qrels> {
    options.refuse_if_set()?;
    notes.extend(verify_listed(package.files(), holds_judgments)?);
    package.qrels(split)
}

/// One split of the judgments in a file, or in a folder of files.
pub(crate) fn read_files(path: &Path, split: Option<&str>, options: &QrelsOptions, notes: &Notes) -> Result<Qrels> {
    let reader = QrelsReader::new(options, notes)?;
    let mut distinct = Distinct::default();
    let mut splits = BTreeSet::new();
    let mut qrels = QrelsBuilder::default();
    let mut files = QrelsFile { split: None, path: path.into() }.inputs(notes)?;
    QrelsInput::name_splits(&mut files);
    for file in files {
        reader.visit(&file, &mut |place, judgment| {
            if !splits.contains(judgment.split_type) {
                splits.insert(judgment.split_type.to_owned());
            }
            let is_wanted = split.is_none_or(|split| split == judgment.split_type);
            if distinct.is_new(&file.input.path, place, &judgment)? && is_wanted {
                qrels.add(&judgment);
            }
            Ok(())
        })?;
    }
    choose_split(&splits, split).in_file(path)?;
    reader.finish()?;
    distinct.report_repeats(notes);
    Ok(qrels.0)
}
