//! Which rows give way to those of a later package.

use mvr_data::index::KeyIndex;
use mvr_data::{DataReader, Result, TableRole};

/// For each key of a table that can replace another, the last source that has it.
#[derive(Default)]
pub(super) struct LastSources {
    keys: KeyIndex,
    sources: Vec<usize>,
}

impl LastSources {
    pub(super) fn of(sources: &[DataReader], role: TableRole) -> Result<Self> {
        let mut last = Self::default();
        // The first source replaces nothing, and is usually by far the largest.
        for (number, reader) in sources.iter().enumerate().skip(1) {
            let mut record = |key: &[u8]| {
                match last.keys.insert(key)? {
                    Some(earlier) => last.sources[earlier] = number,
                    None => last.sources.push(number),
                }
                Ok(())
            };
            if role == TableRole::ground_truth() {
                reader.visit_judgments(|judgment| record(&judgment.key()))?;
            } else {
                reader.visit_ids(role, |id| record(id.as_bytes()))?;
            }
        }
        Ok(last)
    }

    pub(super) fn is_replaced(&self, source: usize, key: &[u8]) -> bool {
        self.keys.find(key).is_some_and(|number| self.sources[number] > source)
    }
}
