//! The objects to which a search is restricted.

use std::sync::OnceLock;

use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, quoted};
use mvr_data::{DataReader, Error, Note, Notice, Result, TableRole, spelling};

pub(super) struct Only {
    pub(super) ids: KeyIndex,
    skips_unknown: bool,
    /// The objects' rows, and a description of those that the package lacks.
    found: OnceLock<(Vec<usize>, Option<String>)>,
}

impl Only {
    pub(super) fn new(listed: &[String], skips_unknown: bool) -> Result<Self> {
        if listed.is_empty() {
            return Err(Error::invalid(format!("{} lists no object", spelling::option("only"))));
        }
        let mut ids = KeyIndex::default();
        ids.reserve(listed.len());
        listed.iter().try_for_each(|id| ids.insert(id.as_bytes()).map(drop))?;
        Ok(Self { ids, skips_unknown, found: OnceLock::new() })
    }

    /// The objects' rows, in rising order. It is an error if the package lacks all, or any that may not be skipped.
    pub(super) fn rows_in(&self, package: &DataReader) -> Result<&[usize]> {
        if let Some((rows, _)) = self.found.get() {
            return Ok(rows);
        }
        let found = package.rows_of_listed(TableRole::base(), &self.ids)?;
        let absent = self.describe_absent(&found);
        if let Some(absent) = absent.as_ref().filter(|_| found.is_empty() || !self.skips_unknown) {
            let cure = if found.is_empty() {
                "it has none of that list".into()
            } else {
                format!("{} leaves them out", spelling::switch("skip-unknown"))
            };
            return Err(Error::invalid(format!("lacks {absent}; {cure}")).in_file(package.root_path()));
        }
        Ok(&self.found.get_or_init(|| (found.into_iter().map(|(row, _)| row).collect(), absent)).0)
    }

    /// The number of IDs that are not among the rows and numbers that were `found`, with an example.
    fn describe_absent(&self, found: &[(usize, usize)]) -> Option<String> {
        let mut is_found = vec![false; self.ids.next_number()];
        found.iter().for_each(|&(_, number)| is_found[number] = true);
        let example = quoted(self.ids.text(is_found.iter().position(|is_found| !is_found)?));
        let count = counted(is_found.len() - found.len(), "object");
        Some(format!("{count} that {} lists, such as {example}", spelling::option("only")))
    }

    /// A note if [`Self::rows_in`] has skipped any object.
    pub(super) fn note_on_absent(&self) -> Option<Notice> {
        let absent = self.found.get()?.1.as_ref()?;
        Some(Notice::new(Note::CandidatesLeftOut, format!("the package lacks {absent}")))
    }
}
