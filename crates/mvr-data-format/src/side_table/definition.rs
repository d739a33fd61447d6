//! What defines a side table, and where its files are.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use crate::TableRole;
use crate::error::{Note, Result, RuleCode};
use crate::names::{is_within, shard_index};

/// The folders of `base` and `query`.
pub(super) const OBJECT_FOLDERS: &[&str] = &[TableRole::base().name(), TableRole::query().name()];

/// A kind of side table.
#[derive(Debug)]
pub struct SideTable {
    /// The name of its folder in `extras`, and of its description there.
    pub name: &'static str,
    /// The version of the files that this release writes. Every earlier one is read too.
    pub version: u32,
    /// How its files relate to the shards.
    pub files: Files,
    /// The command that builds it from the shards, if it holds no data of its own. Such a table describes every shard,
    /// and does not count in a comparison of packages.
    pub built_by: Option<&'static str>,
    /// The note and the warning for a stale section, which readers do without. `None` if they cannot do without it.
    pub stale: Option<(Note, RuleCode)>,
    /// The rule that a current section breaks if it disagrees with its shard.
    pub invalid: RuleCode,
}

/// The files of a side table.
#[derive(Debug)]
pub enum Files {
    /// `extras/NAME/TABLE/part-NNNNN.arrow` has a row for each object in that shard of vectors, in the same order.
    PerShard {
        /// The schemas that a file may have, the newest first. The first column of each is `object_id`.
        schemas: &'static [fn() -> SchemaRef],
        /// Checks a row of a batch, given the number of vectors that its object has.
        check_row: fn(&RecordBatch, usize, usize) -> Result<()>,
    },
    /// `extras/NAME/TABLE.KIND.arrow` holds the sections of all the shards of a table.
    PerTable {
        /// The folders of shards that may have such files.
        folders: &'static [&'static str],
        /// The kinds of file that each table has.
        kinds: &'static [&'static str],
    },
    /// A file, or a folder of shards, at this path. It describes no shard, so it has no description and is never stale.
    Standalone(&'static str),
}

impl SideTable {
    /// The side table's folder, or the path of a standalone one.
    pub fn path(&self) -> String {
        match self.files {
            Files::Standalone(path) => path.into(),
            _ => format!("extras/{}", self.name),
        }
    }

    /// The path of the side table's description.
    pub fn description_file(&self) -> String {
        format!("{}/{}.json", self.path(), self.name)
    }

    /// The folders of the shards that the side table may describe.
    pub fn shard_folders(&self) -> &'static [&'static str] {
        match self.files {
            Files::PerShard { .. } => OBJECT_FOLDERS,
            Files::PerTable { folders, .. } => folders,
            Files::Standalone(_) => &[],
        }
    }

    /// The file that holds a shard's section, in a side table with a file for each shard.
    pub fn shard_file(&self, shard: &str) -> String {
        format!("{}/{shard}", self.path())
    }

    /// The file of one kind for a folder of shards, in a side table with files for each table.
    pub fn table_file(&self, folder: &str, kind: &str) -> String {
        format!("{}/{}.{kind}.arrow", self.path(), table_name(folder))
    }

    /// The files that hold a shard's section.
    pub fn files_of(&self, shard: &str) -> Vec<String> {
        let Files::PerTable { kinds, .. } = self.files else { return vec![self.shard_file(shard)] };
        kinds.iter().map(|kind| self.table_file(folder_of(shard), kind)).collect()
    }

    /// Whether `path` may be one of the side table's Arrow files.
    pub fn has_arrow_file(&self, path: &str) -> bool {
        let (folders, kinds) = match self.files {
            Files::Standalone(own) => return path == own || (!own.ends_with(".arrow") && is_within(path, own)),
            Files::PerShard { .. } => {
                let shard = self.name_in_folder(path).and_then(|shard| shard.split_once('/'));
                return shard
                    .is_some_and(|(table, name)| OBJECT_FOLDERS.contains(&table) && shard_index(name).is_some());
            }
            Files::PerTable { folders, kinds } => (folders, kinds),
        };
        let name = self.name_in_folder(path).and_then(|name| name.strip_suffix(".arrow")?.split_once('.'));
        name.is_some_and(|(table, kind)| kinds.contains(&kind) && folders.iter().any(|own| table_name(own) == table))
    }

    /// Whether `path` is the side table's description, or may be one of its Arrow files.
    pub fn has_file(&self, path: &str) -> bool {
        let is_description = self.name_in_folder(path).and_then(|name| name.strip_suffix(".json")) == Some(self.name);
        self.has_arrow_file(path) || (is_description && !matches!(self.files, Files::Standalone(_)))
    }

    /// The rest of a path in `extras/NAME`. It does not allocate, since it is asked of millions of payloads.
    fn name_in_folder<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix("extras/")?.strip_prefix(self.name)?.strip_prefix('/')
    }
}

/// The folder that a shard lies in.
pub(super) fn folder_of(shard: &str) -> &str {
    shard.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The last name in the path of a folder of shards.
fn table_name(folder: &str) -> &str {
    folder.rsplit('/').next().unwrap_or(folder)
}
