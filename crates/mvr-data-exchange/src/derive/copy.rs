//! Passes over a package's objects, and copies them and its other contents.

use arrow_array::RecordBatch;
use itertools::Itertools;
use mvr_data::checksum::Tree;
use mvr_data::error::InFile;
use mvr_data::format::names;
use mvr_data::format::rows::{Judgment, VectorColumn, judgments, object_ids};
use mvr_data::{
    DataReader, DataTable, DatasetPackage, Matrix, RawObject, Result, TableRole, Tokens, Vectors, progress,
};
use mvr_data_files::output::create_with_parents;

/// The objects of a Raw table, for a caller that reads few of their payloads.
pub(super) fn raw_objects(reader: &DataReader, role: TableRole) -> Result<impl Iterator<Item = Result<RawObject>>> {
    let objects_in = move |batch: RecordBatch| (0..batch.num_rows()).map(move |row| RawObject::of(reader, &batch, row));
    Ok(reader.get_batched_scanner(role)?.map(move |batch| Ok(objects_in(batch?))).flatten_ok())
}

/// Calls `visit` with each object of a Raw table. Progress is reported under the name `step`.
pub(crate) fn visit_raw(
    reader: &DataReader,
    role: TableRole,
    step: &'static str,
    mut visit: impl FnMut(RawObject) -> Result<()>,
) -> Result<()> {
    reader.begin_pass(role, step, "objects")?;
    for batch in reader.get_batched_scanner(role)? {
        let batch = batch?;
        for row in 0..batch.num_rows() {
            progress::advance(1)?;
            reader.read_payloads_ahead(&batch, row..batch.num_rows());
            visit(RawObject::of(reader, &batch, row))?;
        }
    }
    Ok(())
}

/// Calls `visit` with the ID, decoded vectors and tokens of each object of an Embedded table.
pub(super) fn visit_decoded(
    reader: &DataReader,
    role: TableRole,
    step: &'static str,
    mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
) -> Result<()> {
    let codec = reader.codec(role)?;
    let mut scratch = Vec::new();
    visit_with_tokens(reader, role, step, |id, stored, tokens| visit(id, codec.decode(stored, &mut scratch)?, tokens))
}

/// Calls `visit` with the ID and stored values of each object of an Embedded table. Progress goes under `step`.
pub(crate) fn visit_embedded(
    reader: &DataReader,
    role: TableRole,
    step: &'static str,
    mut visit: impl FnMut(&str, Matrix<'_>) -> Result<()>,
) -> Result<()> {
    reader.begin_pass(role, step, "objects")?;
    for batch in reader.get_batched_scanner(role)? {
        let batch = batch?;
        let vectors = VectorColumn::of(&batch)?;
        for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
            progress::advance(1)?;
            visit(id, vectors.matrix(row))?;
        }
    }
    Ok(())
}

/// Calls `visit` with the ID, stored values and tokens of each object of an Embedded table.
pub(crate) fn visit_with_tokens(
    reader: &DataReader,
    role: TableRole,
    step: &'static str,
    mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
) -> Result<()> {
    reader.begin_pass(role, step, "objects")?;
    reader.visit_with_tokens(role, |id, matrix, tokens| {
        progress::advance(1)?;
        visit(id, matrix, tokens)
    })
}

pub(super) fn copy_vectors(id: &str, vectors: Matrix<'_>, tokens: Tokens, table: &DataTable) -> Result<()> {
    table.append_vectors_with_tokens(&[id], Vectors::Each(&[vectors]), &[tokens]).map(drop)
}

/// Copies each judgment that is kept to where it was: in `ground_truth`, or set aside.
pub(super) fn copy_judgments(
    source: &DataReader,
    package: &DatasetPackage,
    mut is_kept: impl FnMut(&Judgment<'_>) -> bool,
) -> Result<()> {
    for batch in source.get_batched_scanner(TableRole::ground_truth())? {
        for judgment in judgments(&batch?).filter(&mut is_kept) {
            package.append_judgment(judgment)?;
        }
    }
    for batch in source.scan_set_aside()? {
        for judgment in judgments(&batch?).filter(&mut is_kept) {
            package.set_aside(judgment)?;
        }
    }
    Ok(())
}

/// The publisher's own files, such as a licence.
pub(super) fn own_files(source: &DataReader) -> Result<Vec<Box<str>>> {
    let mut paths = Tree::covered_files(source.files())?;
    paths.retain(|path| !names::is_reserved(path));
    Ok(paths)
}

/// Copies the source's file at `path` to `new_path` in the new package.
pub(super) fn copy_file(source: &DataReader, path: &str, package: &DatasetPackage, new_path: &str) -> Result<()> {
    package.with_staging(|staging| {
        let mut copy = create_with_parents(&staging.path().join(new_path))?;
        std::io::copy(&mut source.files().stream(path)?, &mut copy).in_file(source.files().full_name(path))?;
        copy.close()
    })
}
