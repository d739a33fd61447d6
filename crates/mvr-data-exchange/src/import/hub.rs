//! Makes a Raw package from a collection on the Hub.

use std::path::Path;

use mvr_data::{Result, options};
use mvr_data_remote::{CollectionFiles, DataFile, HubCollection};

use super::collection::{Collection, import_collection};
use super::options::ImportOptions;
use crate::import::report::{ImportReport, with_folder_renamed};
use crate::qrels::QrelsFile;

options! {
    /// Which collection of a repository is imported.
    #[derive(Debug, Clone)]
    pub struct HubOptions {
        /// One of the repository's collections, such as a language.
        #[option(value_name = "S")]
        pub subset: Option<String>,
        /// A branch, tag or commit. By default, main.
        #[option(value_name = "R")]
        pub revision: Option<String>,
    }
}

/// Imports a collection in MTEB's or ViDoRe's layout, such as `mteb/scifact`, from the Hugging Face Hub.
///
/// The repository's card says which files are the corpus, the queries and the judgments. The manifest gets the card's
/// licence, and the commit as its source. An interrupted download is resumed by the same call.
pub fn import_hub(
    repository: &str,
    out: impl AsRef<Path>,
    hub_options: &HubOptions,
    options: &ImportOptions,
) -> Result<ImportReport> {
    let out = out.as_ref();
    let mut found = HubCollection::find(repository, hub_options.subset.as_deref(), hub_options.revision.as_deref())?;
    if options.dry_run {
        found.files.corpus.truncate(1);
        found.files.queries.truncate(1);
    }
    let mut options = options.clone();
    if options.manifest.is_none() {
        options.license = options.license.or(found.license.take());
        options.source.get_or_insert_with(|| found.source.clone());
    }
    // Settled before the download, which may be long.
    let card_warnings = options.writer.allow.settle(std::mem::take(&mut found.files.notices))?;

    // A dry run writes nothing beside its target.
    let temporary = if options.dry_run { Some(tempfile::tempdir()?) } else { None };
    let target = temporary.as_ref().map_or(out.to_owned(), |folder| folder.path().join("preview"));
    let mut report = found.download_for(&target, |folder| {
        let imported = import_collection(out, &collection_in(folder, &found.files), &options);
        with_folder_renamed(imported, folder, &found.address())
    })?;
    report.warnings.splice(0..0, card_warnings);
    Ok(report)
}

fn collection_in(folder: &Path, files: &CollectionFiles) -> Collection {
    let path_of = |file: &DataFile| folder.join(&file.path);
    let mut collection = Collection::default();
    collection.corpus.paths = files.corpus.iter().map(path_of).collect();
    collection.queries.paths = files.queries.iter().map(path_of).collect();
    collection.qrels =
        files.judgments.iter().map(|file| QrelsFile { split: file.split.clone(), path: path_of(file) }).collect();
    collection
}
