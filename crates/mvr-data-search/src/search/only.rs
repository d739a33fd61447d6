//! The objects to which a search is restricted.

use std::sync::OnceLock;

use mvr_data::error::InFile;
use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, listed};
use mvr_data::{DataReader, Error, Result, TableRole, spelling};

pub(super) struct Only {
    pub(super) ids: KeyIndex,
    rows: OnceLock<Vec<usize>>,
}

impl Only {
    pub(super) fn new(listed: &[String]) -> Result<Self> {
        if listed.is_empty() {
            return Err(Error::invalid(format!("{} lists no object", spelling::option("only"))));
        }
        let mut ids = KeyIndex::default();
        ids.reserve(listed.len());
        listed.iter().try_for_each(|id| ids.insert(id.as_bytes()).map(drop))?;
        Ok(Self { ids, rows: OnceLock::new() })
    }

    /// The objects' rows, in rising order. It is an error if the package lacks any.
    pub(super) fn rows_in(&self, package: &DataReader) -> Result<&[usize]> {
        if let Some(rows) = self.rows.get() {
            return Ok(rows);
        }
        let found = package.rows_of_listed(TableRole::base(), &self.ids)?;
        let mut is_found = vec![false; self.ids.next_number()];
        found.iter().for_each(|&(_, number)| is_found[number] = true);
        let absent =
            Vec::from_iter(self.ids.numbers().filter(|&number| !is_found[number]).map(|number| self.ids.text(number)));
        if !absent.is_empty() {
            let (count, option) = (counted(absent.len(), "object"), spelling::option("only"));
            return Err(Error::invalid(format!("lacks {count} that {option} lists ({})", listed(absent))))
                .in_file(package.root_path());
        }
        Ok(self.rows.get_or_init(|| found.into_iter().map(|(row, _)| row).collect()))
    }
}
