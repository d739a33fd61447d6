//! Adds an index to a published package, and seals it again.
//!
//! Three things are replaced in turn: the index's files, `package.sha256` and `checksums.sha256`. The index follows
//! from the shards alone, so a run that was killed between them is finished by building it again.

use std::collections::BTreeMap;
use std::path::Path;

use super::checksum::{stage_inside, tree_to_seal};
use crate::checksum::{HashedFiles, Tree, hash_files, stored_digest, verify_tree, visit_list};
use crate::error::{Error, Note, Notice, Result};
use crate::format::index::{self, DESCRIPTION, Description, KeyedTable, is_index_file, is_unchanged_by_index};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST, is_within, payload_digest};
use crate::read::{DataReader, Survey, other_files_digest, read_description};
use crate::storage::{PackageFiles, Staging, writes};
use crate::text::counted;
use crate::write::write_table_index;
use crate::{progress, spelling};

/// Past this many loose payloads, reading `checksums.sha256` takes longer than a lookup.
const MANY_LOOSE_FILES: usize = 1000;

type Digests = BTreeMap<Box<str>, Digest>;

/// Verifies a local package, adds `extras/index` and seals it again. Returns warnings.
pub fn add_index(root: &Path) -> Result<Vec<Notice>> {
    let files = PackageFiles::local_to_change(root)?;
    let reader = DataReader::open_files(files.clone())?;
    // A link on the way would lead the new files out of the package.
    files.metadata(index::FOLDER)?;
    let tree = tree_to_seal(&files)?;
    let found: Digests = tree.files.iter().cloned().zip(hash_files(&files, &tree.files, |_| None)?).collect();
    let other_files_digest = other_files_digest(found.iter().map(|(path, digest)| (&**path, digest)));

    let last_index = read_description(&files)?.filter(|last| last.other_files_digest == other_files_digest);
    let verdict = verify_apart_from_index(&files, &tree, &found);
    let earlier_digest = match (last_index, &verdict) {
        (Some(last), _) => last.earlier_digest,
        (None, Ok(digest)) => hex::encode(digest),
        (None, Err(error)) => return Err(error.duplicate()),
    };
    let is_keyed_shard = |path: &str| KeyedTable::ALL.iter().any(|table| is_within(path, table.folder()));
    let keyed_shards = found.iter().filter(|(path, _)| is_keyed_shard(path));
    let shards = keyed_shards.map(|(path, digest)| (path.to_string(), hex::encode(digest))).collect();
    let description = Description { version: index::VERSION, earlier_digest, other_files_digest, shards };

    let (staging, index_files) = stage_index(&reader, &description)?;
    let digest = seal(&staging, &index_files, &found)?;
    // If the last run was killed after it replaced `package.sha256`, that file already vouches for this outcome.
    if stored_digest(&files)? != Some(digest) {
        verdict?;
    }
    publish(&files, staging, &index_files, &found)?;
    Ok(tree.unlisted_warning().into_iter().chain(loose_payloads_warning(&tree)).collect())
}

/// Verifies the package, whatever has become of an earlier index's files, since those are about to be replaced.
fn verify_apart_from_index(files: &PackageFiles, tree: &Tree, found: &Digests) -> Result<Digest> {
    let mismatch = match verify_tree(files, tree, |path| found.get(path).copied()) {
        Ok(hashed) => return Ok(hashed.package_digest()),
        Err(error) => error,
    };
    let mut as_sealed = found.clone();
    as_sealed.retain(|path, _| !is_index_file(path));
    visit_list(files, |path, digest| {
        if is_index_file(path) {
            as_sealed.insert(path.into(), digest);
        }
    })?;
    let tree = Tree { files: as_sealed.keys().cloned().collect(), ..Tree::default() };
    let hashed = verify_tree(files, &tree, |path| as_sealed.get(path).copied()).map_err(|_| mismatch)?;
    Ok(hashed.package_digest())
}

/// Writes the index into a staging folder, and returns the paths of its files too.
fn stage_index(reader: &DataReader, description: &Description) -> Result<(Staging, Vec<Box<str>>)> {
    // The long work comes first, since a kill leaves the staging folder in the package.
    let mut surveys = Vec::new();
    for table in KeyedTable::ALL {
        if !reader.keyed_shards(table)?.is_empty() {
            surveys.push((table, Survey::of(reader, table)?));
        }
    }
    let staging = stage_inside(reader.files())?;
    writes::create_folder(&staging.path().join(index::FOLDER))?;
    let mut paths = Vec::new();
    for (table, survey) in surveys {
        write_table_index(staging.path(), table, &survey)?;
        paths.extend(table.files().map(String::into_boxed_str));
    }
    let text = serde_json::to_string_pretty(description).map_err(Error::external)? + "\n";
    writes::write_file(&staging.path().join(DESCRIPTION), text.as_bytes())?;
    paths.push(DESCRIPTION.into());
    Ok((staging, paths))
}

/// Stages the checksum files of the indexed package, and returns its digest.
fn seal(staging: &Staging, index_files: &[Box<str>], found: &Digests) -> Result<Digest> {
    let kept = found.keys().filter(|path| is_unchanged_by_index(path));
    let mut paths: Vec<_> = kept.chain(index_files).cloned().collect();
    paths.sort_unstable();
    let known = |path: &str| found.get(path).copied().filter(|_| is_unchanged_by_index(path));
    HashedFiles::new(&PackageFiles::local(staging.path())?, &paths, known)?.seal(staging.path(), true)
}

fn publish(files: &PackageFiles, staging: Staging, index_files: &[Box<str>], found: &Digests) -> Result<()> {
    writes::sync_tree(staging.path())?;
    progress::check_cancelled()?;
    let move_in = |path: &str| writes::rename(&staging.path().join(path), &files.full_name(path));
    let folder = files.full_name(index::FOLDER);
    writes::create_folder(&folder)?;
    for outdated in found.keys().filter(|path| is_index_file(path) && !index_files.contains(path)) {
        writes::remove_file(&files.full_name(outdated))?;
    }
    for path in index_files {
        move_in(path)?;
    }
    // Each step is on disk before the next, so that a power cut leaves a state that a kill could leave.
    for folder in folder.ancestors().take_while(|folder| folder.starts_with(files.root())) {
        writes::sync(folder)?;
    }
    move_in(PACKAGE_DIGEST)?;
    writes::sync(files.root())?;
    move_in(FILE_LIST)?;
    drop(staging);
    writes::sync(files.root())
}

fn loose_payloads_warning(tree: &Tree) -> Option<Notice> {
    let count = tree.files.iter().filter(|path| payload_digest(path).is_some()).count();
    if count <= MANY_LOOSE_FILES {
        return None;
    }
    let convert = spelling::command("convert");
    let option = spelling::switch("pack-payloads");
    let message = format!(
        "the payloads are {}, whose list every reader must go through, so a first lookup stays slow; \
         {convert} with {option} keeps them in a few",
        counted(count, "loose file")
    );
    Some(Notice::new(Note::SlowPath, message))
}
