//! The files of a stored index, in `extras/index`. docs/format.md specifies them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{UInt32Type, UInt64Type};
use arrow_array::{ArrayRef, FixedSizeBinaryArray, RecordBatch, UInt32Array, UInt64Array};
use arrow_buffer::Buffer;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use super::names::{Digest, FILE_LIST, PACKS};
use super::schema::required;
use super::{Manifest, TableRole, pack_schema};
use crate::error::{Error, Result, RuleCode};

pub const FOLDER: &str = "extras/index";
pub const DESCRIPTION: &str = "extras/index/index.json";
pub const VERSION: u32 = 1;

/// A folder of shards whose rows have keys: IDs, or the digests of packed payloads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyedTable {
    Objects(TableRole),
    Packs,
}

impl KeyedTable {
    pub const ALL: [Self; 3] = [Self::Objects(TableRole::base()), Self::Objects(TableRole::query()), Self::Packs];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Objects(role) => role.name(),
            Self::Packs => PACKS,
        }
    }

    pub fn schema(self, manifest: &Manifest) -> SchemaRef {
        match self {
            Self::Objects(role) => manifest.table_schema(role),
            Self::Packs => pack_schema(),
        }
    }

    fn file(self, content: &str) -> String {
        format!("{FOLDER}/{}.{content}.arrow", self.folder().trim_start_matches("assets/"))
    }

    /// Says where each batch of the shards is.
    pub fn batches_file(self) -> String {
        self.file("batches")
    }

    /// Has the sorted keys, each with its row. Its batches are called pages.
    pub fn keys_file(self) -> String {
        self.file("keys")
    }

    /// Says where each page is, and with which key it starts.
    pub fn pages_file(self) -> String {
        self.file("pages")
    }

    pub fn files(self) -> [String; 3] {
        [self.batches_file(), self.keys_file(), self.pages_file()]
    }
}

/// Whether an index may have a file at `path`.
pub fn is_index_file(path: &str) -> bool {
    let is_of_table = |table: &KeyedTable| table.files().iter().any(|file| file == path);
    path.starts_with(FOLDER) && (path == DESCRIPTION || KeyedTable::ALL.iter().any(is_of_table))
}

/// Whether adding an index leaves the file at `path` as it is.
pub fn is_unchanged_by_index(path: &str) -> bool {
    path != FILE_LIST && !is_index_file(path)
}

/// The key in a row of a keyed table, or of a page.
pub fn key_at(batch: &RecordBatch, row: usize) -> &[u8] {
    let keys = batch.column(0);
    match keys.data_type() {
        DataType::Utf8 => keys.as_string::<i32>().value(row).as_bytes(),
        DataType::Binary => keys.as_binary::<i32>().value(row),
        _ => keys.as_fixed_size_binary().value(row),
    }
}

/// `index.json`. Digests are in hex.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub version: u32,
    /// The package digest from before the index was added.
    pub earlier_digest: String,
    /// The digest of the files that the index left as they were. `earlier_digest` holds only while this does.
    pub other_files_digest: String,
    /// The shards that the index describes, each with its SHA-256.
    pub shards: BTreeMap<String, String>,
}

/// Where a batch lies, and what it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StoredBatch {
    /// The shard's index.
    pub shard: u32,
    pub offset: u64,
    pub header_bytes: u32,
    pub body_bytes: u64,
    pub rows: u32,
    /// Of the header and the body.
    pub digest: Digest,
}

fn batch_fields() -> Vec<Field> {
    vec![
        required("shard", DataType::UInt32),
        required("offset", DataType::UInt64),
        required("header_bytes", DataType::UInt32),
        required("body_bytes", DataType::UInt64),
        required("rows", DataType::UInt32),
        required("sha256", DataType::FixedSizeBinary(32)),
    ]
}

pub fn batches_schema() -> SchemaRef {
    Arc::new(Schema::new(batch_fields()))
}

pub fn pages_schema() -> SchemaRef {
    Arc::new(Schema::new([batch_fields(), vec![required("first_key", DataType::Binary)]].concat()))
}

pub fn keys_schema(table: KeyedTable) -> SchemaRef {
    let mut fields = vec![required("key", DataType::Binary), required("row", DataType::UInt32)];
    if table == KeyedTable::Packs {
        fields.extend([required("offset", DataType::UInt64), required("length", DataType::UInt32)]);
    }
    Arc::new(Schema::new(fields))
}

/// What the index says of one key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyEntry {
    pub row: u32,
    pub payload: PayloadExtent,
}

/// Where a packed payload's own bytes are in its shard. It is all zeros for an ID, or if the batch is compressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PayloadExtent {
    pub offset: u64,
    pub length: u32,
}

impl PayloadExtent {
    pub fn range(self) -> Option<Range<u64>> {
        (self.length > 0).then_some(self.offset..self.offset.checked_add(self.length.into())?)
    }
}

impl KeyEntry {
    /// Reads a row of a page.
    pub fn at(page: &RecordBatch, position: usize) -> Self {
        let row = page.column(1).as_primitive::<UInt32Type>().value(position);
        let [_, _, offsets, lengths] = page.columns() else { return Self { row, payload: PayloadExtent::default() } };
        let offset = offsets.as_primitive::<UInt64Type>().value(position);
        let length = lengths.as_primitive::<UInt32Type>().value(position);
        Self { row, payload: PayloadExtent { offset, length } }
    }

    /// The columns of a page that follow its keys.
    pub fn to_columns(entries: &[Self], table: KeyedTable) -> Vec<ArrayRef> {
        let mut columns: Vec<ArrayRef> =
            vec![Arc::new(UInt32Array::from_iter_values(entries.iter().map(|entry| entry.row)))];
        if table == KeyedTable::Packs {
            columns.push(Arc::new(UInt64Array::from_iter_values(entries.iter().map(|entry| entry.payload.offset))));
            columns.push(Arc::new(UInt32Array::from_iter_values(entries.iter().map(|entry| entry.payload.length))));
        }
        columns
    }
}

impl StoredBatch {
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.header_bytes) + self.body_bytes
    }

    /// The columns of [`batches_schema`].
    pub fn to_columns(batches: &[Self]) -> Vec<ArrayRef> {
        let digests = Buffer::from_iter(batches.iter().flat_map(|batch| batch.digest));
        vec![
            Arc::new(UInt32Array::from_iter_values(batches.iter().map(|batch| batch.shard))),
            Arc::new(UInt64Array::from_iter_values(batches.iter().map(|batch| batch.offset))),
            Arc::new(UInt32Array::from_iter_values(batches.iter().map(|batch| batch.header_bytes))),
            Arc::new(UInt64Array::from_iter_values(batches.iter().map(|batch| batch.body_bytes))),
            Arc::new(UInt32Array::from_iter_values(batches.iter().map(|batch| batch.rows))),
            Arc::new(FixedSizeBinaryArray::new(32, digests, None)),
        ]
    }

    /// Reads those columns, for a table of `shard_count` shards. They may come from a stranger.
    pub fn from_columns(columns: &RecordBatch, shard_count: usize) -> Result<Vec<Self>> {
        let shards = columns.column(0).as_primitive::<UInt32Type>();
        let offsets = columns.column(1).as_primitive::<UInt64Type>();
        let header_bytes = columns.column(2).as_primitive::<UInt32Type>();
        let body_bytes = columns.column(3).as_primitive::<UInt64Type>();
        let rows = columns.column(4).as_primitive::<UInt32Type>();
        let digests = columns.column(5).as_fixed_size_binary();
        let read = |row: usize| Self {
            shard: shards.value(row),
            offset: offsets.value(row),
            header_bytes: header_bytes.value(row),
            body_bytes: body_bytes.value(row),
            rows: rows.value(row),
            digest: digests.value(row).try_into().unwrap_or_default(),
        };
        let batches: Vec<_> = (0..columns.num_rows()).map(read).collect();
        let is_possible = |batch: &Self| {
            (batch.shard as usize) < shard_count
                && (8..1 << 31).contains(&batch.header_bytes)
                && batch.offset.max(batch.body_bytes) < 1 << 60
        };
        if !batches.iter().all(is_possible) || !batches.is_sorted_by_key(|batch| batch.shard) {
            return Err(Error::broken(RuleCode::IndexInvalid, "describes a batch that cannot exist"));
        }
        Ok(batches)
    }
}
