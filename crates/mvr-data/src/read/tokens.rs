//! The tokens that a package stores. Those that describe other shards are never believed.

use std::collections::{BTreeSet, HashMap};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::reader::get_or_build;
use super::{DataReader, Table};
use crate::error::{Error, Note, Notice, Result, RuleCode};
use crate::format::names::is_within;
use crate::format::rows::{VectorColumn, object_ids};
use crate::format::token_files::{self, DESCRIPTION, Description, TokenRows, VERSION, shard_of, token_file, tokens_at};
use crate::format::{PackageKind, TableRole, Tokens};
use crate::numbers::Matrix;
use crate::shard::Shard;
use crate::text::quoted;
use crate::{checksum, limits, progress};

/// Whether a package's tokens can be used.
#[derive(Debug)]
pub(super) enum TokenState {
    /// With the shards that have tokens, which may be none.
    Current(BTreeSet<String>),
    /// With the cause.
    Stale(&'static str),
}

/// Reads the tokens of one shard's objects, in order.
struct TokenCursor {
    file: Shard,
    batch: RecordBatch,
    next_batch: usize,
    /// The next row of `batch`, or a row beyond it.
    next_row: usize,
}

impl TokenCursor {
    fn invalid(&self, message: impl std::fmt::Display) -> Error {
        Error::broken(RuleCode::TokensInvalid, message).in_file(self.file.path())
    }

    /// Decodes the batch that holds the next row. False if there is no such row.
    fn has_next(&mut self) -> Result<bool> {
        let mut rows = self.batch.num_rows();
        while self.next_row >= rows {
            if self.next_batch == self.file.batch_count() {
                return Ok(false);
            }
            self.next_row -= rows;
            rows = self.file.batch_size(self.next_batch)?.rows;
            if self.next_row < rows {
                self.batch = self.file.batch(self.next_batch)?;
            }
            self.next_batch += 1;
        }
        Ok(true)
    }

    /// The next row, which must be that of this object.
    fn next(&mut self, id: &str, vectors: usize) -> Result<Tokens> {
        if !self.has_next()? || object_ids(&self.batch).value(self.next_row) != id {
            return Err(self.invalid(format!("does not have object {} in the row that its shard has", quoted(id))));
        }
        let tokens = tokens_at(&self.batch, self.next_row);
        self.next_row += 1;
        tokens.check(vectors).map_err(|fault| self.invalid(format!("object {}: {}", quoted(id), fault.message())))?;
        Ok(tokens)
    }
}

/// Reads tokens by ID. It keeps its place, so objects that are asked for in their order cost one pass over the file.
pub struct TokenReader<'a> {
    package: &'a DataReader,
    role: TableRole,
    /// With the shard and the row in it that the cursor reads next.
    cursor: Option<((&'a str, usize), TokenCursor)>,
}

impl<'a> TokenReader<'a> {
    /// For a table of an Embedded package.
    pub fn new(package: &'a DataReader, role: TableRole) -> Self {
        Self { package, role, cursor: None }
    }

    /// An object's tokens, if it has any.
    pub fn read(&mut self, id: &str) -> Result<Option<Tokens>> {
        let vectors = self.package.stored_vectors(self.role, id)?.rows();
        let (shard, row) = self.package.row_finder(self.role)?.place_in_shard(self.package.row_of(self.role, id)?);
        let cursor = match self.cursor.take() {
            Some((place, cursor)) if place == (shard, row) => Some(cursor),
            _ => self.package.open_tokens(shard, row)?,
        };
        let Some(mut cursor) = cursor else { return Ok(None) };
        let tokens = cursor.next(id, vectors)?;
        self.cursor = Some(((shard, row + 1), cursor));
        Ok(Some(tokens).filter(|tokens| !tokens.is_empty()))
    }
}

impl DataReader {
    fn token_state(&self) -> Result<&TokenState> {
        get_or_build(&self.0.token_state, || self.examine_tokens())
    }

    fn examine_tokens(&self) -> Result<TokenState> {
        if self.manifest().package_kind() == PackageKind::Raw {
            return Ok(TokenState::Current(BTreeSet::new()));
        }
        let mut sealed = HashMap::new();
        checksum::visit_listed_shards(self.files(), |path, digest| {
            sealed.insert(path.to_owned(), hex::encode(digest));
        })?;
        let with_file: BTreeSet<_> = sealed.keys().filter_map(|path| shard_of(path)).map(String::from).collect();
        let text = match self.files().read_start(DESCRIPTION, limits::LIST_BYTES.value()?) {
            Err(error) if error.code() == Some(RuleCode::LinkUnsafe) => None,
            read => read?,
        };
        if text.is_none() && with_file.is_empty() {
            return Ok(TokenState::Current(with_file));
        }
        let description = text.and_then(|text| serde_json::from_slice::<Description>(&text).ok());
        let Some(Description { version: VERSION, shards }) = description else {
            return Ok(TokenState::Stale("have a description that is absent, damaged or from a later release"));
        };
        if !shards.iter().all(|(shard, digest)| sealed.get(shard) == Some(digest)) {
            return Ok(TokenState::Stale("describe other shards than the package has"));
        }
        if !shards.keys().eq(&with_file) {
            return Ok(TokenState::Stale("are in other files than their description names"));
        }
        Ok(TokenState::Current(with_file))
    }

    /// The file with a shard's tokens, if it has any that can be used.
    pub(crate) fn token_file_of(&self, shard: &str) -> Result<Option<String>> {
        let has_tokens = matches!(self.token_state()?, TokenState::Current(shards) if shards.contains(shard));
        Ok(has_tokens.then(|| token_file(shard)))
    }

    fn open_tokens(&self, shard: &str, first_row: usize) -> Result<Option<TokenCursor>> {
        let Some(path) = self.token_file_of(shard)? else { return Ok(None) };
        self.require_present(std::slice::from_ref(&path))?;
        let schema = token_files::schema();
        let file = Shard::open(self.files(), &path, &schema)?;
        Ok(Some(TokenCursor { file, batch: RecordBatch::new_empty(schema), next_batch: 0, next_row: first_row }))
    }

    /// Says why the tokens are not used, if the package has some that are not.
    pub(crate) fn describe_stale_tokens(&self) -> Result<Option<String>> {
        let TokenState::Stale(cause) = self.token_state()? else { return Ok(None) };
        Ok(Some(format!("the stored tokens {cause}, so they are not used")))
    }

    /// Calls `visit` with each batch of a shard of vectors, and with its objects' tokens.
    fn visit_shard_with_tokens(
        &self,
        role: TableRole,
        path: &str,
        mut visit: impl FnMut(&RecordBatch, Vec<Tokens>) -> Result<()>,
    ) -> Result<()> {
        let shard = Shard::open(self.files(), path, &self.manifest().table_schema(role))?;
        let mut cursor = self.open_tokens(path, 0)?;
        for index in 0..shard.batch_count() {
            progress::check_cancelled()?;
            let batch = shard.batch(index)?;
            let mut tokens = Vec::new();
            if let Some(cursor) = &mut cursor {
                let vectors = VectorColumn::of(&batch)?;
                for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
                    tokens.push(cursor.next(id, vectors.matrix(row).rows())?);
                }
            }
            visit(&batch, tokens)?;
        }
        if let Some(mut cursor) = cursor
            && cursor.has_next()?
        {
            return Err(cursor.invalid("has more rows than its shard"));
        }
        Ok(())
    }

    /// Reads a shard's tokens, which finds any that break a rule.
    pub(crate) fn check_tokens_of(&self, role: TableRole, shard: &str) -> Result<()> {
        self.visit_shard_with_tokens(role, shard, |_, _| Ok(()))
    }
}

impl DataReader {
    /// An object's tokens, if it has any.
    pub fn tokens(&self, role: TableRole, id: &str) -> Result<Option<Tokens>> {
        TokenReader::new(self, role).read(id)
    }

    /// Whether any of a table's objects has tokens.
    pub fn has_tokens(&self, role: TableRole) -> Result<bool> {
        let TokenState::Current(shards) = self.token_state()? else { return Ok(false) };
        Ok(shards.iter().any(|shard| is_within(shard, role.name())))
    }

    /// A note if the package has tokens that are not used.
    pub fn token_warning(&self) -> Result<Option<Notice>> {
        Ok(self
            .describe_stale_tokens()?
            .map(|message| Notice::new(Note::TokensStale, message).in_file(self.root_path())))
    }

    /// Calls `visit` with the ID, vectors and tokens of each object of an Embedded table, in order.
    pub fn visit_with_tokens(
        &self,
        role: TableRole,
        mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
    ) -> Result<()> {
        let shards = self.checked_shards(role)?;
        for (position, shard) in shards.iter().enumerate() {
            self.files().read_ahead(&mut shards[position..].iter().map(String::as_str));
            self.visit_shard_with_tokens(role, shard, |batch, tokens| {
                let vectors = VectorColumn::of(batch)?;
                let mut tokens = tokens.into_iter();
                for (row, id) in object_ids(batch).iter().flatten().enumerate() {
                    visit(id, vectors.matrix(row), tokens.next().unwrap_or_default())?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A shard of vectors, to which the four columns of stored tokens are added.
    pub fn read_shard_with_tokens(&self, role: TableRole, shard: &str) -> Result<Table> {
        self.require_present(&[shard.to_owned()])?;
        let mut table = Table { schema: self.schema_with_tokens(role), batches: Vec::new() };
        self.visit_shard_with_tokens(role, shard, |batch, tokens| {
            let mut rows = TokenRows::default();
            let mut tokens = tokens.into_iter();
            for id in object_ids(batch).iter().flatten() {
                rows.push(id, tokens.next().unwrap_or_default());
            }
            let columns = [batch.columns(), &rows.into_batch()?.columns()[1..]].concat();
            table.batches.push(RecordBatch::try_new(table.schema.clone(), columns)?);
            Ok(())
        })?;
        Ok(table)
    }

    /// The schema of that.
    pub fn schema_with_tokens(&self, role: TableRole) -> SchemaRef {
        let fields = [&self.manifest().table_schema(role).fields()[..], &token_files::schema().fields()[1..]].concat();
        Schema::new(fields).into()
    }
}
