//! Finds and downloads a dataset's files on the Hub.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::format::names::{CARD, FILE_LIST, MANIFEST};
use mvr_data::storage::map_file;
use mvr_data::text::quoted;
use mvr_data::{Error, Result, progress, spelling};

use super::Hub;
use super::configs::{CardMetadata, CollectionFiles, DataFile};
use super::repository::{Tree, TreeEntry};
use crate::address::HubFolder;
use crate::net::SizeLimit;
use crate::work_folder::WorkFolder;

/// A dataset's repository at one commit, such as `mteb/scifact`.
pub struct HubDataset {
    hub: Hub,
    tree: Tree,
    card: CardMetadata,
    /// The repository's address at the commit.
    pub source: String,
}

impl HubDataset {
    /// Lists the files of `repository`, which is `OWNER/NAME`, and reads its card.
    pub fn find(repository: &str, revision: Option<&str>) -> Result<Self> {
        let hub = Hub::new(&parse_repository(repository, revision)?)?;
        let commit = hub.head().map_err(|failure| hub.explain(failure))?.commit;
        let hub = hub.at(&commit);
        let tree = hub.tree(&commit).map_err(|failure| hub.explain(failure))?;
        if tree.contains_key(MANIFEST) && tree.contains_key(FILE_LIST) {
            let advice = format!("is a package already; {} copies it", spelling::command("pull"));
            return Err(Error::invalid(advice).in_file(hub.folder.to_string()));
        }
        let card = CardMetadata::parse(&hub.read_card(&tree)?).in_file(format!("{}/{CARD}", hub.folder))?;
        Ok(Self { source: hub.folder.at(&commit).to_string(), hub, tree, card })
    }

    /// The paths of all its files.
    pub fn paths(&self) -> Vec<&str> {
        self.tree.keys().map(String::as_str).collect()
    }

    /// The licence that the card gives.
    pub fn license(&self) -> Option<String> {
        self.card.license()
    }

    /// The files of a collection in MTEB's or ViDoRe's layout. `subset` is one of several, such as a language.
    pub fn collection(&self, subset: Option<&str>) -> Result<CollectionFiles> {
        self.card.collection(subset, &self.paths()).in_file(format!("{}/{CARD}", self.address()))
    }

    /// Removes each file that another split has too, as splits often hold copies of one file.
    pub fn drop_copies(&self, files: &mut Vec<DataFile>) {
        let mut paths = HashSet::new();
        let mut first_splits = HashMap::new();
        files.retain(|file| {
            let content = self.tree.get(&file.path).and_then(TreeEntry::content_id);
            let is_copy = content.is_some_and(|id| *first_splits.entry(id).or_insert(file.split.clone()) != file.split);
            paths.insert(file.path.clone()) && !is_copy
        });
    }

    /// Downloads the files at `paths` into a hidden folder beside `target`, gives that folder to `import`, and removes
    /// it. If either fails, calling this again for the same `target` reuses the files. Without a target, they are temporary.
    pub fn download_for<T>(
        &self,
        paths: &[&str],
        target: Option<&Path>,
        import: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let Self { hub, tree, .. } = self;
        if let Some(absent) = paths.iter().find(|path| !tree.contains_key(**path)) {
            return Err(Error::invalid(format!("has no file {}", quoted(absent))).in_file(self.address()));
        }
        let wanted: HashSet<_> = paths.iter().copied().collect();
        let download_and_import = |work: &mut WorkFolder| {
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
        };
        match target {
            Some(target) => WorkFolder::with(target, "download", download_and_import),
            None => WorkFolder::temporary(download_and_import),
        }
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
