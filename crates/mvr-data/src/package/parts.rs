//! One package from several writers: each seals a named part, and one commit joins them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{DatasetPackage, ManifestSource};
use crate::checksum;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::names::is_sealable;
use crate::progress::{self, Progress};
use crate::read::DataReader;
use crate::storage::{PackageFiles, Staging, sibling_name, writes};
use crate::text::{listed, numeric_order, quoted};
use crate::write::WriterOptions;

/// The hidden sibling in which the parts wait. The root itself must not exist.
fn parts_folder(root: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(root).in_file(root)?;
    if absolute.symlink_metadata().is_ok() {
        return Err(writes::already_exists(root));
    }
    Ok(absolute.with_file_name(sibling_name(&absolute, "parts")))
}

fn checked_name(name: &str) -> Result<&str> {
    if !is_sealable(name) || name.contains('/') || name.starts_with('.') {
        return Err(Error::invalid(format!("{} cannot name a part; use a plain file name", quoted(name))));
    }
    Ok(name)
}

impl DatasetPackage {
    /// Starts one part of the package that will be at `root`. Any number of processes may each write their own.
    ///
    /// [`Self::finish`] seals the part, in place of any earlier one of that name. Its judgments may name objects in
    /// other parts.
    ///
    /// ```
    /// use mvr_data::{DatasetPackage, Manifest, NewComponent};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let root = folder.path().join("notes");
    /// for name in ["10", "9"] {
    ///     let part = DatasetPackage::create_part(&root, name, Manifest::raw("notes")?, Default::default())?;
    ///     part.base_table().append_object(name, &[NewComponent::text("text", "Bread needs time.")])?;
    ///     part.finish()?;
    /// }
    /// assert_eq!(DatasetPackage::commit_parts(&root, &["9", "10"])?.base_table().ids()?, ["9", "10"]);
    /// # Ok::<(), mvr_data::Error>(())
    /// ```
    pub fn create_part(
        root: impl AsRef<Path>,
        name: &str,
        manifest: impl Into<ManifestSource>,
        options: WriterOptions,
    ) -> Result<Self> {
        let name = checked_name(name)?;
        let folder = parts_folder(root.as_ref())?;
        // Made here, since a writer removes the parents that it made, and others are about to use this one.
        writes::create_folder(&folder)?;
        if let Some(parent) = folder.parent() {
            writes::sync(parent)?;
        }
        Self::create_part_at(&folder.join(name), manifest, options)
    }

    /// Publishes the parts as one package, in the order of their names, with numbers in numeric order.
    ///
    /// `names` must be exactly the finished parts. If anything is wrong, every part stays as it is.
    pub fn commit_parts(root: impl AsRef<Path>, names: &[impl AsRef<str>]) -> Result<Self> {
        let root = root.as_ref();
        let folder = parts_folder(root)?;
        let names = names.iter().map(|name| checked_name(name.as_ref())).collect::<Result<BTreeSet<_>>>()?;
        check_present(&folder, &names).in_file(root)?;
        let mut names = Vec::from_iter(names);
        names.sort_by_cached_key(|name| numeric_order(name));
        let mut parts = Vec::new();
        let mut is_packed = false;
        for name in &names {
            let part = DataReader::open(folder.join(name))?;
            part.require_complete()?;
            is_packed |= part.has_packs()?;
            parts.push(part);
        }
        let manifest = parts.first().ok_or_else(|| Error::invalid("no part is named").in_file(root))?.manifest();
        if let Some(other) = parts.iter().find(|part| part.manifest() != manifest) {
            return Err(Error::invalid(format!("its manifest is not that of part {}", quoted(names[0])))
                .in_file(other.root_path()));
        }
        let package = Self::create(root, manifest.clone(), WriterOptions::default().with_pack_payloads(is_packed))?;
        for part in &parts {
            progress::check_cancelled()?;
            package.adopt_part(part)?;
        }
        package.finish()?;
        let _the_package_is_published = writes::remove_folder(&folder);
        Ok(package)
    }

    #[doc(hidden)]
    pub fn create_part_at(path: &Path, manifest: impl Into<ManifestSource>, options: WriterOptions) -> Result<Self> {
        Self::stage(|| Staging::for_part(path, is_same_part), manifest.into(), options)
    }

    /// Removes the parts that wait for `root` and whose names start with `prefix`.
    #[doc(hidden)]
    pub fn discard_parts(root: &Path, prefix: &str) -> Result<()> {
        let folder = parts_folder(root)?;
        for name in names_in(&folder)? {
            if name.trim_start_matches('.').starts_with(prefix) {
                writes::remove_folder(&folder.join(name))?;
            }
        }
        let _holds_other_parts = std::fs::remove_dir(&folder);
        Ok(())
    }
}

/// Whether an earlier run of a part is sound, and has the digest of the one that is staged.
fn is_same_part(earlier: &Path, staged: &Path) -> Result<bool> {
    // Under a handle of its own, since a cancellation must not pass for damage.
    let verified = Progress::new().watch(|| checksum::verify(&PackageFiles::local(earlier)?));
    Ok(verified.ok() == checksum::stored_digest(&PackageFiles::local(staged)?)?)
}

/// The names in the folder of parts. There are none if no part was ever started.
fn names_in(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = match PackageFiles::local(folder) {
        Ok(files) => files.list(Path::new(""))?,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error),
    };
    Ok(entries.iter().map(|entry| entry.name.to_string_lossy().into_owned()).collect())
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
        let unnamed = listed(unnamed);
        let folder = folder.display();
        return Err(Error::invalid(format!(
            "there are more parts: {unnamed}; name them too, or remove them from {folder}"
        )));
    }
    Ok(())
}
