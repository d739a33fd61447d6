//! Passes over the objects that a conversion keeps.

use mvr_data::{DataReader, DataTable, Matrix, Result, TableRole, Tokens, progress};

use super::copy::{visit_embedded, visit_with_tokens};
use super::copy_raw::{copy_object, copy_raw_shard};
use super::sample::Sample;

/// The objects of one table that a sample keeps.
#[derive(Clone, Copy)]
pub(super) struct KeptObjects<'a> {
    pub(super) reader: &'a DataReader,
    pub(super) role: TableRole,
    pub(super) sample: &'a Sample,
}

impl KeptObjects<'_> {
    /// Whether they are read alone, since a pass would fetch the whole table from a server.
    fn are_fetched_alone(&self) -> bool {
        self.reader.files().reads_are_costly() && self.sample.chooses_from(self.role)
    }

    /// Copies the kept objects of a Raw table, and counts them.
    pub(super) fn copy_raw(&self, step: &'static str, table: &DataTable) -> Result<usize> {
        let Self { reader, role, sample } = *self;
        let keeps = |id: &str| sample.keeps(role, id);
        if !self.are_fetched_alone() {
            reader.begin_pass(role, step, "objects")?;
            return reader.checked_shards(role)?.iter().map(|shard| copy_raw_shard(reader, shard, table, keeps)).sum();
        }
        progress::begin(step, "objects", None);
        let mut copied = 0;
        reader.visit_wanted_objects(role, keeps, |object| {
            copied += 1;
            progress::advance(1).and_then(|()| copy_object(&object, table))
        })?;
        Ok(copied)
    }

    /// Calls `visit` with the ID and stored values of each object of an Embedded table. Their tokens may
    /// be left empty unless `with_tokens`.
    pub(super) fn visit_embedded(
        &self,
        step: &'static str,
        with_tokens: bool,
        mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
    ) -> Result<()> {
        let Self { reader, role, sample } = *self;
        let keeps = |id: &str| sample.keeps(role, id);
        if self.are_fetched_alone() {
            progress::begin(step, "objects", None);
            return reader.visit_wanted_with_tokens(role, keeps, |id, stored, tokens| {
                progress::advance(1).and_then(|()| visit(id, stored, tokens))
            });
        }
        let mut visit_kept =
            |id: &str, stored: Matrix<'_>, tokens| if keeps(id) { visit(id, stored, tokens) } else { Ok(()) };
        if with_tokens {
            return visit_with_tokens(reader, role, step, visit_kept);
        }
        visit_embedded(reader, role, step, |id, stored| visit_kept(id, stored, Tokens::default()))
    }
}
