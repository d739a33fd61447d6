//! Which files hold the judgments, and which split each is.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mvr_data::options::{Argument, Kind};
use mvr_data::text::quoted;
use mvr_data::{Doubt, Result};
use mvr_data_files::paths::{data_files_in, several_splits, split_in_name};
use mvr_data_files::{Input, Notes};

/// A file of judgments in any form of table, or a folder of such files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QrelsFile {
    /// The split of its rows. By default that is in the file's own column, or else in its name, or else `test`.
    pub split: Option<String>,
    /// The file or folder.
    pub path: PathBuf,
}

/// One file of judgments, and what is known of its split.
pub(crate) struct QrelsInput {
    pub(crate) input: Input,
    /// What the user said. A row of another split is an error.
    pub(crate) given_split: Option<String>,
    /// What its name says. A row's own split overrules it.
    pub(crate) named_split: Option<&'static str>,
}

impl Argument for QrelsFile {
    const KIND: Kind = Kind::QrelsFile;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::parse(path))
    }
}

impl QrelsFile {
    /// Reads `FILE` or `SPLIT=FILE`. A path that exists, such as `split=dev/qrels.parquet`, is a path.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let path = Path::new(argument.as_ref());
        let bytes = argument.as_ref().as_bytes();
        if !path.exists()
            && let Some(at) = bytes.iter().position(|&byte| byte == b'=')
            && let Ok(split) = std::str::from_utf8(&bytes[..at])
            && !split.is_empty()
            && !split.contains('/')
        {
            return Self { split: Some(split.into()), path: OsStr::from_bytes(&bytes[at + 1..]).into() };
        }
        Self { split: None, path: path.into() }
    }

    /// The file itself, or the files in the folder.
    pub(crate) fn inputs(&self, notes: &Notes) -> Result<Vec<QrelsInput>> {
        let input = |path: &Path, named_split| QrelsInput {
            input: Input::file(path),
            given_split: self.split.clone(),
            named_split,
        };
        if !self.path.is_dir() {
            return Ok(vec![input(&self.path, None)]);
        }
        let files = data_files_in(&self.path, notes)?;
        if let Some(split) = &self.split {
            let paths: Vec<_> = files.iter().map(|file| file.path.as_path()).collect();
            if let Some(splits) = several_splits(&paths) {
                let evidence = format!("files named for the splits {splits} all go into the split {}", quoted(split));
                notes.add_in(
                    &self.path,
                    Doubt::SplitsMixed,
                    format!("{evidence}; give the folder without a split to keep them apart"),
                );
            }
        }
        let relative = |path: &Path| path.strip_prefix(&self.path).unwrap_or(path).display().to_string();
        Ok(files.iter().map(|file| input(&file.path, split_in_name(&relative(&file.path)))).collect())
    }
}

impl QrelsInput {
    /// Gives each file the split that it is named for. Its folder counts if that is only a split's name, or tells
    /// several files apart.
    pub(crate) fn name_splits(files: &mut [Self]) {
        let are_several = files.len() > 1;
        for Self { input, named_split, .. } in files {
            let by_name = || split_in_name(&input.path.file_name()?.to_string_lossy());
            let by_folder = || {
                let folder = input.path.parent()?.file_name()?.to_string_lossy();
                split_in_name(&folder).filter(|split| are_several || split.len() == folder.len())
            };
            *named_split = named_split.or_else(by_name).or_else(by_folder);
        }
    }
}
