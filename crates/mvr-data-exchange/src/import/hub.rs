//! Makes a package from a repository on the Hub: a Raw one from a collection, or an Embedded one from npy files.

use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::{Doubt, Error, ErrorKind, Notice, Result, options, spelling};
use mvr_data_files::paths::{gaps_among, is_housekeeping};
use mvr_data_remote::{CollectionFiles, DataFile, HubDataset};

use super::collection::{Collection, import_collection};
use super::hub_splits::{doubt_joined_corpora, keep_split};
use super::options::ImportOptions;
use super::vectors::{NpyLayout, VectorSet, import_vectors};
use crate::import::report::{ImportReport, finish_import, with_folder_renamed};
use crate::qrels::QrelsFile;

options! {
    /// Which collection of a repository is imported.
    #[derive(Debug, Clone)]
    pub struct HubOptions {
        /// One of the repository's collections, such as a language, or its folder of npy files.
        #[option(value_name = "S")]
        pub subset: Option<String>,
        /// Take only this split's corpus, queries and judgments. By default, all splits.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// A branch, tag or commit. By default, main.
        #[option(value_name = "R")]
        pub revision: Option<String>,
    }
}

/// Imports a collection in MTEB's or ViDoRe's layout, such as `mteb/scifact`, from the Hugging Face Hub; or vectors in
/// a layout that [`VectorSet::from_folder`] takes.
///
/// The repository's card says which files are the corpus, the queries and the judgments. The manifest gets the card's
/// licence, and the commit as its source. An interrupted download is resumed by the same call.
pub fn import_hub(
    repository: &str,
    out: impl AsRef<Path>,
    hub_options: &HubOptions,
    options: &ImportOptions,
) -> Result<ImportReport> {
    let dataset = HubDataset::find(repository, hub_options.revision.as_deref())?;
    let import = HubImport { dataset: &dataset, out: out.as_ref(), split: hub_options.split.as_deref(), options };
    let subset = hub_options.subset.as_deref();
    let folder = Path::new(subset.unwrap_or_default());
    let paths = dataset.paths().into_iter().filter_map(|path| Path::new(path).strip_prefix(folder).ok());
    let paths: Vec<_> = paths.collect();
    match dataset.collection(subset) {
        Err(_) if NpyLayout::is_among(&paths) => {
            import.vectors(folder, NpyLayout::of(&paths).in_file(dataset.address())?)
        }
        files => import.collection(files?),
    }
}

struct HubImport<'a> {
    dataset: &'a HubDataset,
    out: &'a Path,
    split: Option<&'a str>,
    options: &'a ImportOptions,
}

impl HubImport<'_> {
    fn collection(&self, mut files: CollectionFiles) -> Result<ImportReport> {
        self.split.map_or(Ok(()), |split| keep_split(&mut files, split)).in_file(self.dataset.address())?;
        let mut notices = std::mem::take(&mut files.notices);
        for table in [&mut files.corpus, &mut files.queries, &mut files.judgments] {
            table.retain(|file| !is_housekeeping(file.path.as_ref()));
            let gaps = gaps_among(&Vec::from_iter(table.iter().map(|file| Path::new(&file.path))));
            let advice = format!("choose a whole version with {}", spelling::option("revision"));
            notices.extend(gaps.iter().map(|gap| gap.doubt(&advice).in_file(self.dataset.address())));
        }
        self.dataset.drop_copies(&mut files.corpus);
        self.dataset.drop_copies(&mut files.queries);
        notices.extend(doubt_joined_corpora(&files));
        if self.options.dry_run {
            files.corpus.truncate(1);
            files.queries.truncate(1);
        }
        let all_files = files.corpus.iter().chain(&files.queries).chain(&files.judgments);
        let paths: Vec<_> = all_files.map(|file| file.path.as_str()).collect();
        let options = self.described();
        self.download(&paths, notices, |folder| import_collection(self.out, &collection_in(folder, &files), &options))
    }

    /// Imports the npy files in the repository's `folder`.
    fn vectors(&self, folder: &Path, mut layout: NpyLayout) -> Result<ImportReport> {
        let address = Path::new(&self.dataset.address()).join(folder).components().as_path().to_owned();
        if self.options.writer.pack_payloads {
            return Err(Error::unused_option("pack-payloads", "the repository holds vectors"));
        }
        let notices = layout.report_others(|_| false, false).into_iter().map(|notice| notice.in_file(&address));
        let notices: Vec<_> = notices.collect();
        if let Some(split) = self.split {
            let as_data =
                |file: &QrelsFile| DataFile { split: file.split.clone(), path: file.path.display().to_string() };
            let mut files =
                CollectionFiles { judgments: layout.qrels.iter().map(as_data).collect(), ..Default::default() };
            keep_split(&mut files, split).in_file(&address)?;
            layout.qrels.retain(|file| files.judgments.contains(&as_data(file)));
        }
        if self.options.dry_run {
            // The vectors are one file, which may be too large to fetch for a look.
            let notes = self.options.notes();
            notes.extend(notices);
            let qrels = layout.qrels.iter().map(|file| (&"qrels", &file.path));
            for (option, path) in layout.files.iter().chain(qrels) {
                notes.show_file(&address.join(path), "not downloaded", spelling::option(option));
            }
            return finish_import(None, self.out, &notes);
        }
        let paths: Vec<_> = layout.paths().map(|path| folder.join(path).display().to_string()).collect();
        let options = if layout.manifest.is_some() { self.options.clone() } else { self.described() };
        self.download(&Vec::from_iter(paths.iter().map(String::as_str)), notices, |downloads| {
            let set = VectorSet { from_folder: Some(downloads.join(folder)), ..VectorSet::default() };
            import_vectors(self.out, &set, &options).map_err(with_advice_for_options)
        })
    }

    /// The options, with the card's licence and the commit where the user gave none.
    fn described(&self) -> ImportOptions {
        let mut options = self.options.clone();
        if options.manifest.is_none() {
            options.license = options.license.or(self.dataset.license());
            options.source.get_or_insert_with(|| self.dataset.source.clone());
        }
        options
    }

    /// Settles the `notices` about the repository, and only then downloads the files for `import`.
    fn download(
        &self,
        paths: &[&str],
        notices: Vec<Notice>,
        import: impl FnOnce(&Path) -> Result<ImportReport>,
    ) -> Result<ImportReport> {
        let warnings = self.options.writer.allow.settle(notices)?;
        // A dry run writes nothing beside its target.
        let target = (!self.options.dry_run).then_some(self.out);
        let mut report = self.dataset.download_for(paths, target, |folder| {
            with_folder_renamed(import(folder), folder, &self.dataset.address())
        })?;
        // The import has seen the gaps that were allowed above, and has advice that does not fit the Hub.
        report.warnings.retain(|warning| warning.doubt() != Some(Doubt::FilesMissing));
        report.warnings.splice(0..0, warnings);
        Ok(report)
    }
}

/// Says how to follow advice that names an option of `import vectors`, which this command lacks.
fn with_advice_for_options(error: Error) -> Error {
    if !matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Doubt) {
        return error;
    }
    let command = spelling::command("import vectors");
    let from = spelling::either("--from", "from_folder=");
    error.followed_by(format!("for the options of {command}, download the repository and give it with {from}"))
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
