//! The hidden folder in which sealed parts wait, and the commit that joins them into one package.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::DatasetPackage;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::names::is_relative;
use crate::read::DataReader;
use crate::storage::{PackageFiles, REFUSED_PART, Staging, absolute_output, sibling_name, writes};
use crate::text::{listed, numeric_order, quoted};
use crate::write::WriterOptions;
use crate::{checksum, progress};

/// The folder of parts for the package at `root`, which must not exist.
pub(super) fn parts_folder(root: &Path) -> Result<PathBuf> {
    let absolute = absolute_output(root)?;
    if absolute.symlink_metadata().is_ok() {
        return Err(writes::already_exists(root));
    }
    Ok(absolute.with_file_name(sibling_name(&absolute, "parts")))
}

pub(super) fn checked_name(name: &str) -> Result<&str> {
    if !is_relative(name) || name.contains('/') || name.starts_with('.') {
        return Err(Error::invalid(format!("{} cannot name a part; use a plain file name", quoted(name))));
    }
    Ok(name)
}

/// The names in the folder of parts. There are none if no part was ever started.
pub(super) fn names_in(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = match PackageFiles::local(folder) {
        Ok(files) => files.list(Path::new(""))?,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error),
    };
    Ok(entries.iter().map(|entry| entry.name.to_string_lossy().into_owned()).collect())
}

pub(super) fn commit(root: &Path, names: &[impl AsRef<str>], verify: bool) -> Result<DatasetPackage> {
    let folder = parts_folder(root)?;
    let names = names.iter().map(|name| checked_name(name.as_ref())).collect::<Result<BTreeSet<_>>>()?;
    let package = match stage_parts(root, &folder, names, verify) {
        // The winner of a race removes the parts, so the loser may have failed in any way.
        Err(error) if error.kind() != ErrorKind::Cancelled && root.symlink_metadata().is_ok() => {
            let message = "already exists: another process published it while this commit was running";
            return Err(Error::new(ErrorKind::AlreadyExists, message).in_file(root));
        }
        staged => staged?,
    };
    package.finish()?;
    // The package is published, so parts that cannot be removed are no failure.
    let _ = writes::remove_folder(&folder);
    Ok(package)
}

/// An unfinished package with the rows of all the parts. The parts are closed again, or NFS could not remove them.
fn stage_parts(root: &Path, folder: &Path, names: BTreeSet<&str>, verify: bool) -> Result<DatasetPackage> {
    check_present(folder, &names).in_file(root)?;
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|name| numeric_order(name));
    if verify {
        require_sound(&names, checksum::verify_each(folder, &names)?)?;
    }
    let parts = require_sound(&names, names.iter().map(|name| open_section(&folder.join(name))))?;
    let manifest = parts.first().ok_or_else(|| Error::invalid("no part is named").in_file(root))?.manifest();
    if let Some(other) = parts.iter().find(|part| part.manifest() != manifest) {
        let message = format!("its manifest is not that of part {}", quoted(names[0]));
        return Err(Error::invalid(message).in_file(other.root_path()));
    }
    let package = DatasetPackage::create(root, manifest.clone(), storage_of(&parts)?)?;
    for part in &parts {
        progress::check_cancelled()?;
        package.adopt_part(part)?;
    }
    Ok(package)
}

fn open_section(path: &Path) -> Result<DataReader> {
    let part = DataReader::open(path)?;
    part.require_complete()?;
    if part.stored_digest()?.is_none() {
        return Err(checksum::unsealed(part.files()));
    }
    Ok(part)
}

/// What each part's check gave. It fails with the first damaged part's fault, and names all that must be written again.
fn require_sound<T>(names: &[&str], verdicts: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut sound = Vec::new();
    let mut damaged = Vec::new();
    let mut first_fault = None;
    for (name, verdict) in names.iter().zip(verdicts) {
        match verdict {
            Ok(value) => sound.push(value),
            Err(fault) if fault.code().is_some() => {
                damaged.push(name);
                first_fault.get_or_insert(fault);
            }
            Err(error) => return Err(error),
        }
    }
    let Some(mut fault) = first_fault else { return Ok(sound) };
    if fault.kind() == ErrorKind::Incomplete {
        // The usual advice, to copy it again or to seal it as it is, is for a whole package.
        fault = fault.with_message("is absent");
    }
    Err(fault.followed_by(format!("write these parts again: {}", listed(damaged))))
}

/// Shards are taken over as they are. Payloads are stored anew, so that each is there once, as the parts stored them.
fn storage_of(parts: &[DataReader]) -> Result<WriterOptions> {
    for part in parts {
        if let Some(compression) = part.pack_compression()? {
            return Ok(WriterOptions::default().with_pack_payloads(true).with_compression(compression));
        }
    }
    Ok(WriterOptions::default())
}

fn check_present(folder: &Path, names: &BTreeSet<&str>) -> Result<()> {
    let found = names_in(folder)?;
    let missing: Vec<_> = names.iter().filter(|name| !found.contains(**name)).collect();
    if !missing.is_empty() {
        let message =
            format!("these parts are missing or unfinished: {}; write them and commit again", listed(missing));
        return Err(Error::new(ErrorKind::Incomplete, message));
    }
    let unnamed: Vec<_> =
        found.iter().filter(|name| !name.starts_with('.') && !names.contains(name.as_str())).collect();
    if !unnamed.is_empty() {
        let cure = format!("name them too, or remove them from {}", folder.display());
        return Err(Error::invalid(format!("there are more parts: {}; {cure}", listed(unnamed))));
    }
    require_none_refused(folder, &found, names)?;
    // A named part may be running a second time, which changes nothing. Any other would be lost.
    let named_stagings: Vec<_> = names.iter().map(|name| Staging::prefix_for(Path::new(name))).collect();
    let is_of_named_part = |entry: &str| named_stagings.iter().any(|prefix| entry.starts_with(prefix));
    if let Some(running) =
        found.iter().find(|entry| !is_of_named_part(entry) && Staging::is_in_use(&folder.join(entry)))
    {
        let running = folder.join(running);
        let message = format!("a part that is not named is still being written, in {}; wait for it", running.display());
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// A part that was refused for its name has rows that would be lost, unless a named part has the same content by now.
fn require_none_refused(folder: &Path, found: &BTreeSet<String>, names: &BTreeSet<&str>) -> Result<()> {
    let digest_of = |part: &Path| checksum::stored_digest(&PackageFiles::local(part).ok()?).ok().flatten();
    for refused in found.iter().map(|entry| folder.join(entry).join(REFUSED_PART)) {
        if let Some(digest) = digest_of(&refused)
            && !names.iter().any(|name| digest_of(&folder.join(name)) == Some(digest))
        {
            let cause = format!("{} was refused, since another part had its name", refused.display());
            let cure = format!("move it into {} under a new name and name it too, or remove it", folder.display());
            return Err(Error::invalid(format!("{cause}; {cure}")));
        }
    }
    Ok(())
}
