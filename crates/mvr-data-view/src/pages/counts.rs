//! The counts behind the overview's charts.

use std::collections::BTreeMap;

use mvr_data::{DataReader, Error, ErrorKind, PackageKind, Result, progress};

use crate::links::Side;
use crate::site::{Judgments, is_relevant};
use crate::widgets::Medium;

/// A larger table is sampled, so that the page opens at once.
const MOST_ROWS: usize = 6000;
/// A sample is this many runs of consecutive rows, since scattered rows would each cost a batch.
const STRETCHES: usize = 8;
const STRETCH_ROWS: usize = 250;

#[derive(Default)]
pub(super) struct ObjectCounts {
    /// How many objects have each number of words, or of vectors.
    pub(super) lengths: BTreeMap<usize, u64>,
    /// How many components have each name and modality.
    pub(super) components: BTreeMap<String, u64>,
    /// The size of the sample, or `None` if all objects were counted.
    pub(super) sample_size: Option<usize>,
    /// Why the last text that could not be read is left out.
    pub(super) unreadable: Option<Error>,
}

/// The rows of a sample, spread from the first row to the last. The table must be larger than the sample.
fn sampled_rows(rows: usize) -> Vec<usize> {
    let starts = (0..STRETCHES).map(|stretch| stretch * (rows - STRETCH_ROWS) / (STRETCHES - 1));
    starts.flat_map(|start| start..start + STRETCH_ROWS).collect()
}

impl ObjectCounts {
    pub(super) fn of(package: &DataReader, side: Side, counts_all: bool) -> Result<Self> {
        let rows = package.row_count(side.role())?;
        let mut counts = Self::default();
        if counts_all || rows <= MOST_ROWS {
            counts.add_rows(package, side, 0..rows)?;
        } else {
            let sample = sampled_rows(rows);
            counts.sample_size = Some(sample.len());
            counts.add_rows(package, side, sample.into_iter())?;
        }
        Ok(counts)
    }

    fn add_rows(&mut self, package: &DataReader, side: Side, rows: impl ExactSizeIterator<Item = usize>) -> Result<()> {
        progress::begin("counting", side.plural(), Some(rows.len() as u64));
        for row in rows {
            let length = match package.manifest().package_kind() {
                PackageKind::Raw => self.add_components(package, side, row)?,
                PackageKind::Embedded => Some(package.vectors_at(side.role(), row)?.rows()),
            };
            if let Some(length) = length {
                *self.lengths.entry(length).or_default() += 1;
            }
            progress::advance(1)?;
        }
        Ok(())
    }

    /// Counts an object's components, and returns its number of words if it has any text.
    fn add_components(&mut self, package: &DataReader, side: Side, row: usize) -> Result<Option<usize>> {
        let mut words = None;
        for component in package.object_at(side.role(), row)?.components {
            let mut name = component.component_id.clone();
            if name != component.modality {
                name += &format!(" ({})", component.modality);
            }
            *self.components.entry(name).or_default() += 1;
            if Medium::of(&component) == Medium::Text {
                match component.read() {
                    Ok(text) => *words.get_or_insert(0) += String::from_utf8_lossy(&text).split_whitespace().count(),
                    Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                    Err(error) => self.unreadable = Some(error),
                }
            }
        }
        Ok(words)
    }
}

/// How many queries have each number of relevant objects.
pub(super) fn relevant_per_query(judgments: &Judgments) -> BTreeMap<usize, u64> {
    let mut counts = BTreeMap::new();
    for labels in judgments.splits().flat_map(|(_, qrels)| qrels.values()) {
        *counts.entry(labels.values().filter(|&&label| is_relevant(label)).count()).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_spans_the_table_and_repeats_no_row() {
        for rows in [MOST_ROWS + 1, 1_000_000] {
            let sample = sampled_rows(rows);
            assert_eq!(sample.first(), Some(&0));
            assert_eq!(sample.last(), Some(&(rows - 1)));
            assert!(sample.is_sorted_by(|left, right| left < right));
        }
    }
}
