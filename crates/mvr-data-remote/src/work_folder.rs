//! A hidden folder beside a target, in which downloads outlast a kill. A file gets its name once it is checked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mvr_data::format::names::LOOSE;
use mvr_data::storage::writes::{self, NewFile};
use mvr_data::storage::{Claim, Staging, sibling_name, walk_error};
use mvr_data::{Error, Result, progress};

use crate::net::{begin_fetching, until_intact};
use crate::parallel::transfer_each;

/// From this many files on, the progress bar counts files and not bytes, whose total is not known.
const MANY_FILES: usize = 32;

pub(crate) struct WorkFolder {
    claim: Claim,
    /// The finished files.
    pub(crate) files: PathBuf,
    unfinished: PathBuf,
    /// The last field, so that it is dropped last and removes the target's new parents after the work folder has gone.
    staging: Staging,
}

impl WorkFolder {
    /// Runs `work` in the folder for `out`, which `purpose` tells from other commands' folders.
    ///
    /// If the work fails for any cause, the folder stays with its finished files, so that the next try need not fetch them.
    pub(crate) fn with<T>(out: &Path, purpose: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Self::run(out, purpose, true, work)
    }

    /// Runs `work` in a folder among the temporary files, which never stays.
    pub(crate) fn temporary<T>(work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Self::run(&tempfile::tempdir()?.path().join("files"), "download", false, work)
    }

    fn run<T>(out: &Path, purpose: &str, is_resumable: bool, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let staging = Staging::new(out)?;
        let folder = staging.target().with_file_name(sibling_name(staging.target(), purpose));
        let claim = Claim::take(&folder)?;
        let claim = claim.ok_or_else(|| Error::invalid("is being downloaded by another process").in_file(out))?;
        let mut this = Self { claim, files: folder.join("files"), unfinished: folder.join("unfinished"), staging };
        match work(&mut this) {
            Err(error) if is_resumable && this.has_files() => {
                // If this fails, the next try removes it.
                let _ = writes::remove_folder(&this.unfinished);
                Err(error.followed_by(format!("the next try resumes from the files in {}", folder.display())))
            }
            result => {
                this.claim.remove_folder();
                result
            }
        }
    }

    fn has_files(&self) -> bool {
        walkdir::WalkDir::new(&self.files).into_iter().flatten().any(|entry| entry.file_type().is_file())
    }

    /// Removes what an earlier try left, except for the `wanted` files. Returns those of them that are there.
    pub(crate) fn keep_only(&self, wanted: &HashSet<&str>) -> Result<Vec<Box<str>>> {
        writes::create_folder(&self.files)?;
        let mut kept = Vec::new();
        for entry in walkdir::WalkDir::new(&self.files).min_depth(1).contents_first(true) {
            let entry = entry.map_err(walk_error)?;
            let path = entry.path().strip_prefix(&self.files).ok().and_then(Path::to_str).unwrap_or_default();
            if entry.path().is_dir() && !entry.path().is_symlink() {
                // Removing a folder fails if it is not empty, and then it is meant to stay.
                let _ = std::fs::remove_dir(entry.path());
            } else if entry.file_type().is_file() && wanted.contains(path) {
                kept.push(path.into());
            } else {
                writes::remove_file(entry.path())?;
            }
        }
        kept.sort_unstable();
        Ok(kept)
    }

    /// Fetches files in parallel. `fetch` writes one of them, and fails if it does not pass its checksum.
    pub(crate) fn fetch_each(
        &self,
        paths: &[&str],
        fetch: impl Fn(&str, &mut NewFile) -> Result<()> + Sync,
    ) -> Result<()> {
        if self.unfinished.exists() {
            writes::remove_folder(&self.unfinished)?;
        }
        writes::create_folder(&self.unfinished)?;
        let counts_files = paths.len() >= MANY_FILES;
        if counts_files {
            progress::begin("fetching", "files", Some(paths.len() as u64));
        } else {
            begin_fetching();
        }
        let numbered: Vec<_> = paths.iter().enumerate().collect();
        transfer_each(&numbered, |&(number, path)| {
            let unfinished = self.unfinished.join(number.to_string());
            until_intact(|| {
                writes::remove_file(&unfinished)?;
                let mut file = NewFile::create(&unfinished)?;
                fetch(path, &mut file)?;
                file.close()
            })?;
            self.finish_file(&unfinished, path)?;
            progress::advance(counts_files.into())
        })?;
        Ok(())
    }

    fn finish_file(&self, unfinished: &Path, path: &str) -> Result<()> {
        let finished = self.files.join(path);
        writes::create_folder(finished.parent().unwrap_or(&self.files))?;
        writes::rename(unfinished, &finished)?;
        // A shard goes to disk while others are on their way. Payloads are many, and are synced together at the end.
        if path.starts_with(LOOSE) { Ok(()) } else { writes::sync(&finished) }
    }

    /// Syncs the finished files, and renames their folder to the target.
    pub(crate) fn publish(&mut self) -> Result<()> {
        if !self.claim.token().is_valid()? {
            return Err(Error::invalid("another process has taken this download over").in_file(self.staging.target()));
        }
        self.staging.publish_from(&self.files)
    }
}
