//! One job's right to a folder that outlasts it, such as saved work.
//!
//! A job must be able to resume on another node, where nothing may prove that the last owner is dead. So the claim is
//! taken unless its owner is known to live. Each owner checks its token before it changes the folder, and one that was
//! still running stops there.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folder_lock::{FolderLock, LockState};
use super::owner::{Liveness, Owner};
use super::writes;
use crate::error::{ErrorKind, InFile, Result};
use crate::threads::Process;

const OWNER: &str = "owner";

/// A job's exclusive right to a folder. It lasts until it is dropped or its process ends. A forked child does not
/// inherit it.
#[derive(Debug)]
pub struct Claim {
    token: ClaimToken,
    /// Emptied when the claim ends.
    lock: Option<FolderLock>,
    process: Process,
}

/// Proof of a claim, which its owner may hand to workers on any node.
#[derive(Debug, Clone)]
pub struct ClaimToken {
    /// The claimed folder.
    pub folder: PathBuf,
    /// What the folder's owner file holds while the claim stands.
    pub signature: String,
}

impl ClaimToken {
    /// False once the claim has ended or another job has taken it over.
    pub fn is_valid(&self) -> Result<bool> {
        Ok(read_signature(&self.folder)?.as_ref() == Some(&self.signature))
    }
}

fn read_signature(folder: &Path) -> Result<Option<String>> {
    let path = folder.join(OWNER);
    match fs::read(&path).in_file(&path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl Claim {
    /// Creates the folder if need be, and claims it. `None` if a live process has it.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        writes::create_folder(folder)?;
        let this_process = Owner::current(folder);
        let mut lock = FolderLock::try_take(folder)?;
        let is_in_use = match read_signature(folder)?.as_deref().and_then(Owner::parse) {
            Some(owner) if owner != this_process => owner.liveness(&this_process, lock.state) == Liveness::Alive,
            // A signature of this process may be from before an `exec`.
            _ => lock.state == LockState::HeldElsewhere,
        };
        if is_in_use {
            return Ok(None);
        }
        if lock.state == LockState::HeldElsewhere {
            lock = lock.replace()?;
        }

        // The time tells two jobs of one process apart.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let signature = format!("{this_process}-{}\n", now.as_nanos());
        let path = folder.join(OWNER);
        writes::remove_file(&path)?;
        match writes::write_file(&path, signature.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            written => written?,
        }
        let token = ClaimToken { folder: folder.into(), signature };
        Ok(Some(Self { token, lock: Some(lock), process: Process::current() }))
    }

    /// The proof of this claim.
    pub fn token(&self) -> &ClaimToken {
        &self.token
    }

    fn still_stands(&self) -> bool {
        self.process.is_current() && self.token.is_valid().unwrap_or(false)
    }

    /// Removes the folder, unless another job has taken it over. A folder that cannot be removed does no harm.
    pub fn remove_folder(&mut self) {
        if self.still_stands()
            && let Some(lock) = self.lock.take()
        {
            let _ = lock.remove_folder();
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.still_stands() {
            // If this fails, the claim still ends with the process.
            let _ = writes::remove_file(&self.token.folder.join(OWNER));
        }
        if !self.process.is_current() {
            std::mem::forget(self.lock.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sign(folder: &Path, owner: &Owner) {
        fs::write(folder.join(OWNER), format!("{owner}-1\n")).unwrap();
    }

    #[test]
    fn a_claim_excludes_others_until_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let claim = Claim::take(folder.path()).unwrap().unwrap();
        let token = claim.token().clone();
        assert!(token.is_valid().unwrap());
        assert!(Claim::take(folder.path()).unwrap().is_none());
        drop(claim);
        let _next = Claim::take(folder.path()).unwrap().unwrap();
        assert!(!token.is_valid().unwrap());
    }

    #[test]
    fn a_lock_that_outlives_its_owner_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let inherited = FolderLock::try_take(folder.path()).unwrap();
        sign(folder.path(), &Owner::current(folder.path()).ended());
        let _claim = Claim::take(folder.path()).unwrap().unwrap();
        assert!(!inherited.is_in_place());
        assert!(Claim::take(folder.path()).unwrap().is_none());
    }

    #[test]
    fn another_nodes_claim_is_taken_over_unless_its_lock_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        sign(folder.path(), &Owner::current(folder.path()).on_another_node());
        let seen = FolderLock::try_take(folder.path()).unwrap();
        assert!(Claim::take(folder.path()).unwrap().is_none());
        drop(seen);
        assert!(Claim::take(folder.path()).unwrap().is_some());
    }

    #[test]
    fn an_owner_that_was_taken_over_removes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let mut claim = Claim::take(folder.path()).unwrap().unwrap();
        sign(folder.path(), &Owner::current(folder.path()).on_another_node());
        claim.remove_folder();
        drop(claim);
        assert!(folder.path().join(OWNER).exists());
    }
}
