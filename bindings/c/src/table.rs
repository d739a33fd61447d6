//! Tables and appenders.

use std::mem::MaybeUninit;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray};
use mvr_data::arrow_schema::Schema;
use mvr_data::error::guard_decoder;
use mvr_data::{BatchAppender, DataTable, Error, ErrorKind, Result};

use crate::boundary::{MvrError, free, guarded, non_null, null_pointer, returning};
use crate::values::{MvrBuffer, MvrText, MvrTexts, lines_of, texts};

/// One table of a package. Threads can share it. The first lookup builds an index of its IDs.
pub struct MvrTable(pub(crate) DataTable);

/// Writes one shard.
pub struct MvrAppender(BatchAppender);

/// The table's shards, relative to the root, in numeric order.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_shards(
    table: Option<&MvrTable>,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let MvrTable(table) = non_null(table)?;
        Ok(texts(&table.reader()?.table_info(table.role()).shards))
    })
}

/// Starts a pass over the table. The stream and its batches outlive the table and its package.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_scan(
    table: Option<&MvrTable>,
    out: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(non_null(table)?.0.make_batched_reader()?.into_c_stream()))
}

/// The number of rows.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_size(
    table: Option<&MvrTable>,
    out: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<MvrError>> {
    returning(out, || non_null(table)?.0.len())
}

/// The objects' IDs, in row order.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_ids(
    table: Option<&MvrTable>,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || non_null(table)?.0.ids().map(texts))
}

/// Whether an object has this ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_contains(
    table: Option<&MvrTable>,
    id: MvrText,
    out: Option<&mut MaybeUninit<bool>>,
) -> Option<Box<MvrError>> {
    returning(out, || non_null(table)?.0.contains(id.get()?))
}

/// An object's vectors, one after another, without a copy. A quantised package's vectors are decoded, to float32.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_vectors(
    table: Option<&MvrTable>,
    id: MvrText,
    out: Option<&mut MaybeUninit<Box<MvrBuffer>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrBuffer::Vectors(non_null(table)?.0.vectors(id.get()?)?))))
}

/// The decoded vectors in a row, counted from 0 across shards.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_vectors_at(
    table: Option<&MvrTable>,
    row: usize,
    out: Option<&mut MaybeUninit<Box<MvrBuffer>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrBuffer::Vectors(non_null(table)?.0.vectors_at(row)?))))
}

/// An object's values as they are stored: for a quantised package, its codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_stored_vectors(
    table: Option<&MvrTable>,
    id: MvrText,
    out: Option<&mut MaybeUninit<Box<MvrBuffer>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrBuffer::Vectors(non_null(table)?.0.stored_vectors(id.get()?)?))))
}

/// A Raw object's components, as four texts each: ID, modality, media type and payload URI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_components(
    table: Option<&MvrTable>,
    id: MvrText,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let parts = non_null(table)?.0.components(id.get()?)?.into_iter();
        Ok(texts(parts.flat_map(|part| [part.component_id, part.modality, part.media_type, part.payload_uri])))
    })
}

/// A copy of the rows with these `count` IDs, in this order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_take(
    table: Option<&MvrTable>,
    ids: *const MvrText,
    count: usize,
    out: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let id = |index| {
            if ids.is_null() {
                return Err(null_pointer());
            }
            // SAFETY: the caller gives `count` texts at `ids`, which is not NULL.
            unsafe { &*ids.add(index) }.get()
        };
        let rows = non_null(table)?.0.take((0..count).map(id).collect::<Result<Vec<_>>>()?)?;
        Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(rows.batches.into_iter().map(Ok), rows.schema))))
    })
}

/// An object's tokens, with a row for each vector. The stream has no column if none are stored.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_tokens(
    table: Option<&MvrTable>,
    id: MvrText,
    out: Option<&mut MaybeUninit<FFI_ArrowArrayStream>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let batch = match non_null(table)?.0.tokens(id.get()?)? {
            Some(tokens) => tokens.to_batch()?,
            None => RecordBatch::new_empty(Schema::empty().into()),
        };
        let schema = batch.schema();
        Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema))))
    })
}

/// Arrow's C interfaces do not validate what they import.
fn validated(batch: RecordBatch) -> Result<RecordBatch> {
    for column in batch.columns() {
        guard_decoder(|| Ok(column.to_data().validate_full()?))?;
    }
    Ok(batch)
}

/// Writes a stream, which it releases, as exactly one shard; or nothing, if any row is refused. Gives warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_table_write(
    table: Option<&MvrTable>,
    stream: Option<&mut FFI_ArrowArrayStream>,
    warnings: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    let stream = stream.map(|stream| std::mem::replace(stream, FFI_ArrowArrayStream::empty()));
    returning(warnings, || {
        let stream = non_null(stream)?;
        let mut stream = guard_decoder(|| Ok(RecordBatchStreamReader::try_new(stream)?))?;
        // An empty batch goes first, so that wrong columns are refused even in a stream of no rows.
        let empty = RecordBatch::new_empty(stream.schema());
        let given = std::iter::from_fn(|| guard_decoder(|| Ok(stream.next().transpose()?)).transpose());
        let batches = [Ok(empty)].into_iter().chain(given);
        non_null(table)?.0.write_batches(batches.map(|batch| validated(batch?))).map(lines_of)
    })
}

/// Opens the table's next shard. Several may be open at once.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_appender(
    table: Option<&MvrTable>,
    out: Option<&mut MaybeUninit<Box<MvrAppender>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrAppender(non_null(table)?.0.make_batched_writer()?))))
}

/// Frees a table.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_table_free(table: Option<Box<MvrTable>>) {
    free(table);
}

/// Checks and writes a batch, and releases it and its schema. A refused batch writes nothing. Gives warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_appender_append(
    appender: Option<&MvrAppender>,
    batch: Option<&mut FFI_ArrowArray>,
    schema: Option<&mut FFI_ArrowSchema>,
    warnings: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    let batch = batch.map(|batch| std::mem::replace(batch, FFI_ArrowArray::empty()));
    let schema = schema.map(|schema| std::mem::replace(schema, FFI_ArrowSchema::empty()));
    returning(warnings, || {
        let batch = non_null(batch.filter(|batch| !batch.is_released()))?;
        let schema = non_null(schema)?;
        // SAFETY: the caller gives an array and its schema as the C Data interface defines them.
        let data = guard_decoder(|| Ok(unsafe { from_ffi(batch, &schema) }?))?;
        guard_decoder(|| Ok(data.validate_full()?))?;
        if !matches!(data.data_type(), arrow_schema::DataType::Struct(_)) || data.null_count() > 0 {
            return Err(Error::new(ErrorKind::WrongType, "a batch is a struct array without nulls"));
        }
        non_null(appender)?.0.append_batch(&StructArray::from(data).into()).map(lines_of)
    })
}

/// Ends the shard. Closing again does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_appender_close(appender: Option<&MvrAppender>) -> Option<Box<MvrError>> {
    guarded(|| non_null(appender)?.0.close())
}

/// Closes and frees an appender. A failure to close is reported by mvr_package_finish.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_appender_free(appender: Option<Box<MvrAppender>>) {
    free(appender);
}
