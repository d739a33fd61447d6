//! The parts that an embedding has saved.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::{Result, TableRole};

pub(super) fn part_path(folder: &Path, role: TableRole, rows: &Range<usize>) -> PathBuf {
    folder.join(format!("{role}-{}-{}", rows.start, rows.end))
}

fn parse_part_name(name: &str) -> Option<(TableRole, usize, usize)> {
    let [role, start, end] = name.split('-').collect::<Vec<_>>()[..] else { return None };
    Some((role.parse().ok()?, start.parse().ok()?, end.parse().ok()?))
}

/// For each table and first row, where the longest part ends.
pub(super) struct SavedParts(BTreeMap<(TableRole, usize), usize>);

impl SavedParts {
    pub(super) fn list(folder: &Path) -> Result<Self> {
        let mut ends = BTreeMap::new();
        for entry in folder.read_dir().in_file(folder)? {
            if let Some((role, start, end)) = entry.in_file(folder)?.file_name().to_str().and_then(parse_part_name) {
                let longest = ends.entry((role, start)).or_insert(end);
                *longest = end.max(*longest);
            }
        }
        Ok(Self(ends))
    }

    pub(super) fn first(&self) -> Option<(TableRole, Range<usize>)> {
        self.0.first_key_value().map(|(&(role, start), &end)| (role, start..end))
    }

    /// The parts that cover `rows` from its start, as far as they go without a gap.
    pub(super) fn chain(&self, role: TableRole, rows: &Range<usize>) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = rows.start;
        while let Some(&end) = self.0.get(&(role, start))
            && start < end
            && end <= rows.end
        {
            parts.push(start..end);
            start = end;
        }
        parts
    }
}
