//! Reads a table for a pattern, only as far as a page needs, and goes on from there for the next.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use mvr_data::format::rows::object_ids;
use mvr_data::read::TokenReader;
use mvr_data::threads::locked;
use mvr_data::{DataReader, ErrorKind, PackageKind, RawObject, Result, progress};

use super::{Field, Pattern};
use crate::links::Side;
use crate::site::recent::Recent;

/// Once a page is full, further matches are counted until this much time has passed.
const COUNTING_TIME: Duration = Duration::from_millis(400);

/// What a scan has found so far.
#[derive(Default, Clone)]
pub(crate) struct Found {
    /// The rows whose content matches.
    by_content: Vec<usize>,
    /// The rows whose ID matches. They count only if no content does, since many IDs hold a short number.
    by_id: Vec<usize>,
    /// The number of objects whose content could not be read.
    pub(crate) unreadable: usize,
    next_row: usize,
    pub(crate) is_complete: bool,
}

impl Found {
    pub(crate) fn is_by_id(&self) -> bool {
        self.by_content.is_empty()
    }

    pub(crate) fn rows(&self) -> &[usize] {
        if self.is_by_id() { &self.by_id } else { &self.by_content }
    }

    fn read_on(&mut self, package: &DataReader, side: Side, pattern: &Pattern, wanted: usize) -> Result<()> {
        let start = Instant::now();
        let rows = package.row_count(side.role())?;
        progress::begin("looking through", side.plural(), Some(rows as u64));
        progress::advance(self.next_row as u64)?;
        let mut tokens = TokenReader::new(package, side.role());
        while self.next_row < rows && (self.by_content.len() < wanted || start.elapsed() < COUNTING_TIME) {
            let (batch, position) = package.batch_at(side.role(), self.next_row)?;
            let id = object_ids(&batch).value(position);
            let fields = match package.manifest().package_kind() {
                PackageKind::Raw => Field::all_of(&RawObject::of(package, &batch, position)),
                PackageKind::Embedded => Ok(Field::of_tokens(&mut tokens, id)?),
            };
            match fields {
                Ok(fields) if pattern.matches(&fields) => self.by_content.push(self.next_row),
                Ok(_) => {}
                Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Incomplete) => {
                    self.unreadable += 1
                }
                Err(error) => return Err(error),
            }
            if self.is_by_id() && pattern.matches(&[Field::text("id", id)]) {
                self.by_id.push(self.next_row);
            }
            self.next_row += 1;
            progress::advance(1)?;
        }
        self.is_complete = self.next_row == rows;
        Ok(())
    }
}

/// Keeps the last scans.
#[derive(Default)]
pub(crate) struct Finder(Recent<(Side, Pattern), Mutex<Found>>);

impl Finder {
    /// The first `wanted` matches or more, or else all that there are.
    pub(crate) fn find(&self, package: &DataReader, side: Side, pattern: &Pattern, wanted: usize) -> Result<Found> {
        let scan = self.0.get_or_make((side, pattern.clone()), || Ok(Mutex::default()))?;
        let mut found = locked(&scan);
        found.read_on(package, side, pattern, wanted)?;
        Ok(found.clone())
    }
}
