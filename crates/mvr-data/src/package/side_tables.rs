//! Adds side tables to a published package, and seals it again.
//!
//! Three things are replaced in turn: the side tables' files, `package.sha256` and `checksums.sha256`. The side tables
//! follow from the shards alone, so a run that was killed between them is finished by building them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::checksum::{stage_inside, tree_to_seal};
use crate::checksum::{HashedFiles, Tree, hash_files, stored_digest, verify_tree, visit_list};
use crate::error::{Error, Notice, Result};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST, is_within};
use crate::format::side_table::{Description, SideTable};
use crate::progress;
use crate::read::{DataReader, other_files_digest};
use crate::storage::{PackageFiles, Staging, writes};
use crate::write::write_description;

type Digests = BTreeMap<Box<str>, Digest>;

/// Verifies a local package, adds or replaces side tables that are built from its shards, and seals it again.
///
/// `prepare` gets the package and the paths of its files, and does the long work. Then `write` gets a staging folder
/// that stands for the package's root, and writes the side tables' Arrow files below it, with
/// [`write_side_file`](crate::write::write_side_file). The descriptions are added here. Returns warnings.
pub fn add_side_tables<T>(
    root: &Path,
    tables: &[&SideTable],
    prepare: impl FnOnce(&DataReader, &[Box<str>]) -> Result<T>,
    write: impl FnOnce(T, &Path) -> Result<()>,
) -> Result<Vec<Notice>> {
    if let Some(table) = tables.iter().find(|table| table.built_by.is_none()) {
        return Err(Error::invalid(format!("{} holds data, so it is written with its package", table.path())));
    }
    let files = PackageFiles::local_to_change(root)?;
    let reader = DataReader::open_files(files.clone())?;
    let tree = tree_to_seal(&files)?;
    let found: Digests = tree.files.iter().cloned().zip(hash_files(&files, &tree.files, |_| None)?).collect();
    let found_paths = || found.iter().map(|(path, digest)| (&**path, digest));
    let is_replaced = |path: &str| tables.iter().any(|table| table.has_file(path));
    let (mut descriptions, mut side_files) = (Vec::new(), BTreeSet::new());
    for table in tables {
        let is_described = |path: &str| table.shard_folders().iter().any(|folder| is_within(path, folder));
        let description = Description::new(table.version, found_paths().filter(|(path, _)| is_described(path)));
        let paths = description.shards.keys().flat_map(|shard| table.files_of(shard)).chain([table.description_file()]);
        side_files.extend(paths.map(String::into_boxed_str));
        descriptions.push((table.description_file(), description));
    }
    let folders: BTreeSet<_> = side_files.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    for folder in &folders {
        // A link on the way would lead the new files out of the package.
        files.metadata(folder)?;
    }

    let other_files = Some(other_files_digest(found_paths()));
    let verdict = verify_apart_from(&is_replaced, &files, &tree, &found);
    let earlier_digest = match (reader.digest_before_side_tables(|| Ok(other_files.clone()))?, &verdict) {
        (Some(earlier), _) => Some(earlier),
        (None, Ok(digest)) => Some(hex::encode(digest)),
        (None, Err(error)) => return Err(error.duplicate()),
    };

    // The long work comes first, since a kill leaves the staging folder in the package.
    let prepared = prepare(&reader, &tree.files)?;
    let staging = stage_inside(&files)?;
    folders.iter().try_for_each(|folder| writes::create_folder(&staging.path().join(folder)))?;
    write(prepared, staging.path())?;
    for (path, description) in descriptions {
        let description = Description {
            earlier_digest: earlier_digest.clone(),
            other_files_digest: other_files.clone(),
            ..description
        };
        write_description(staging.path(), &path, &description)?;
    }
    let digest = seal(&is_replaced, &staging, &side_files, &found)?;
    // If the last run was killed after it replaced `package.sha256`, that file already vouches for this outcome.
    if stored_digest(&files)? != Some(digest) {
        verdict?;
    }
    let outdated = found.keys().filter(|path| is_replaced(path) && !side_files.contains(*path));
    publish(&files, staging, &folders, &side_files, outdated)?;
    Ok(Vec::from_iter(tree.unlisted_warning()))
}

/// Verifies the package, whatever has become of the side tables' earlier files, since those are about to be replaced.
fn verify_apart_from(
    is_replaced: &dyn Fn(&str) -> bool,
    files: &PackageFiles,
    tree: &Tree,
    found: &Digests,
) -> Result<Digest> {
    let mismatch = match verify_tree(files, tree, |path| found.get(path).copied()) {
        Ok(hashed) => return Ok(hashed.package_digest()),
        Err(error) => error,
    };
    let mut as_sealed = found.clone();
    as_sealed.retain(|path, _| !is_replaced(path));
    visit_list(files, |path, digest| {
        if is_replaced(path) {
            as_sealed.insert(path.into(), digest);
        }
    })?;
    let tree = Tree { files: as_sealed.keys().cloned().collect(), ..Tree::default() };
    let hashed = verify_tree(files, &tree, |path| as_sealed.get(path).copied()).map_err(|_| mismatch)?;
    Ok(hashed.package_digest())
}

/// Stages the checksum files of the package with its new side tables, and returns its digest.
fn seal(
    is_replaced: &dyn Fn(&str) -> bool,
    staging: &Staging,
    side_files: &BTreeSet<Box<str>>,
    found: &Digests,
) -> Result<Digest> {
    let is_kept = |path: &str| path != FILE_LIST && !is_replaced(path);
    let mut paths: Vec<_> = found.keys().filter(|path| is_kept(path)).chain(side_files).cloned().collect();
    paths.sort_unstable();
    let known = |path: &str| found.get(path).copied().filter(|_| is_kept(path));
    HashedFiles::new(&PackageFiles::local(staging.path())?, &paths, known)?.seal(staging.path(), true)
}

fn publish<'a>(
    files: &PackageFiles,
    staging: Staging,
    folders: &BTreeSet<&str>,
    side_files: &BTreeSet<Box<str>>,
    mut outdated: impl Iterator<Item = &'a Box<str>>,
) -> Result<()> {
    writes::sync_tree(staging.path())?;
    progress::check_cancelled()?;
    let move_in = |path: &str| writes::rename(&staging.path().join(path), &files.full_name(path));
    folders.iter().try_for_each(|folder| writes::create_folder(&files.full_name(folder)))?;
    outdated.try_for_each(|path| writes::remove_file(&files.full_name(path)))?;
    // The description goes last, so that it never vouches for an earlier file.
    let (arrow_files, description): (Vec<_>, Vec<_>) = side_files.iter().partition(|path| path.ends_with(".arrow"));
    arrow_files.into_iter().chain(description).try_for_each(|path| move_in(path))?;
    // Each step is on disk before the next, so that a power cut leaves a state that a kill could leave.
    let changed: BTreeSet<_> = folders.iter().flat_map(|folder| Path::new(folder).ancestors()).collect();
    changed.into_iter().rev().try_for_each(|folder| writes::sync(&files.root().join(folder)))?;
    move_in(PACKAGE_DIGEST)?;
    writes::sync(files.root())?;
    move_in(FILE_LIST)?;
    drop(staging);
    writes::sync(files.root())
}
