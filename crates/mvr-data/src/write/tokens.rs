//! Writes a file of tokens beside each shard whose objects have them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Writer;
use super::folder::OpenShard;
use crate::checksum::hash_files;
use crate::error::Result;
use crate::format::names::shard_path;
use crate::format::token_files::{self, DESCRIPTION, Description, TokenRows, VERSION, token_file};
use crate::format::{TableRole, Tokens};
use crate::storage::writes;

/// The tokens of one table.
#[derive(Default)]
pub(super) struct TokenStore {
    /// Once an object has had tokens, each later one gets a row, so that a file's rows are those of its shard.
    is_started: bool,
    /// The tokens of the rows that the table's batch builder holds.
    pub(super) rows: TokenRows,
    /// The file of the shard that is being filled.
    file: Option<OpenShard>,
    /// The shards that have such a file.
    shards: Vec<Box<str>>,
}

impl Writer {
    /// Takes the tokens of the object whose vectors come next.
    pub(super) fn store_tokens(&mut self, role: TableRole, id: &str, tokens: Tokens) -> Result<()> {
        if !self.tokens[role.index()].is_started {
            if tokens.is_empty() {
                return Ok(());
            }
            // The earlier objects have no rows of tokens, so they end their shard.
            self.flush_and_close(role)?;
        }
        let store = &mut self.tokens[role.index()];
        store.is_started = true;
        store.rows.push(id, tokens);
        Ok(())
    }

    /// Writes the tokens of the rows that the table's last shard has just got. Their file ends when that shard has.
    pub(super) fn flush_tokens(&mut self, role: TableRole) -> Result<()> {
        let rows = std::mem::take(&mut self.tokens[role.index()].rows);
        let bytes = rows.bytes;
        if bytes > 0 {
            let mut file = match self.tokens[role.index()].file.take() {
                Some(file) => file,
                None => OpenShard::create(self.reserve_token_file(role)?, &token_files::schema(), self.options)?,
            };
            file.write(&rows.into_batch()?, bytes)?;
            self.tokens[role.index()].file = Some(file);
        }
        if !self.tables[role.index()].is_filling()
            && let Some(file) = self.tokens[role.index()].file.take()
        {
            file.close(None, &mut self.sealer)?;
        }
        Ok(())
    }

    /// The path for the tokens of the table's last shard.
    pub(super) fn reserve_token_file(&mut self, role: TableRole) -> Result<PathBuf> {
        let shard = shard_path(role.name(), self.tables[role.index()].shards - 1);
        let shards = &mut self.tokens[role.index()].shards;
        if shards.is_empty() {
            writes::create_folder(&self.staging.path().join(token_file(role.name())))?;
        }
        let path = self.staging.path().join(token_file(&shard));
        shards.push(shard.into());
        Ok(path)
    }

    /// The shards that have tokens.
    pub(super) fn shards_with_tokens(&self) -> Vec<Box<str>> {
        self.tokens.iter().flat_map(|store| store.shards.iter().cloned()).collect()
    }

    /// Records which shards the tokens belong to, so that no reader takes them for those of other vectors.
    pub(super) fn describe_tokens(&mut self) -> Result<()> {
        let paths = self.shards_with_tokens();
        if paths.is_empty() {
            return Ok(());
        }
        let root = self.staging.path();
        let digests =
            hash_files(&self.sealer.files, &paths, |path| self.sealer.digests.get(&root.join(path)).copied())?;
        let mut shards = BTreeMap::new();
        for (path, digest) in paths.into_iter().zip(digests) {
            self.sealer.digests.insert(root.join(&*path), digest);
            shards.insert(path.into(), hex::encode(digest));
        }
        let text = format!("{:#}\n", serde_json::json!(Description { version: VERSION, shards }));
        // An earlier call of `finish` may have written it.
        writes::remove_file(&root.join(DESCRIPTION))?;
        writes::write_file(&root.join(DESCRIPTION), text.as_bytes())
    }
}
