//! A package's judgments.

use std::collections::BTreeSet;

use super::DataReader;
use crate::error::{Error, InFile, Result};
use crate::format::TableRole;
use crate::format::rows::{Judgment, judgments};
use crate::index::{Qrels, QrelsBuilder};
use crate::spelling;
use crate::text::{listed, quoted};

/// The split that was asked for, or else the only one.
pub fn choose_split<'a>(splits: &'a BTreeSet<String>, wanted: Option<&str>) -> Result<Option<&'a str>> {
    let message = match wanted {
        Some(name) => match splits.get(name) {
            Some(split) => return Ok(Some(split)),
            None => format!("there is no split {}; the splits are: {}", quoted(name), listed(splits)),
        },
        None if splits.len() > 1 => {
            format!("there are several splits, so choose one of {} with {}", listed(splits), spelling::option("split"))
        }
        None => return Ok(splits.first().map(String::as_str)),
    };
    Err(Error::invalid(message))
}

impl DataReader {
    /// Calls `visit` with the rows of `ground_truth`, then those set aside.
    pub fn visit_judgments(&self, mut visit: impl FnMut(Judgment<'_>) -> Result<()>) -> Result<()> {
        for batch in self.get_batched_scanner(TableRole::ground_truth())?.chain(self.scan_set_aside()?) {
            judgments(&batch?).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// The names of the splits, among them those of the judgments that are set aside.
    pub fn splits(&self) -> Result<BTreeSet<String>> {
        let mut splits = BTreeSet::new();
        self.visit_judgments(|judgment| {
            if !splits.contains(judgment.split_type) {
                splits.insert(judgment.split_type.to_owned());
            }
            Ok(())
        })?;
        Ok(splits)
    }

    /// Calls `visit` with the judgments of one split, which may be left out if it is the only one.
    pub fn visit_split(&self, split: Option<&str>, mut visit: impl FnMut(Judgment<'_>) -> Result<()>) -> Result<()> {
        let splits = self.splits()?;
        let split = choose_split(&splits, split).in_file(self.root_path())?;
        self.visit_judgments(|judgment| if Some(judgment.split_type) == split { visit(judgment) } else { Ok(()) })
    }
    /// A split's judgments, with those set aside. `split` may be left out if there is only one.
    pub fn qrels(&self, split: Option<&str>) -> Result<Qrels> {
        let mut qrels = QrelsBuilder::default();
        self.visit_split(split, |judgment| {
            qrels.add(&judgment);
            Ok(())
        })?;
        Ok(qrels.finish())
    }
}
