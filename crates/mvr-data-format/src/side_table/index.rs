//! The stored index of IDs and packed payloads, in `extras/index`. docs/format.md specifies the files.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{UInt32Type, UInt64Type};
use arrow_array::{ArrayRef, FixedSizeBinaryArray, RecordBatch, UInt32Array, UInt64Array};
use arrow_buffer::Buffer;
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::definition::{Files, SideTable};
use crate::error::{Error, Note, Result, RuleCode};
use crate::names::{Digest, PACKS};
use crate::schema::required;
use crate::{Manifest, TableRole, pack_schema};

/// Where each ID and packed payload is.
pub const INDEX: SideTable = SideTable {
    name: "index",
    version: 1,
    files: Files::PerTable {
        folders: &[TableRole::base().name(), TableRole::query().name(), PACKS],
        kinds: &["batches", "keys", "pages"],
    },
    built_by: Some("index"),
    stale: Some((Note::IndexStale, RuleCode::IndexStale)),
    invalid: RuleCode::IndexInvalid,
};

/// A folder of shards whose rows have keys: IDs, or the digests of packed payloads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyedTable {
    /// `base` or `query`.
    Objects(TableRole),
    /// The packs of payloads.
    Packs,
}

impl KeyedTable {
    /// Every table that an index describes.
    pub const ALL: [Self; 3] = [Self::Objects(TableRole::base()), Self::Objects(TableRole::query()), Self::Packs];

    /// The folder of the table's shards.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Objects(role) => role.name(),
            Self::Packs => PACKS,
        }
    }

    /// The schema of the table's shards.
    pub fn schema(self, manifest: &Manifest) -> SchemaRef {
        match self {
            Self::Objects(role) => manifest.table_schema(role),
            Self::Packs => pack_schema(),
        }
    }

    /// The index's file that says where each batch of the shards is.
    pub fn batches_file(self) -> String {
        INDEX.table_file(self.folder(), "batches")
    }

    /// The index's file of sorted keys, each with its row. Its batches are called pages.
    pub fn keys_file(self) -> String {
        INDEX.table_file(self.folder(), "keys")
    }

    /// The index's file that says where each page is, and with which key it starts.
    pub fn pages_file(self) -> String {
        INDEX.table_file(self.folder(), "pages")
    }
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

/// Where a batch lies, and what it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StoredBatch {
    /// The number in the shard's name when the index was built.
    pub shard: u32,
    /// Where the batch starts in its shard.
    pub offset: u64,
    /// The length of its header.
    pub header_bytes: u32,
    /// The length of its body.
    pub body_bytes: u64,
    /// The number of its rows.
    pub rows: u32,
    /// The SHA-256 of its header and body.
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

/// The schema of [`KeyedTable::batches_file`].
pub fn batches_schema() -> SchemaRef {
    Arc::new(Schema::new(batch_fields()))
}

/// The schema of [`KeyedTable::pages_file`].
pub fn pages_schema() -> SchemaRef {
    Arc::new(Schema::new([batch_fields(), vec![required("first_key", DataType::Binary)]].concat()))
}

/// The schema of [`KeyedTable::keys_file`].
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
    /// The key's row, counted from 0 across shards.
    pub row: u32,
    /// Where the bytes are, if the key is a packed payload's digest.
    pub payload: PayloadExtent,
}

/// Where a packed payload's own bytes are in its shard. It is all zeros for an ID, or if the batch is compressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PayloadExtent {
    /// Where the payload starts.
    pub offset: u64,
    /// The payload's length.
    pub length: u32,
}

impl PayloadExtent {
    /// The payload's bytes in its shard, if they can be read alone.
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
    /// The batch's bytes in its shard.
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

    /// Reads the untrusted columns of [`batches_schema`], for a table of `shard_count` shards.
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
