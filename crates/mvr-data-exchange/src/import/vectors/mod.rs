//! Vectors from npy, npz, Parquet and Arrow files.

mod archives;
mod arrays;
mod ids;
mod sink;
mod tables;

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::internal::progress;
use mvr_data::{DataReader, Error, PackageSource, Result, TableRole};

use super::collection::require_present;
use super::{ImportOptions, JudgmentSink};
use crate::source::Source;
use crate::source::npy::{Archive, Array};
use crate::source::paths::{files_in, in_order};
use crate::{QrelsFile, Report};
use sink::{Destination, TableSink};

/// The files of one table of vectors. Numbered files go in numeric order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VectorFiles {
    /// npy, npz, Parquet or Arrow files, or a folder of them.
    pub paths: Vec<PathBuf>,
    /// For npy: how many vectors each object has, as npy, JSON or text.
    pub lengths: Vec<PathBuf>,
    /// For padded npy: which vectors are kept.
    pub masks: Vec<PathBuf>,
    /// The objects' IDs, as text with one a line, JSON or npy.
    pub ids: Option<PathBuf>,
}

/// The vectors and judgments of a collection, and how to read them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VectorSet {
    /// The objects that are searched.
    pub base: VectorFiles,
    /// The queries.
    pub query: VectorFiles,
    /// Files of judgments.
    pub qrels: Vec<QrelsFile>,
    /// A package whose judgments are copied.
    pub judgments_from: Option<PathBuf>,
    /// The same for a package that is already open. It is used if `judgments_from` is not set.
    pub judgments_from_opened: Option<DataReader>,
    /// The dtype to store; by default that of the files.
    pub dtype: Option<DataType>,
    /// The manifest's `vector.scoring`; `chamfer` by default.
    pub scoring_scheme: Option<String>,
    /// Leave out vectors that are all zeros, as padding.
    pub drop_zero_vectors: bool,
    /// Read uint16 values as the bits of float16 ones.
    pub uint16_as_float16: bool,
}

/// Imports vectors as an Embedded package.
pub fn import_vectors(out: impl AsRef<Path>, set: &VectorSet, options: &ImportOptions) -> Result<Report> {
    let (out, mut warnings) = (out.as_ref(), Vec::new());
    for files in [&set.base, &set.query] {
        require_present(files.paths.iter().chain(&files.lengths).chain(&files.masks).chain(&files.ids))?;
    }
    require_present(set.qrels.iter().map(|file| &file.path))?;
    let judged = match &set.judgments_from {
        Some(path) => Some(path.to_reader()?),
        None => set.judgments_from_opened.clone(),
    };
    judged.iter().try_for_each(|source| crate::output::refuse_inside(source, out))?;
    let mut destination = Destination::new(out, set, options, judged.as_ref())?;
    for (role, files) in TableRole::OBJECTS.into_iter().zip([&set.base, &set.query]) {
        progress::begin("importing", "objects", None);
        let mut sink = TableSink::new(&mut destination, role, files)?;
        read(files, &mut sink, &mut warnings)?;
        sink.finish(&mut warnings)?;
    }
    let package = destination.into_package(&mut warnings)?;
    let mut judgments = JudgmentSink::new(&package, options.strict);
    judged.iter().try_for_each(|source| judgments.add_package(source))?;
    set.qrels.iter().try_for_each(|file| judgments.add_file(file, &mut warnings))?;
    judgments.finish(&mut warnings)?;
    Report::publish(&package, out, &warnings)
}

fn read(files: &VectorFiles, sink: &mut TableSink<'_, '_>, warnings: &mut Vec<String>) -> Result<()> {
    let (role, is_cut) = (sink.role, !files.lengths.is_empty() || !files.masks.is_empty());
    if !files.lengths.is_empty() && !files.masks.is_empty() {
        return Err(Error::invalid(format!("give --{role}-lengths or --{role}-mask, not both")));
    }
    if files.paths.is_empty() && (is_cut || files.ids.is_some() || role == TableRole::base()) {
        return Err(Error::invalid(format!("no file of vectors is given with --{role}")));
    }
    let mut named = Vec::new();
    for path in in_order(&files.paths) {
        match path.is_dir() {
            true => named.extend(files_in(&path, warnings)?.into_iter().map(|(id, path)| (Some(id), path))),
            false => named.push((None, path)),
        }
    }
    if is_cut {
        let open = |path: &PathBuf| match Source::open(path)? {
            Source::Npy(file) => Array::map(&file, path),
            other => Err(other.unfit(path, "npy, since lengths or a mask are given")),
        };
        let all = |paths: &[PathBuf]| paths.iter().map(open).collect::<Result<Vec<_>>>();
        let arrays = all(&named.into_iter().map(|(_, path)| path).collect::<Vec<_>>())?;
        return match files.masks.is_empty() {
            true => arrays::read_with_length_files(&arrays, &in_order(&files.lengths), sink),
            false => arrays::read_masked(&arrays, &all(&in_order(&files.masks))?, sink),
        };
    }
    let is_object_each = sink.ids.given_count() == Some(named.len());
    for (id, path) in &named {
        match Source::open(path)? {
            Source::Npy(file) => {
                let array = Array::map(&file, path)?;
                match array.shape.len() == 2 && (id.is_some() || is_object_each) {
                    true => arrays::read_one(&array, id.as_deref(), sink)?,
                    false => arrays::read_padded(&array, sink)?,
                }
            }
            Source::Npz(file) => archives::read(&mut Archive::open(file, path)?, path, sink)?,
            Source::Columnar(mut table) => tables::read(&mut table, path, sink)?,
            other => return Err(other.unfit(path, "npy, npz, Parquet or Arrow")),
        }
    }
    Ok(())
}
