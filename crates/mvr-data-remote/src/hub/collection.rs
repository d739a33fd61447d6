//! Finds and downloads a collection's files on the Hub.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::format::names::{CARD, FILE_LIST, MANIFEST};
use mvr_data::storage::map_file;
use mvr_data::{Error, Result, progress, spelling};

use super::Hub;
use super::configs::{CardMetadata, CollectionFiles};
use super::repository::Tree;
use crate::address::HubFolder;
use crate::net::SizeLimit;
use crate::work_folder::WorkFolder;

/// A collection in MTEB's or ViDoRe's layout, such as `mteb/scifact`, at one commit of its repository.
pub struct HubCollection {
    hub: Hub,
    tree: Tree,
    /// The files that the repository's card names. A caller may remove some, which are then not downloaded.
    pub files: CollectionFiles,
    /// The licence that the card gives.
    pub license: Option<String>,
    /// The repository's address at the commit.
    pub source: String,
}

impl HubCollection {
    /// Reads the card of `repository`, which is `OWNER/NAME`. `subset` is one of several collections, such as a
    /// language.
    pub fn find(repository: &str, subset: Option<&str>, revision: Option<&str>) -> Result<Self> {
        let hub = Hub::new(&parse_repository(repository, revision)?)?;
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
        let mut files = card.collection(subset, &paths).in_file(&card_name)?;
        for objects in [&mut files.corpus, &mut files.queries] {
            // Splits often hold copies of one file.
            let mut seen = HashSet::new();
            objects.retain(|file| seen.insert(tree[&file.path].content_id().ok_or_else(|| file.path.clone())));
        }
        Ok(Self { license: card.license(), source: hub.folder.at(&commit).to_string(), hub, tree, files })
    }

    /// Downloads the files into a hidden folder beside `target`, gives that folder to `import`, and removes it.
    /// If the download was interrupted, calling this again for the same `target` resumes it.
    pub fn download_for<T>(&self, target: &Path, import: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let Self { hub, tree, files, .. } = self;
        let all_files = files.corpus.iter().chain(&files.queries).chain(&files.judgments);
        let wanted: HashSet<_> = all_files.map(|file| file.path.as_str()).collect();
        WorkFolder::with(target, "download", |work| {
            let mut missing = BTreeSet::from_iter(wanted.iter().copied());
            for path in work.keep_only(&wanted)? {
                progress::check_cancelled()?;
                let earlier = work.files.join(&*path);
                let content = File::open(&earlier).and_then(|file| map_file(&file)).in_file(earlier)?;
                if tree[&*path].is_hash_of(&content) {
                    missing.remove(&*path);
                }
            }
            let limit = SizeLimit::OnDisk(&work.files);
            work.fetch_each(&Vec::from_iter(missing), |path, file| hub.fetch_listed(path, &tree[path], limit, file))?;
            import(&work.files)
        })
    }

    /// The repository's address, as messages name it.
    pub fn address(&self) -> String {
        self.hub.folder.to_string()
    }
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
