//! The ID of each object in turn: from a list, from the file of vectors, or its number.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::text::counted;
use mvr_data::{Error, Result, TableRole};

use crate::import::objects::repeated_id;
use crate::report::Tally;
use crate::source::lists::visit_ids;
use crate::source::record::{Origins, Place};

#[derive(Default)]
pub(super) struct Ids {
    keys: KeyIndex,
    origins: Origins,
    list: Option<PathBuf>,
    /// The IDs that an archive lists for its objects still to come.
    pub(super) saved_beside: VecDeque<String>,
    pub(super) padded: Tally,
    pub(super) objects: usize,
    pub(super) numbered: bool,
}

impl Ids {
    pub(super) fn new(list: Option<&Path>, role: TableRole) -> Result<Self> {
        let mut ids = Self { list: list.map(Into::into), ..Self::default() };
        list.map(|path| visit_ids(path, role, |place, id| ids.enter(path, place, id))).transpose()?;
        Ok(ids)
    }

    fn enter(&mut self, path: &Path, place: Place, id: &str) -> Result<()> {
        if let Some(row) = self.keys.insert(id.as_bytes())? {
            return Err(repeated_id(id, &self.origins.describe(row)));
        }
        if id.trim() != id {
            self.padded.add(id);
        }
        self.origins.push(path, place);
        Ok(())
    }

    pub(super) fn given_count(&self) -> Option<usize> {
        self.list.as_ref().map(|_| self.origins.len())
    }

    /// Requires the list, if there is one, to be of `objects` IDs.
    pub(super) fn expect(&self, objects: usize) -> Result<()> {
        match self.list.as_ref().filter(|_| self.origins.len() != objects) {
            Some(path) => {
                let (ids, objects) = (counted(self.origins.len(), "ID"), counted(objects, "object"));
                Err(Error::invalid(format!("holds {ids}, and the vectors are of {objects}")).in_file(path))
            }
            None => Ok(()),
        }
    }

    /// `None` past the end of the list, where objects are only counted for the message.
    pub(super) fn next(&mut self, own: Option<&str>, path: &Path, place: Place) -> Result<Option<String>> {
        let row = self.objects;
        self.objects += 1;
        if self.list.is_some() {
            return Ok((row < self.origins.len()).then(|| self.keys.text(row).into()));
        }
        let saved = self.saved_beside.pop_front();
        let own = saved.as_deref().or(own);
        self.numbered |= row == 0 && own.is_none();
        match own {
            None if self.numbered => Ok(Some(row.to_string())),
            Some(id) if !self.numbered => self.enter(path, place, id).map(|()| Some(id.into())),
            _ => Err(Error::invalid("there are IDs for some objects and not for others")),
        }
    }
}
