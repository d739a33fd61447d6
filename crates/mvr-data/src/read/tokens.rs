//! The tokens that a package stores.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::{DataReader, SectionCursor, Table};
use crate::error::{Notice, Result};
use crate::format::rows::{VectorColumn, object_ids};
use crate::format::side_table::tokens::lists::{self, TokenRows};
use crate::format::side_table::tokens::{TOKENS, checked_tokens_at};
use crate::format::{TableRole, Tokens};
use crate::numbers::Matrix;
use crate::shard::Shard;

fn next_tokens(cursor: &mut SectionCursor, id: &str, vectors: usize) -> Result<Tokens> {
    cursor.read_next(id, |batch, row| checked_tokens_at(batch, row, vectors))
}

/// Reads tokens by ID. It keeps its place, so objects that are asked for in their order cost one pass over the file.
pub struct TokenReader<'a> {
    package: &'a DataReader,
    role: TableRole,
    /// The shard and the row in it that come next, and the cursor that reads them.
    cursor: Option<((&'a str, usize), SectionCursor)>,
}

impl<'a> TokenReader<'a> {
    /// A reader for a table of an Embedded package.
    pub fn new(package: &'a DataReader, role: TableRole) -> Self {
        Self { package, role, cursor: None }
    }

    /// An object's tokens, if it has any.
    pub fn read(&mut self, id: &str) -> Result<Option<Tokens>> {
        let vectors = self.package.stored_vectors(self.role, id)?.rows();
        self.read_row(self.package.row_of(self.role, id)?, id, vectors)
    }

    /// The tokens of the object in a row of the table, which has this ID and number of vectors.
    fn read_row(&mut self, row: usize, id: &str, vectors: usize) -> Result<Option<Tokens>> {
        let (shard, row) = self.package.objects(self.role)?.rows.place_in_shard(row);
        let (next_row, mut cursor) = match self.cursor.take() {
            Some(((its_shard, next_row), cursor)) if its_shard == shard && next_row <= row => (next_row, cursor),
            _ => match self.package.open_section(&TOKENS, shard)? {
                Some(cursor) => (0, cursor),
                None => return Ok(None),
            },
        };
        cursor.skip(row - next_row);
        let tokens = next_tokens(&mut cursor, id, vectors)?;
        self.cursor = Some(((shard, row + 1), cursor));
        Ok(Some(tokens).filter(|tokens| !tokens.is_empty()))
    }
}

/// Calls `visit` with each batch of a shard of vectors, and with its objects' tokens.
fn visit_shard(
    package: &DataReader,
    role: TableRole,
    path: &str,
    mut visit: impl FnMut(&RecordBatch, Vec<Tokens>) -> Result<()>,
) -> Result<()> {
    let shard = Shard::open(package.files(), path, &package.manifest().table_schema(role))?;
    let mut cursor = package.open_section(&TOKENS, path)?;
    for batch in shard.batches() {
        let batch = batch?;
        let mut tokens = vec![Tokens::default(); batch.num_rows()];
        if let Some(cursor) = &mut cursor {
            let vectors = VectorColumn::of(&batch)?;
            for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
                tokens[row] = next_tokens(cursor, id, vectors.matrix(row).rows())?;
            }
        }
        visit(&batch, tokens)?;
    }
    cursor.map_or(Ok(()), SectionCursor::finish)
}

fn visit_objects(
    batch: &RecordBatch,
    tokens: Vec<Tokens>,
    mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
) -> Result<()> {
    let vectors = VectorColumn::of(batch)?;
    let mut objects = object_ids(batch).iter().flatten().zip(tokens).enumerate();
    objects.try_for_each(|(row, (id, tokens))| visit(id, vectors.matrix(row), tokens))
}

impl DataReader {
    /// An object's tokens, if it has any.
    pub fn tokens(&self, role: TableRole, id: &str) -> Result<Option<Tokens>> {
        let vectors = self.stored_vectors(role, id)?.rows();
        let row = self.row_of(role, id)?;
        let (shard, in_shard) = self.objects(role)?.rows.place_in_shard(row);
        let open = || self.open_section(&TOKENS, shard);
        let cursor = self.token_cursors(role).at_row(row - in_shard, in_shard, self.files().copies_reads(), open)?;
        let Some(mut cursor) = cursor else { return Ok(None) };
        Ok(Some(next_tokens(&mut cursor, id, vectors)?).filter(|tokens| !tokens.is_empty()))
    }

    /// Whether any of a table's objects has tokens.
    pub fn has_tokens(&self, role: TableRole) -> Result<bool> {
        Ok(self.contents().side_table(&TOKENS)?.covers_any_in(role.name()))
    }

    /// A note if some of the package's tokens are stale.
    pub fn token_warning(&self) -> Result<Option<Notice>> {
        self.stale_warning(&TOKENS)
    }

    /// Calls `visit` with the ID, stored values and tokens of each object of an Embedded table, in order.
    pub fn visit_with_tokens(
        &self,
        role: TableRole,
        mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
    ) -> Result<()> {
        self.visit_batches_with_tokens(role, |batch, tokens| visit_objects(batch, tokens, &mut visit))
    }

    /// As [`Self::visit_with_tokens`], for one of the table's shards.
    pub fn visit_shard_with_tokens(
        &self,
        role: TableRole,
        shard: &str,
        mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
    ) -> Result<()> {
        visit_shard(self, role, shard, |batch, tokens| visit_objects(batch, tokens, &mut visit))
    }

    /// Calls `visit` with each batch of an Embedded table, and with its objects' tokens.
    pub(crate) fn visit_batches_with_tokens(
        &self,
        role: TableRole,
        mut visit: impl FnMut(&RecordBatch, Vec<Tokens>) -> Result<()>,
    ) -> Result<()> {
        let shards = self.checked_shards(role)?;
        for (position, shard) in shards.iter().enumerate() {
            self.files().read_ahead(&mut shards[position..].iter().map(String::as_str));
            visit_shard(self, role, shard, &mut visit)?;
        }
        Ok(())
    }

    /// Calls `visit` as [`Self::visit_with_tokens`] does, but only with the objects that are wanted. A server is asked
    /// only for their batches, and for the tokens of their shards.
    pub fn visit_wanted_with_tokens(
        &self,
        role: TableRole,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
    ) -> Result<()> {
        let wanted = self.rows_where(role, is_wanted)?;
        let objects = self.objects(role)?;
        let sections = self.contents().side_table(&TOKENS)?;
        let file_of = |row: usize| Some(TOKENS.shard_file(sections.section_of(objects.rows.place_in_shard(row).0)?));
        let mut files: Vec<_> = wanted.iter().filter_map(|(row, _)| Some((*row, file_of(*row)?))).collect();
        files.dedup_by(|(_, later), (_, first)| later == first);
        let mut upcoming_files = &files[..];
        let mut tokens = TokenReader::new(self, role);
        objects.visit_rows(&wanted, |place, decoded, position| {
            let (row, id) = wanted[place];
            if upcoming_files.first().is_some_and(|(first_row, _)| *first_row == row) {
                self.files().read_ahead(&mut upcoming_files.iter().map(|(_, path)| path.as_str()));
                upcoming_files = &upcoming_files[1..];
            }
            let vectors = VectorColumn::of(&decoded.batch)?;
            let matrix = vectors.matrix(position);
            visit(id, matrix, tokens.read_row(row, id, matrix.rows())?.unwrap_or_default())
        })
    }

    /// A shard of vectors, to which the four columns of stored tokens are added.
    pub fn read_shard_with_tokens(&self, role: TableRole, shard: &str) -> Result<Table> {
        self.lists().require_present([&shard.to_owned()])?;
        let mut table = Table { schema: self.schema_with_tokens(role), batches: Vec::new() };
        visit_shard(self, role, shard, |batch, tokens| {
            let mut rows = TokenRows::default();
            for (id, tokens) in object_ids(batch).iter().flatten().zip(tokens) {
                rows.push(id, tokens);
            }
            let columns = [batch.columns(), &rows.into_batch()?.columns()[1..]].concat();
            table.batches.push(RecordBatch::try_new(table.schema.clone(), columns)?);
            Ok(())
        })?;
        Ok(table)
    }

    /// The schema of a table's shards with the four columns of tokens.
    pub fn schema_with_tokens(&self, role: TableRole) -> SchemaRef {
        let fields = [&self.manifest().table_schema(role).fields()[..], &lists::schema().fields()[1..]].concat();
        Schema::new(fields).into()
    }
}
