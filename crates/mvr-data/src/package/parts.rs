//! One package from several writers: each seals a named part, and one commit joins them.

use std::path::Path;

use super::commit::{checked_name, commit, names_in, parts_folder};
use super::{DatasetPackage, ManifestSource};
use crate::checksum;
use crate::error::{ErrorKind, Result};
use crate::progress::Progress;
use crate::storage::{EarlierPart, PackageFiles, Staging, writes};
use crate::write::WriterOptions;

impl DatasetPackage {
    /// Starts one part of the package that will be at `root`. Any number of processes may each write their own.
    ///
    /// [`Self::finish`] seals the part. An earlier one of that name is replaced if it is damaged. If it is sound and
    /// has other content, that is the doubt `part-differs`. A part's judgments may name objects in other parts.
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

    /// Verifies the parts and publishes them as one package, ordered by name, with numbers in numeric order.
    ///
    /// `names` must be exactly the finished parts. If anything is wrong, every part stays as it is.
    pub fn commit_parts(root: impl AsRef<Path>, names: &[impl AsRef<str>]) -> Result<Self> {
        commit(root.as_ref(), names, true)
    }

    /// [`Self::commit_parts`] without reading the vectors. If a part was damaged, the package fails its checksum.
    pub fn commit_parts_without_verifying(root: impl AsRef<Path>, names: &[impl AsRef<str>]) -> Result<Self> {
        commit(root.as_ref(), names, false)
    }

    /// Starts a part in the folder `path`, which the caller chooses. See [`Self::create_part`].
    pub fn create_part_at(path: &Path, manifest: impl Into<ManifestSource>, options: WriterOptions) -> Result<Self> {
        Self::stage(|| Staging::for_part(path, compare_parts, options.allow), manifest.into(), options)
    }

    /// Removes the parts that wait for `root` and whose names start with `prefix`.
    pub fn discard_parts(root: &Path, prefix: &str) -> Result<()> {
        let folder = parts_folder(root)?;
        for name in names_in(&folder)? {
            if name.trim_start_matches('.').starts_with(prefix) {
                writes::remove_folder(&folder.join(name))?;
            }
        }
        // This fails if the folder holds other parts.
        let _ = std::fs::remove_dir(&folder);
        Ok(())
    }
}

fn compare_parts(earlier: &Path, staged: &Path) -> Result<EarlierPart> {
    // Under a handle of its own, since a cancellation must not pass for damage.
    let verified = Progress::new().watch(|| checksum::verify_knowing(&PackageFiles::local(earlier)?, |_| None));
    Ok(match verified {
        Ok(digest) if Some(digest) == checksum::stored_digest(&PackageFiles::local(staged)?)? => EarlierPart::Same,
        Ok(_) => EarlierPart::Different,
        // A part that merely cannot be read just now may be sound.
        Err(error) if error.kind() == ErrorKind::Io => return Err(error),
        Err(_) => EarlierPart::Damaged,
    })
}
