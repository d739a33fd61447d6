//! The shards in a folder.

use std::path::Path;

use crate::error::{Error, InFile, Result};
use crate::files;
use crate::format::RuleCode;
use crate::format::names::{shard_index, shard_path};

/// A folder's shards in numeric order, and the rules of the layout that it breaks.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub(crate) shards: Vec<String>,
    pub(crate) faults: Vec<Error>,
}

impl Listing {
    pub(crate) fn checked(self) -> Result<Vec<String>> {
        self.faults.into_iter().next().map_or(Ok(self.shards), Err)
    }
}

/// Lists `folder`. A shard that is a link is listed, and refused when it is opened.
pub(crate) fn list_shards(root: &Path, folder: &str) -> Result<Listing> {
    let path = root.join(folder);
    let only = |fault| Ok(Listing { shards: Vec::new(), faults: vec![fault] });
    match files::file_type(root, folder) {
        Ok(None) => return Ok(Listing::default()),
        Ok(Some(found)) if found.is_dir() => {}
        Ok(Some(_)) => return only(Error::broken(RuleCode::ShardName, "must be a folder of shards").in_file(&path)),
        Err(error) if error.code().is_some() => return only(error),
        Err(error) => return Err(error),
    }

    let (mut indices, mut strays) = (Vec::new(), Vec::new());
    for entry in path.read_dir().in_file(&path)? {
        let entry = entry.in_file(&path)?;
        let found = entry.file_type().in_file(entry.path())?;
        match entry.file_name().to_str().and_then(shard_index) {
            Some(index) if found.is_file() || found.is_symlink() => indices.push(index),
            _ => strays.push(entry.path()),
        }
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
            faults.push(Error::broken(RuleCode::ShardGap, message).in_file(root.join(shard_path(folder, expected))));
        }
        expected = index.saturating_add(1);
    }
    Ok(Listing { shards: indices.into_iter().map(|index| shard_path(folder, index)).collect(), faults })
}
