//! Each table as a Parquet file, with payloads beside their components.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, ListArray, RecordBatch, StructArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::{DataType, Field};
use mvr_data::format::Codec;
use mvr_data::format::rows::{VectorColumn, components, judgments};
use mvr_data::write::flatten;
use mvr_data::{DataReader, PackageKind, Result, TableRole, progress};
use mvr_data_files::output::ParquetFile;

/// Rows are handed to the encoder about this many bytes at a time, however large a shard's batches are.
const PIECE_BYTES: usize = 4 << 20;

pub(super) fn write(
    reader: &DataReader,
    folder: &Path,
    splits: &BTreeSet<String>,
    codec_of: impl Fn(TableRole) -> Result<Codec>,
) -> Result<()> {
    for role in TableRole::OBJECTS {
        write_objects(reader, role, &codec_of(role)?, &folder.join(format!("{role}.parquet")))?;
    }
    let role = TableRole::ground_truth();
    let mut file = ParquetFile::create(&folder.join(format!("{role}.parquet")), reader.manifest().table_schema(role))?;
    for batch in reader.get_batched_scanner(role)?.chain(reader.scan_set_aside()?) {
        let batch = batch?;
        let kept: BooleanArray = judgments(&batch).map(|judgment| Some(splits.contains(judgment.split_type))).collect();
        file.write(&arrow_select::filter::filter_record_batch(&batch, &kept)?)?;
    }
    file.close()
}

fn write_objects(reader: &DataReader, role: TableRole, codec: &Codec, path: &Path) -> Result<()> {
    reader.begin_pass(role, "exporting", "objects")?;
    let is_raw = reader.manifest().package_kind() == PackageKind::Raw;
    let to_output = |rows: RecordBatch, payloads: &[Buffer]| {
        if is_raw { with_payloads(&rows, payloads) } else { codec.decode_batch(rows) }
    };
    let no_rows = RecordBatch::new_empty(reader.manifest().table_schema(role));
    let mut file = ParquetFile::create(path, to_output(no_rows, &[])?.schema())?;
    for batch in reader.get_batched_scanner(role)? {
        let batch = batch?;
        let vectors = if is_raw { None } else { Some(VectorColumn::of(&batch)?) };
        let mut start = 0;
        let mut bytes = 0;
        let mut payloads = Vec::new();
        for row in 0..batch.num_rows() {
            match &vectors {
                Some(vectors) => bytes += vectors.matrix(row).bytes().len(),
                None => {
                    for part in components(&batch, row) {
                        let payload = reader.read_payload(part.payload_uri)?;
                        bytes += payload.len();
                        payloads.push(payload);
                    }
                }
            }
            if bytes >= PIECE_BYTES || row + 1 == batch.num_rows() {
                let rows = batch.slice(start, row + 1 - start);
                file.write(&to_output(rows, &payloads)?)?;
                payloads.clear();
                start = row + 1;
                bytes = 0;
            }
            progress::advance(1)?;
        }
    }
    file.close()
}

/// Adds a `bytes` field to each component. `payloads` has one entry for each, in order.
fn with_payloads(rows: &RecordBatch, payloads: &[Buffer]) -> Result<RecordBatch> {
    let (lengths, parts) = flatten(rows.column(1))?;
    let mut bytes = LargeBinaryBuilder::new();
    for payload in payloads {
        bytes.append_value(payload.as_slice());
    }
    let (fields, mut columns, _) = parts.as_struct().clone().into_parts();
    columns.push(Arc::new(bytes.finish()));
    let fields = fields.iter().cloned().chain([Arc::new(Field::new("bytes", DataType::LargeBinary, false))]).collect();
    let parts = StructArray::try_new(fields, columns, None)?;
    let item = Arc::new(Field::new_list_field(parts.data_type().clone(), false));
    let lists: ArrayRef =
        Arc::new(ListArray::try_new(item, OffsetBuffer::from_lengths(lengths), Arc::new(parts), None)?);
    Ok(RecordBatch::try_from_iter_with_nullable([
        ("object_id", rows.column(0).clone(), false),
        ("components", lists, false),
    ])?)
}
