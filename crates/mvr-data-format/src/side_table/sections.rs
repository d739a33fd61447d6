//! A side table's description, and the one rule for which of its sections are current.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use serde::{Deserialize, Serialize};

use super::definition::{Files, SideTable, folder_of};
use crate::error::Result;
use crate::names::{Digest, is_within};
use crate::spelling;
use crate::text::listed;

/// What is known of a package's files. The crate that reads packages implements it.
pub trait Inventory: Debug + Send + Sync + RefUnwindSafe {
    /// The files of rows that `checksums.sha256` lists, with their digests.
    fn listed(&self) -> Result<&BTreeMap<String, Digest>>;

    /// The shards that a folder has, and those that are listed for it but lost.
    fn expected_shards(&self, folder: &str) -> Result<Vec<String>>;

    /// Whether a file or folder is at `path`.
    fn exists(&self, path: &str) -> Result<bool>;

    /// The bytes of a description, if a regular file is at `path`.
    fn read_description(&self, path: &str) -> Result<Option<Vec<u8>>>;
}

/// The file `extras/NAME/NAME.json`. Digests are in hex.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    /// The version of the side table that a reader must know.
    pub version: u32,
    /// For a side table that was added to a sealed package: the package digest from before any was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_digest: Option<String>,
    /// The digest of the files that adding it left as they were. `earlier_digest` holds only while this does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_files_digest: Option<String>,
    /// The shards that the side table describes, each with its SHA-256.
    pub shards: BTreeMap<String, String>,
}

impl Description {
    /// Describes these shards, each of which comes with its digest.
    pub fn new<'a>(version: u32, shards: impl IntoIterator<Item = (&'a str, &'a Digest)>) -> Self {
        let shards = shards.into_iter().map(|(shard, digest)| (shard.into(), hex::encode(digest))).collect();
        Self { version, earlier_digest: None, other_files_digest: None, shards }
    }

    /// The file's text.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

/// What a package has of one side table.
#[derive(Debug, Default)]
pub struct Sections {
    is_present: bool,
    description: Option<Description>,
    /// Each shard with a current section, and the name under which that section was described.
    current: BTreeMap<String, String>,
    /// The shards that lack a section which they should have, and the sections and files that fit no shard.
    stale: BTreeSet<String>,
    warning: Option<String>,
}

impl Sections {
    pub(crate) fn without_shards(is_present: bool) -> Self {
        Self { is_present, ..Self::default() }
    }

    pub(crate) fn read(table: &SideTable, inventory: &dyn Inventory) -> Result<Self> {
        let text = inventory.read_description(&table.description_file())?;
        let is_present = text.is_some() || inventory.listed()?.keys().any(|path| table.has_file(path));
        let mut sections = Self::without_shards(is_present);
        if !is_present {
            return Ok(sections);
        }
        let description = text.and_then(|text| serde_json::from_slice::<Description>(&text).ok());
        sections.description = description.filter(|description| (1..=table.version).contains(&description.version));
        sections.match_shards(table, inventory)?;

        let path = table.path();
        let cure = table.built_by.map(|command| format!("; {} builds it again", spelling::command(command)));
        let fault = if sections.description.is_none() {
            format!("{path} is not used, since its description is absent, damaged or from a later release")
        } else if !sections.stale.is_empty() {
            format!("{path} is out of date: its sections for {} are stale or missing", listed(&sections.stale))
        } else {
            return Ok(sections);
        };
        sections.warning = Some(fault + &cure.unwrap_or_default());
        Ok(sections)
    }

    /// Gives each shard the section that was described under its digest, if that section's files are in the package.
    fn match_shards(&mut self, table: &SideTable, inventory: &dyn Inventory) -> Result<()> {
        let Some(Description { shards: described, .. }) = &self.description else { return Ok(()) };
        let listed = inventory.listed()?;
        let by_digest: HashMap<_, _> = described.iter().map(|(name, hex)| ((folder_of(name), &**hex), name)).collect();
        // A listed file that is lost is damage, which reading it reports. A table that can be built is only stale.
        let mut found = HashMap::new();
        let mut has_file = |path: String| match table.built_by {
            Some(_) => *found.entry(path).or_insert_with_key(|path| inventory.exists(path).unwrap_or(false)),
            None => listed.contains_key(&path),
        };
        for &folder in table.shard_folders() {
            for shard in inventory.expected_shards(folder)? {
                let section = listed.get(&shard).map(hex::encode).and_then(|digest| match described.get(&shard) {
                    Some(same) if *same == digest => Some(&shard),
                    _ => by_digest.get(&(folder, &*digest)).copied(),
                });
                match section.filter(|section| table.files_of(section).into_iter().all(&mut has_file)).cloned() {
                    Some(section) => drop(self.current.insert(shard, section)),
                    None if table.built_by.is_some() => drop(self.stale.insert(shard)),
                    None => {}
                }
            }
        }
        let used: BTreeSet<_> = self.current.values().collect();
        self.stale.extend(described.keys().filter(|section| !used.contains(section)).cloned());
        if let Files::PerShard { .. } = table.files {
            let described_files: BTreeSet<_> = described.keys().map(|section| table.shard_file(section)).collect();
            let is_stray = |path: &&String| table.has_arrow_file(path) && !described_files.contains(*path);
            self.stale.extend(listed.keys().filter(is_stray).cloned());
        }
        Ok(())
    }

    /// Whether the package has the side table at all, current or not.
    pub fn is_present(&self) -> bool {
        self.is_present
    }

    /// Whether the package has the side table, and no section of it is stale.
    pub fn is_current(&self) -> bool {
        self.is_present && self.warning.is_none()
    }

    /// The side table's description, if it has one that this release can read.
    pub fn description(&self) -> Option<&Description> {
        self.description.as_ref()
    }

    /// The name under which a shard's current section was described. It is the shard's own, unless that was renumbered.
    pub fn section_of(&self, shard: &str) -> Option<&str> {
        self.current.get(shard).map(String::as_str)
    }

    /// Whether any shard in `folder` has a current section.
    pub fn covers_any_in(&self, folder: &str) -> bool {
        self.current.keys().any(|shard| is_within(shard, folder))
    }

    /// Whether every section for `folder` is current, under its shard's own name, and none is missing.
    pub fn is_unchanged_in(&self, folder: &str) -> bool {
        self.description.is_some()
            && !self.stale.iter().any(|shard| is_within(shard, folder))
            && self.current.iter().all(|(shard, section)| shard == section || !is_within(shard, folder))
    }

    /// Says which sections are stale, if any are.
    pub fn describe_stale(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}
