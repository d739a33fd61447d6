//! The codecs that a shard may use, and the limit that keeps compressed batches within what readers agree to expand.

use arrow_array::cast::AsArray;
use arrow_array::{Array, OffsetSizeTrait, RecordBatch};
use arrow_schema::DataType;
use strum::EnumString;

use crate::error::{Error, Result};
use crate::limits::BATCH_BYTES;
use crate::numbers::Matrix;
use crate::text::quoted;

/// How a shard's buffers are compressed. Only plain shards are read without a copy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, EnumString, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_compression)]
pub enum Compression {
    /// No compression.
    #[default]
    None,
    /// LZ4 frames.
    Lz4,
    /// Zstandard.
    Zstd,
}

fn unknown_compression(name: &str) -> Error {
    Error::invalid(format!("unknown compression {}; use none, lz4 or zstd", quoted(name)))
}

/// An upper bound on what a batch of one row takes for its offsets, its digest and the row's validity bits.
const ROW_OVERHEAD: usize = 64;

/// The most that a batch may expand to. Plain batches are mapped, and have no limit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BatchLimit(u64);

impl BatchLimit {
    pub(crate) fn new(compression: Compression) -> Result<Self> {
        Ok(Self(if compression == Compression::None { u64::MAX } else { BATCH_BYTES.value()? }))
    }

    pub(crate) fn fits(self, batch: &RecordBatch) -> bool {
        batch_bytes(batch) as u64 <= self.0
    }

    /// Whether a pack can hold the payload.
    pub(crate) fn fits_payload(self, payload: &[u8]) -> bool {
        (payload.len() + ROW_OVERHEAD) as u64 <= self.0
    }

    /// Refuses an object that would not fit even in a batch of its own.
    pub(crate) fn check_vectors(self, id: &str, vectors: Matrix<'_>) -> Result<()> {
        let validity_bits = vectors.rows() + vectors.rows() * vectors.dimension();
        self.check(id.len() + vectors.bytes().len() + validity_bits / 8 + ROW_OVERHEAD)
    }

    /// Refuses a batch with a row that would not fit even in a batch of its own.
    pub(crate) fn check_rows(self, batch: &RecordBatch) -> Result<()> {
        if self.fits(batch) {
            return Ok(());
        }
        for row in 0..batch.num_rows() {
            let id = batch.column(0).as_string_opt::<i32>().map_or("", |ids| ids.value(row));
            self.check(batch_bytes(&batch.slice(row, 1))).map_err(|error| error.in_object(id))?;
        }
        Ok(())
    }

    fn check(self, bytes: usize) -> Result<()> {
        if bytes as u64 <= self.0 {
            return Ok(());
        }
        let checked = BATCH_BYTES.check(bytes as u64, &format!("its decompressed size, {bytes} bytes,"));
        checked.map_err(|error| error.followed_by("readers need that too, unless it is stored without compression"))
    }
}

/// The bytes of all the buffers that Arrow's writer makes of a batch, before it compresses them.
fn batch_bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| array_bytes(column)).sum()
}

fn array_bytes(array: &dyn Array) -> usize {
    let rows = array.len();
    let values = match array.data_type() {
        DataType::Utf8 => variable_width_bytes(array.as_string::<i32>().offsets()),
        DataType::LargeBinary => variable_width_bytes(array.as_binary::<i64>().offsets()),
        DataType::List(_) => list_bytes::<i32>(array),
        DataType::LargeList(_) => list_bytes::<i64>(array),
        DataType::FixedSizeList(..) => array_bytes(array.as_fixed_size_list().values()),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|field| array_bytes(field)).sum(),
        DataType::FixedSizeBinary(width) => rows * *width as usize,
        primitive => rows * primitive.primitive_width().unwrap_or(0),
    };
    // A bit for each row covers a boolean's values, and a validity bitmap.
    values + rows.div_ceil(8)
}

fn variable_width_bytes<O: OffsetSizeTrait>(offsets: &[O]) -> usize {
    size_of_val(offsets) + (offsets[offsets.len() - 1] - offsets[0]).as_usize()
}

fn list_bytes<O: OffsetSizeTrait>(array: &dyn Array) -> usize {
    let lists = array.as_list::<O>();
    let offsets = lists.value_offsets();
    let start = offsets[0].as_usize();
    let items = lists.values().slice(start, offsets[lists.len()].as_usize() - start);
    size_of_val(offsets) + array_bytes(&items)
}
