//! The shards in a folder, and those that should be there.

use std::path::Path;

use crate::checksum::listed_files;
use crate::error::{Error, Result, RuleCode};
use crate::format::names::{is_finder_file, shard_index, shard_path};
use crate::storage::{EntryKind, PackageFiles};

/// A folder's shards in numeric order, and the rules of the layout that it breaks.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub(crate) shards: Vec<String>,
    pub(crate) faults: Vec<Error>,
}

impl Listing {
    fn of_fault(fault: Error) -> Self {
        Self { shards: Vec::new(), faults: vec![fault] }
    }

    /// Fails with the first broken rule.
    pub(crate) fn check(&self) -> Result<()> {
        self.faults.first().map_or(Ok(()), |fault| Err(fault.duplicate()))
    }

    /// The shards in `folder`, and the paths of `listed` that belong there, in numeric order.
    pub(super) fn expected_shards<'a>(&'a self, folder: &str, listed: impl Iterator<Item = &'a String>) -> Vec<String> {
        let index_of = |path: &String| shard_index(path.strip_prefix(folder)?.strip_prefix('/')?);
        let mut indices: Vec<_> = self.shards.iter().chain(listed).filter_map(index_of).collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| shard_path(folder, index)).collect()
    }
}

/// Lists `folder`. A shard that is a link is listed, and refused when it is opened.
pub(crate) fn list_shards(files: &PackageFiles, folder: &str) -> Result<Listing> {
    let full_name = files.full_name(folder);
    match files.metadata(folder) {
        Ok(None) => return Ok(Listing::default()),
        Ok(Some(found)) if found.kind == EntryKind::Folder => {}
        Ok(Some(_)) => {
            let fault = Error::broken(RuleCode::ShardName, "must be a folder of shards").in_file(&full_name);
            return Ok(Listing::of_fault(fault));
        }
        Err(fault) if fault.code().is_some() => return Ok(Listing::of_fault(fault)),
        Err(error) => return Err(error),
    }

    let mut indices = Vec::new();
    let mut strays = Vec::new();
    let mut finder_files = Vec::new();
    for entry in files.list(Path::new(folder))? {
        let name = entry.name.to_str().unwrap_or_default();
        match shard_index(name) {
            Some(index) if matches!(entry.kind, EntryKind::File | EntryKind::Link) => indices.push(index),
            None if entry.kind == EntryKind::File && is_finder_file(name) => {
                finder_files.push(format!("{folder}/{name}"));
            }
            _ => strays.push(full_name.join(entry.name)),
        }
    }
    if !finder_files.is_empty() {
        // Being listed makes such a file a part of the package.
        let listed = listed_files(files, |line| is_finder_file(&String::from_utf8_lossy(line)))?;
        strays.extend(finder_files.iter().filter(|path| listed.contains_key(*path)).map(|path| files.full_name(path)));
    }
    indices.sort_unstable();
    strays.sort_unstable();

    let stray = "is not a shard: only files named like part-00000.arrow may be here, so move or remove it";
    let mut faults: Vec<_> =
        strays.iter().map(|path| Error::broken(RuleCode::ShardName, stray).in_file(path)).collect();
    let mut expected = 0;
    for &index in &indices {
        if index != expected {
            let message = format!("is absent, though {} is there", shard_path(folder, index));
            let absent = files.full_name(&shard_path(folder, expected));
            faults.push(Error::broken(RuleCode::ShardGap, message).in_file(absent));
        }
        expected = index.saturating_add(1);
    }
    Ok(Listing { shards: indices.into_iter().map(|index| shard_path(folder, index)).collect(), faults })
}
