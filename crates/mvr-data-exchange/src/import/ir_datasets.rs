//! A collection from Python's `ir_datasets`. Python writes its records out, and they are imported as any others.

use std::path::{Path, PathBuf};

use mvr_data::storage::{Staging, writes};
use mvr_data::{Note, Notice, Result, options};
use mvr_data_files::paths;

use super::{Collection, ImportOptions, import_collection};
use crate::QrelsFile;
use crate::import::report::{ImportReport, with_folder_renamed};

/// The records of each kind that a dry run asks for.
const PREVIEW_RECORDS: usize = 100;

options! {
    /// Which fields of a dataset's records are their texts.
    #[derive(Debug, Clone)]
    pub struct TextFields {
        /// The field that is a document's text. Several are joined by a space. By default, the library's default text.
        #[option(name = "text_column", value_name = "C")]
        pub documents: Vec<String>,
        /// The field that is a query's text, such as description. By default, the library's default text.
        #[option(name = "query_text_column", value_name = "C")]
        pub queries: Vec<String>,
    }
}

/// Writes `docs.jsonl`, and if it can `queries.jsonl` and `qrels.jsonl`, into a folder.
///
/// The arguments are the dataset's ID, the fields of text, the folder, and the most records to write of each kind.
pub type DumpDataset<'a> = &'a dyn Fn(&str, &TextFields, &Path, Option<usize>) -> Result<Dumped>;

/// What was noticed while a dataset was written out.
#[derive(Debug, Default)]
pub struct Dumped {
    /// The fields that were left out, since they hold raw bytes.
    pub left_out: Vec<String>,
    /// If the dataset has no judgments, the IDs of its subsets that have some.
    pub judged_datasets: Vec<String>,
}

/// The split that an ID names, as `dev` in `msmarco-passage/dev/small`.
fn split_in(id: &str) -> Option<String> {
    id.split('/').skip(1).find(|segment| paths::SPLITS.contains(segment)).map(String::from)
}

/// Imports the dataset `id`, such as `beir/scifact/test`, as a Raw package.
pub(crate) fn import_ir_datasets(
    id: &str,
    out: &Path,
    text: &TextFields,
    options: &ImportOptions,
    dump: DumpDataset<'_>,
) -> Result<ImportReport> {
    let mut options = options.clone();
    if options.manifest.is_none() {
        options.source.get_or_insert_with(|| format!("ir_datasets:{id}"));
    }
    // Beside the target, since the folder of temporary files is often too small for a corpus. A dry run writes nothing
    // there.
    let temporary = options.dry_run.then(tempfile::tempdir).transpose()?;
    let staging = Staging::new(&temporary.as_ref().map_or(out.to_owned(), |folder| folder.path().join("preview")))?;
    let folder = staging.path();
    writes::create_folder(folder)?;
    let Dumped { left_out, judged_datasets } = dump(id, text, folder, options.dry_run.then_some(PREVIEW_RECORDS))?;
    let if_written = |name: &str| Some(folder.join(name)).filter(|path: &PathBuf| path.exists());
    let mut collection = Collection::default();
    collection.corpus.paths = vec![folder.join("docs.jsonl")];
    collection.queries.paths.extend(if_written("queries.jsonl"));
    collection.qrels.extend(if_written("qrels.jsonl").map(|path| QrelsFile { split: split_in(id), path }));
    let mut report = with_folder_renamed(import_collection(out, &collection, &options), folder, id)?;
    if collection.qrels.is_empty() {
        let others = if judged_datasets.is_empty() {
            String::new()
        } else {
            format!("; these have: {}", judged_datasets.join(", "))
        };
        report.warnings.push(Notice::new(Note::TableAbsent, format!("{id} has no judgments{others}")));
    }
    if !left_out.is_empty() {
        let message = format!("left out the fields that hold raw bytes: {}", left_out.join(", "));
        report.warnings.push(Notice::new(Note::ContentLeftOut, message));
    }
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_split_is_any_later_part_of_the_id() {
        assert_eq!(split_in("msmarco-passage/dev/small").as_deref(), Some("dev"));
        assert_eq!(split_in("beir/scifact/train").as_deref(), Some("train"));
        assert_eq!(split_in("codesearchnet/valid").as_deref(), Some("valid"));
        assert_eq!(split_in("train/trec-dl-2019"), None);
    }
}
