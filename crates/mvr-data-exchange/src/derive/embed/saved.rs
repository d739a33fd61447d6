//! The parts that an embedding has saved.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mvr_data::checksum::verify_each;
use mvr_data::error::InFile;
use mvr_data::storage::{ClaimToken, writes};
use mvr_data::{Error, ErrorKind, Result, TableRole};

fn part_name(role: TableRole, rows: &Range<usize>) -> String {
    format!("{role}-{}-{}", rows.start, rows.end)
}

pub(super) fn part_path(folder: &Path, role: TableRole, rows: &Range<usize>) -> PathBuf {
    folder.join(part_name(role, rows))
}

fn parse_part_name(name: &str) -> Option<(TableRole, usize, usize)> {
    let [role, start, end] = name.split('-').collect::<Vec<_>>()[..] else { return None };
    Some((role.parse().ok()?, start.parse().ok()?, end.parse().ok()?))
}

/// Stops a job whose saved work is no longer its own, since the new owner may have another model.
pub(super) fn require_claim(claim: &ClaimToken) -> Result<()> {
    if !claim.is_valid()? {
        let message = "has been taken over by another process, or removed, so this one stops";
        return Err(Error::invalid(message).in_file(&claim.folder));
    }
    Ok(())
}

/// Rows that no part holds.
pub(super) struct Gap {
    pub(super) rows: Range<usize>,
    /// The part that ends where the gap starts. It is empty if there is none.
    pub(super) part_before: Range<usize>,
}

/// Each part's table, first row and end.
pub(super) struct SavedParts(BTreeSet<(TableRole, usize, usize)>);

impl SavedParts {
    pub(super) fn list(folder: &Path) -> Result<Self> {
        let mut parts = BTreeSet::new();
        for entry in folder.read_dir().in_file(folder)? {
            parts.extend(entry.in_file(folder)?.file_name().to_str().and_then(parse_part_name));
        }
        Ok(Self(parts))
    }

    pub(super) fn first(&self) -> Option<(TableRole, Range<usize>)> {
        self.0.first().map(|&(role, start, end)| (role, start..end))
    }

    pub(super) fn first_of(&self, role: TableRole) -> Option<Range<usize>> {
        self.within(role, 0..usize::MAX).next()
    }

    /// Whether a part holds any of these rows.
    pub(super) fn has_any_of(&self, role: TableRole, rows: &Range<usize>) -> bool {
        self.within(role, 0..usize::MAX).any(|part| part.start < rows.end && rows.start < part.end)
    }

    /// The parts that lie within `rows`, ordered by their first rows and then by their ends.
    fn within(&self, role: TableRole, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let starting_there = self.0.range((role, rows.start, 0)..(role, rows.end, 0));
        starting_there.map(|&(_, start, end)| start..end).filter(move |part| !part.is_empty() && part.end <= rows.end)
    }

    /// The parts that cover `rows` from its start, as far as they go without a gap.
    pub(super) fn chain(&self, role: TableRole, rows: &Range<usize>) -> Vec<Range<usize>> {
        let longest_from = |start| self.within(role, start..rows.end).take_while(|part| part.start == start).last();
        std::iter::successors(longest_from(rows.start), |part| longest_from(part.end)).collect()
    }

    /// The first of `rows` that are still to be embedded. They end where the next saved part starts.
    pub(super) fn first_gap(&self, role: TableRole, rows: &Range<usize>) -> Option<Gap> {
        let part_before = self.chain(role, rows).pop().unwrap_or(rows.start..rows.start);
        let start = part_before.end;
        let end = self.within(role, start..rows.end).next().map_or(rows.end, |part| part.start);
        (start < end).then_some(Gap { rows: start..end, part_before })
    }

    /// Verifies every part and removes the damaged ones, so that their rows are embedded again. Returns their names.
    ///
    /// A part that merely cannot be read just now is an error, and stays.
    pub(super) fn discard_damaged(self, folder: &Path) -> Result<Vec<String>> {
        let names: Vec<_> = self.0.into_iter().map(|(role, start, end)| part_name(role, &(start..end))).collect();
        let verdicts = verify_each(folder, &names)?;
        let mut damaged = Vec::new();
        for (name, verdict) in names.into_iter().zip(verdicts) {
            match verdict {
                Ok(_) => {}
                Err(fault) if matches!(fault.kind(), ErrorKind::Damaged | ErrorKind::Incomplete) => {
                    writes::remove_folder(&folder.join(&name))?;
                    damaged.push(name);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(damaged)
    }
}
