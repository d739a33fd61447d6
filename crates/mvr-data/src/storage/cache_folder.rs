//! The folder that holds fetched files and the record of verified ones.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile, Result};

/// The environment variable that moves the cache.
pub const CACHE_VARIABLE: &str = "MVR_DATA_CACHE";

/// Where the cache is. The default one is private, since it may hold private packages. One that the user names is
/// left to the umask, so that a group can share it.
#[derive(Debug, Clone)]
pub struct CacheFolder {
    root: PathBuf,
    is_private: bool,
}

impl CacheFolder {
    /// The folder that the environment names, or else `mvr-data` in the platform's cache folder.
    pub fn from_environment() -> Result<Self> {
        if let Some(named) = std::env::var_os(CACHE_VARIABLE).filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(std::path::absolute(named)?));
        }
        let no_home = || Error::invalid(format!("there is no home folder, so set {CACHE_VARIABLE}"));
        let root = std::path::absolute(dirs::cache_dir().ok_or_else(no_home)?.join("mvr-data"))?;
        let folder = Self { root, is_private: true };
        // The folder may exist already, and be open to others. This fails if it does not, and then `create` closes it.
        let _ = folder.close_to_others();
        Ok(folder)
    }

    /// A folder that the user has named.
    pub fn at(root: PathBuf) -> Self {
        Self { root, is_private: false }
    }

    /// The folder's path. It may not exist yet.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the cache's subfolder `name`, unless it is there.
    pub fn create(&self, name: &str) -> Result<()> {
        let folder = self.root.join(name);
        fs::create_dir_all(&folder).in_file(&folder)?;
        self.close_to_others()
    }

    fn close_to_others(&self) -> Result<()> {
        if self.is_private && self.root.metadata().in_file(&self.root)?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&self.root, Permissions::from_mode(0o700)).in_file(&self.root)?;
        }
        Ok(())
    }
}
