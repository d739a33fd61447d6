//! An Embedded package as flat matrices with lengths and IDs.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use mvr_data::internal::{Number, quoted};
use mvr_data::{DataReader, Error, PackageKind, Result, TableRole};

use super::judgments::{file_name, write_trec};
use crate::derive::visit_embedded;
use crate::output::write_with;
use crate::source::lists::begins_like_json;

/// The values follow as the shards hold them, so only this is ours to write.
fn header(number: Number, shape: &str) -> Vec<u8> {
    let (kind, width) = (&number.name()[..1], number.width());
    let text = format!("{{'descr': '<{kind}{width}', 'fortran_order': False, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00", &118u16.to_le_bytes()[..], format!("{text:117}\n").as_bytes()].concat()
}

pub(super) fn write(
    reader: &DataReader,
    folder: &Path,
    splits: &BTreeSet<String>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    reader.require_kind(PackageKind::Embedded)?;
    let Some(config) = reader.manifest().vector_config() else { return Ok(()) };
    for role in TableRole::OBJECTS {
        let mut lengths = Vec::new();
        write_with(&folder.join(format!("{role}_ids.txt")), |file| {
            visit_embedded(reader, role, "listing", |id, matrix| {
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
            file.write_all(&header(Number::I64, &format!("{},", lengths.len())))?;
            Ok(file.write_all(bytemuck::cast_slice(&lengths))?)
        })?;
        write_with(&folder.join(format!("{role}.npy")), |file| {
            let shape = format!("{}, {}", lengths.iter().sum::<i64>(), config.dimension);
            file.write_all(&header(Number::of(&config.dtype)?, &shape))?;
            visit_embedded(reader, role, "exporting", |_, matrix| Ok(file.write_all(matrix.bytes())?))
        })?;
    }
    splits.iter().try_for_each(|split| {
        write_trec(reader, &folder.join(format!("qrels.{}.txt", file_name(split)?)), split, warnings)
    })
}
