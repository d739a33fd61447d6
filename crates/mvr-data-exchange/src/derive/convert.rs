//! The same collection in another dtype or form, or a sample of it.

use std::path::Path;

use arrow_buffer::MutableBuffer;
use arrow_schema::DataType;
use mvr_data::internal::errors::InFile;
use mvr_data::internal::numbers::{self, Number, widen};
use mvr_data::internal::text::quoted;
use mvr_data::{
    DatasetPackage, Manifest, Matrix, PackageKind, PackageSource, Result, TableRole, Vectors, WriterOptions,
};

use super::copy::{copy_judgments, copy_object, copy_own_files};
use super::provenance::{Verified, model_of};
use super::sample::Sample;
use super::{visit_embedded, visit_raw, with_provenance};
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
    let (out, mut warnings) = (out.as_ref(), Vec::new());
    let Verified { reader, digest } = Verified::new(package.to_reader()?, out)?;
    let mut manifest = with_provenance(reader.manifest(), &[digest], model_of(reader.manifest()))?;
    if let Some(dtype) = &options.dtype {
        reader.require_kind(PackageKind::Embedded)?;
        manifest = with_dtype(&manifest, dtype)?;
    }
    let sample = options.sample.map(|size| Sample::draw(&reader, size, options.seed, &mut warnings)).transpose()?;
    let target = options.dtype.as_ref().map(Number::of).transpose()?;
    let (package, mut rounding) = (DatasetPackage::create(out, manifest, options.writer)?, Rounding::default());
    for role in TableRole::OBJECTS {
        let table = package.table(role);
        let keeps = |id: &str| role != TableRole::base() || sample.as_ref().is_none_or(|sample| sample.keeps(id));
        match reader.manifest().package_kind() {
            PackageKind::Raw => visit_raw(&reader, role, "converting", |object| match keeps(&object.object_id) {
                true => copy_object(&object, &table),
                false => Ok(()),
            }),
            PackageKind::Embedded => visit_embedded(&reader, role, "converting", |id, matrix| {
                if keeps(id) {
                    let rounded = target.map_or(Ok(matrix), |target| rounding.round(matrix, target));
                    let rounded = rounded.map_err(|error| error.within(format!("object {}", quoted(id))))?;
                    table.append_vectors(&[id], Vectors::Each(&[rounded]))?;
                }
                Ok(())
            }),
        }
        .in_file(reader.root_path())?;
    }
    copy_judgments(&reader, &package)?;
    copy_own_files(&reader, &package)?;
    Ok(Report { largest_error: target.map(|_| rounding.largest_error), ..Report::publish(&package, out, &warnings)? })
}

fn with_dtype(manifest: &Manifest, dtype: &DataType) -> Result<Manifest> {
    let mut vector = manifest.key("vector").cloned().unwrap_or_default();
    vector["dtype"] = mvr_data::VectorDtypes::name(dtype)?.into();
    manifest.with_key("vector", vector)
}

#[derive(Default)]
struct Rounding {
    rounded: MutableBuffer,
    wide: [Vec<f64>; 2],
    largest_error: f64,
}

impl Rounding {
    fn round(&mut self, matrix: Matrix<'_>, target: Number) -> Result<Matrix<'_>> {
        self.rounded.clear();
        numbers::convert(matrix, target, &mut self.rounded)?;
        let rounded = Matrix::from_parts(&self.rounded, target, matrix.dimension());
        for (wide, values) in self.wide.iter_mut().zip([matrix, rounded]) {
            wide.clear();
            widen(values.bytes(), values.number(), wide);
        }
        let errors = self.wide[0].iter().zip(&self.wide[1]).map(|(before, after)| (before - after).abs());
        self.largest_error = errors.fold(self.largest_error, f64::max);
        Ok(rounded)
    }
}
