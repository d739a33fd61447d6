//! Makes a Raw package from a collection on the Hub.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::names::{CARD, FILE_LIST, MANIFEST};
use mvr_data::internal::storage::map_file;
use mvr_data::internal::{progress, spelling};
use mvr_data::{Error, Result};
use mvr_data_exchange::internal::calling_folder;
use mvr_data_exchange::{Collection, ImportOptions, QrelsFile, Report, import_collection};

use super::Hub;
use super::configs::{CardMetadata, CollectionFiles, DataFile};
use super::repository::{Tree, TreeEntry};
use crate::address::HubFolder;
use crate::net::SizeLimit;
use crate::work_folder::WorkFolder;

/// Which collection of a repository is imported.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HubOptions {
    /// One of several collections, such as a language.
    pub subset: Option<String>,
    /// A branch, a tag or a commit. `main` by default.
    pub revision: Option<String>,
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
) -> Result<Report> {
    let out = out.as_ref();
    let hub = Hub::new(&parse_repository(repository, hub_options.revision.as_deref())?)?;
    let commit = hub.head().map_err(|failure| hub.explain(failure))?.commit;
    let hub = hub.at(&commit);
    let tree = hub.tree(&commit).map_err(|failure| hub.explain(failure))?;
    if tree.contains_key(MANIFEST) && tree.contains_key(FILE_LIST) {
        let advice = format!("is a package already; {} copies it", spelling::command("pull"));
        return Err(Error::invalid(advice).in_file(hub.folder.to_string()));
    }

    let card_name = format!("{}/{CARD}", hub.folder);
    let card = CardMetadata::parse(&hub.read_card(&tree)?).in_file(&card_name)?;
    let paths: Vec<_> = tree.keys().map(String::as_str).collect();
    let mut files = card.collection(hub_options.subset.as_deref(), &paths).in_file(&card_name)?;
    for objects in [&mut files.corpus, &mut files.queries] {
        // Splits often hold copies of one file.
        let mut seen = HashSet::new();
        objects.retain(|file| seen.insert(tree[&file.path].content_id().ok_or_else(|| file.path.clone())));
        if options.dry_run {
            objects.truncate(1);
        }
    }

    let mut options = options.clone();
    if options.manifest.is_none() {
        options.license = options.license.or_else(|| card.license());
        options.source.get_or_insert_with(|| hub.folder.at(&commit).to_string());
    }
    // Settled before the download, which may be long.
    let of_card = options.writer.allow.settle(std::mem::take(&mut files.notices))?;
    // A dry run writes nothing beside its target.
    let temporary = if options.dry_run { Some(tempfile::tempdir()?) } else { None };
    let beside = temporary.as_ref().map_or(out.to_owned(), |folder| folder.path().join("preview"));
    let mut report = WorkFolder::with(&beside, "download", |work| {
        download(&hub, &tree, &files, work)?;
        let imported = import_collection(out, &collection_in(&work.files, &files), &options);
        calling_folder(&work.files, &hub.folder.to_string(), imported)
    })?;
    report.warnings.splice(0..0, of_card);
    Ok(report)
}

/// Reads `OWNER/NAME`, alone or as an address.
fn parse_repository(text: &str, revision: Option<&str>) -> Result<HubFolder> {
    let prefixes = ["hf://datasets/", "https://huggingface.co/datasets/"];
    let name = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    let folder = HubFolder::parse(name.trim_end_matches('/')).ok().filter(|folder| folder.folder.is_empty());
    let folder = folder.ok_or_else(|| Error::invalid("a repository is named OWNER/NAME, such as mteb/scifact"))?;
    match (revision, &folder.revision) {
        (None, _) => Ok(folder),
        (Some(revision), None) => Ok(folder.at(revision)),
        (Some(_), Some(_)) => Err(Error::invalid(format!("give either @REVISION or {}", spelling::option("revision")))),
    }
}

fn is_intact(path: &Path, entry: &TreeEntry) -> Result<bool> {
    progress::check_cancelled()?;
    let content = std::fs::File::open(path).and_then(|file| map_file(&file)).in_file(path)?;
    let mut hasher = entry.hasher();
    hasher.update(&content);
    Ok(entry.content_id().is_some() && entry.matches(hasher, content.len() as u64))
}

fn download(hub: &Hub, tree: &Tree, files: &CollectionFiles, work: &WorkFolder) -> Result<()> {
    let all_files = files.corpus.iter().chain(&files.queries).chain(&files.judgments);
    let mut missing: HashSet<_> = all_files.map(|file| file.path.as_str()).collect();
    for path in work.keep_only(&missing)? {
        if is_intact(&work.files.join(&*path), &tree[&*path])? {
            missing.remove(&*path);
        }
    }
    let mut missing = Vec::from_iter(missing);
    missing.sort_unstable();
    work.fetch_each(&missing, |path, file| {
        hub.fetch_listed(path, &tree[path], SizeLimit::OnDisk(&work.files), &mut |chunk| Ok(file.write_all(chunk)?))
    })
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
