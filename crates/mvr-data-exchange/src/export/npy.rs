//! An Embedded package as flat matrices with lengths and IDs.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use mvr_data::format::{Codec, TableEncoding};
use mvr_data::numbers::Dtype;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, PackageKind, Result, TableRole};
use mvr_data_files::Notes;
use mvr_data_files::lists::begins_like_json;
use mvr_data_files::output::write_with;
use npyz::{DType, WriteOptions, WriterBuilder};

use super::judgments::{file_name, write_trec};
use crate::derive::visit_embedded;

/// Starts an npy file. The values follow as the shards hold them: little-endian, in C order.
pub(super) fn write_header(file: &mut impl Write, dtype: Dtype, shape: &[u64]) -> Result<()> {
    // NumPy's code for a type is the first letter of its name, and its width.
    let code = format!("<{}{}", &dtype.name()[..1], dtype.width());
    let dtype = DType::Plain(code.parse().map_err(Error::invalid)?);
    WriteOptions::new_header_only().dtype(dtype).shape(shape).writer(file).write_header_only()?;
    Ok(())
}

pub(super) fn write(
    reader: &DataReader,
    folder: &Path,
    splits: &BTreeSet<String>,
    codec_of: impl Fn(TableRole) -> Result<Codec>,
    notes: &Notes,
) -> Result<()> {
    reader.require_kind(PackageKind::Embedded)?;
    for role in TableRole::OBJECTS {
        let Some(stored) = reader.manifest().stored_shape(role) else { continue };
        let codec = codec_of(role)?;
        let mut lengths = Vec::new();
        write_with(&folder.join(format!("{role}_ids.txt")), |file| {
            visit_embedded(reader, role, "listing", |id, matrix| {
                // Readers tell a list's encoding and form from how it starts.
                let misleads = lengths.is_empty() && (id.starts_with('\u{feff}') || begins_like_json(id.trim_start()));
                if misleads || id.contains(['\n', '\r', '\t', '\0']) || id.trim().is_empty() {
                    let message = format!(
                        "a list with one ID a line cannot hold {role} object {}; export to parquet",
                        quoted(id)
                    );
                    return Err(Error::invalid(message));
                }
                lengths.push(matrix.rows() as i64);
                Ok(writeln!(file, "{id}")?)
            })
        })?;
        write_with(&folder.join(format!("{role}_lengths.npy")), |file| {
            write_header(file, Dtype::I64, &[lengths.len() as u64])?;
            Ok(file.write_all(bytemuck::cast_slice(&lengths))?)
        })?;
        write_with(&folder.join(format!("{role}.npy")), |file| {
            let shape = codec.quantized().map_or(stored, TableEncoding::decoded);
            write_header(file, shape.dtype, &[lengths.iter().sum::<i64>() as u64, shape.dimension as u64])?;
            let mut scratch = Vec::new();
            visit_embedded(reader, role, "exporting", |_, stored| {
                Ok(file.write_all(codec.decode(stored, &mut scratch)?.bytes())?)
            })
        })?;
    }
    for split in splits {
        let path = folder.join(format!("qrels.{}.txt", file_name(split)?));
        write_trec(reader, &path, split, notes)?;
    }
    Ok(())
}
