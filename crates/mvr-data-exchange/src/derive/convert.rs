//! The same collection in another dtype or form, or a sample of it.

use std::path::Path;

use arrow_buffer::MutableBuffer;
use arrow_schema::DataType;
use mvr_data::internal::errors::InFile;
use mvr_data::internal::numbers::{self, Number, widen};
use mvr_data::internal::text::quoted;
use mvr_data::{DatasetPackage, Manifest, Matrix, PackageKind, PackageSource, Result, TableRole, WriterOptions};

use super::copy::{copy_judgments, copy_object, copy_own_files, copy_vectors};
use super::provenance::{Verified, inherited_provenance};
use super::sample::Sample;
use super::{visit_raw, visit_with_tokens};
use crate::Report;

/// What a conversion changes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ConvertOptions {
    /// The dtype to round the vectors to.
    pub dtype: Option<DataType>,
    /// Keep this many objects of `base`, among them every judged one.
    pub sample: Option<usize>,
    /// Decides which other objects a sample has.
    pub seed: u64,
    /// The new package's compression, shard size and packed payloads, whatever the old one's were.
    pub writer: WriterOptions,
}

/// Copies a package with changes. The source is verified first.
pub fn convert(package: impl PackageSource, out: impl AsRef<Path>, options: &ConvertOptions) -> Result<Report> {
    let out = out.as_ref();
    let mut warnings = Vec::new();
    let source = Verified::new(package.to_reader()?, out)?;
    let mut manifest = inherited_provenance(std::slice::from_ref(&source)).record_in(source.reader.manifest())?;
    let reader = source.reader;
    warnings.extend(reader.token_warning()?);
    if let Some(dtype) = &options.dtype {
        reader.require_kind(PackageKind::Embedded)?;
        manifest = with_dtype(&manifest, dtype)?;
    }
    let sample = match options.sample {
        Some(size) => Some(Sample::draw(&reader, size, options.seed, &mut warnings)?),
        None => None,
    };
    let target = match &options.dtype {
        Some(dtype) => Some(Number::of(dtype)?),
        None => None,
    };
    let package = DatasetPackage::create(out, manifest, options.writer)?;
    let mut rounding = Rounding::default();
    for role in TableRole::OBJECTS {
        let table = package.table(role);
        let keeps = |id: &str| role != TableRole::base() || sample.as_ref().is_none_or(|sample| sample.keeps(id));
        let copied = match reader.manifest().package_kind() {
            PackageKind::Raw => visit_raw(&reader, role, "converting", |object| {
                if keeps(&object.object_id) {
                    copy_object(&object, &table)?;
                }
                Ok(())
            }),
            PackageKind::Embedded => visit_with_tokens(&reader, role, "converting", |id, matrix, tokens| {
                if !keeps(id) {
                    return Ok(());
                }
                let converted = match target {
                    Some(target) => rounding
                        .round(matrix, target)
                        .map_err(|error| error.within(format!("object {}", quoted(id))))?,
                    None => matrix,
                };
                copy_vectors(id, converted, tokens, &table)
            }),
        };
        copied.in_file(reader.root_path())?;
    }
    copy_judgments(&reader, &package)?;
    copy_own_files(&reader, &package)?;
    let mut report = Report::publish(&package, out, &warnings)?;
    if target.is_some() {
        report.largest_error = Some(rounding.largest_error);
    }
    Ok(report)
}

fn with_dtype(manifest: &Manifest, dtype: &DataType) -> Result<Manifest> {
    let mut vector = manifest.key("vector").cloned().unwrap_or_default();
    vector["dtype"] = mvr_data::VectorDtypes::name(dtype)?.into();
    manifest.with_key("vector", vector)
}

/// Converts vectors to another dtype, and records the largest change to any value.
#[derive(Default)]
struct Rounding {
    rounded: MutableBuffer,
    /// One object's values before and after rounding.
    before: Vec<f64>,
    after: Vec<f64>,
    largest_error: f64,
}

impl Rounding {
    fn round(&mut self, matrix: Matrix<'_>, target: Number) -> Result<Matrix<'_>> {
        self.rounded.clear();
        numbers::convert(matrix, target, &mut self.rounded)?;
        let rounded = Matrix::from_parts(&self.rounded, target, matrix.dimension());
        self.before.clear();
        widen(matrix.bytes(), matrix.number(), &mut self.before);
        self.after.clear();
        widen(rounded.bytes(), rounded.number(), &mut self.after);
        let errors = self.before.iter().zip(&self.after).map(|(before, after)| (before - after).abs());
        self.largest_error = errors.fold(self.largest_error, f64::max);
        Ok(rounded)
    }
}
