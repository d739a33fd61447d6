//! A package whose vectors a user's function has changed.

use std::path::Path;

use arrow_schema::DataType;
use mvr_data::internal::format::Coding;
use mvr_data::internal::numbers::Number;
use mvr_data::internal::spelling;
use mvr_data::internal::text::counted;
use mvr_data::{
    DataReader, DatasetPackage, Error, Matrix, PackageKind, PackageSource, Provenance, Result, TableRole, Tokens,
    Vectors, WriterOptions,
};
use serde_json::json;

use super::copy::{copy_judgments, copy_own_files, copy_vectors};
use super::provenance::{Verified, inherited_provenance};
use super::recode::with_vector;
use super::{Encoded, visit_with_tokens};
use crate::Report;
use crate::report::Tally;

/// Which vectors a function changes, and how they are stored.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TransformOptions {
    /// The tables that it is applied to: `base` by default, `query`, or both.
    pub roles: Vec<TableRole>,
    /// The function's name, for the manifest.
    pub name: String,
    /// The dtype to store. By default the first result's, or a float package's own if that is narrower.
    pub dtype: Option<DataType>,
    /// Compression and shard size.
    pub writer: WriterOptions,
}

impl Default for TransformOptions {
    fn default() -> Self {
        Self { roles: vec![TableRole::base()], name: "function".into(), dtype: None, writer: WriterOptions::default() }
    }
}

/// Copies an Embedded package, with what `function` pushes in place of each object's vectors.
///
/// Quantised vectors are decoded first. The first result decides the dimension. An object keeps its tokens if it keeps
/// its number of vectors, unless `function` pushes others.
pub fn transform(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    options: &TransformOptions,
    mut function: impl FnMut(Matrix<'_>, &mut Encoded) -> Result<()>,
) -> Result<Report> {
    let out = out.as_ref();
    if options.roles.is_empty() || options.roles.contains(&TableRole::ground_truth()) {
        return Err(Error::invalid("the roles to transform are base, query or both"));
    }
    let reader = package.to_reader()?;
    reader.require_kind(PackageKind::Embedded)?;
    let source = Verified::new(reader, out)?;
    let reader = &source.reader;
    // Those that are transformed go first, since their first result decides the manifest.
    let (changed, unchanged): (Vec<_>, Vec<_>) =
        TableRole::OBJECTS.into_iter().partition(|role| options.roles.contains(role));
    let mut provenance = inherited_provenance(std::slice::from_ref(&source));
    provenance.transforms.push(json!({"function": options.name, "roles": changed}));
    provenance.scales = None;

    let mut output = Output {
        reader,
        out,
        options,
        provenance,
        package: None,
        without_tokens: 0,
        with_zeros: Tally::default(),
        warnings: Vec::from_iter(reader.token_warning()?),
    };
    for &role in &changed {
        visit_decoded(reader, role, |id, matrix, tokens| {
            let mut result = Encoded::default();
            let filled = result.add_batch(std::iter::once(id.to_owned()), |result| function(matrix, result));
            filled.map_err(|error| error.reworded(|message| message.replace("the encoder", "the function")))?;
            result
                .objects()
                .try_for_each(|(vectors, own_tokens)| output.add(role, id, (matrix, &tokens), (vectors, own_tokens)))
        })?;
    }
    let no_rows = || Error::invalid("holds nothing to transform").in_file(reader.root_path());
    let package = output.package.ok_or_else(no_rows)?;
    for role in unchanged {
        visit_decoded(reader, role, |id, matrix, tokens| copy_vectors(id, matrix, tokens, &package.table(role)))
            .map_err(|error| advise_both_roles(error, role))?;
    }
    copy_judgments(reader, &package)?;
    copy_own_files(reader, &package)?;
    let mut warnings = output.warnings;
    if let Some(objects) = output.with_zeros.describe("object") {
        let dtype = spelling::option("dtype");
        warnings
            .push(format!("all-zero vectors are stored for {objects}; if rounding made them, give a wider {dtype}"));
    }
    if output.without_tokens > 0 {
        let objects = counted(output.without_tokens, "object");
        warnings.push(format!("the tokens of {objects} are dropped, since the function changed the number of vectors"));
    }
    Report::publish(&package, out, &warnings)
}

fn visit_decoded(
    reader: &DataReader,
    role: TableRole,
    mut visit: impl FnMut(&str, Matrix<'_>, Tokens) -> Result<()>,
) -> Result<()> {
    let coding = reader.coding(role)?;
    let mut scratch = Vec::new();
    visit_with_tokens(reader, role, "transforming", |id, stored, tokens| {
        visit(id, coding.decode(stored, &mut scratch), tokens)
    })
}

/// A table that stays as it is may not fit the new dimension or dtype.
fn advise_both_roles(error: Error, role: TableRole) -> Error {
    if error.kind() != mvr_data::ErrorKind::InvalidInput {
        return error;
    }
    error.within(role).followed_by(format!("to change both tables alike, give both as {}", spelling::option("roles")))
}

/// The new package, which is created for the first result.
struct Output<'a> {
    reader: &'a DataReader,
    out: &'a Path,
    options: &'a TransformOptions,
    provenance: Provenance,
    package: Option<DatasetPackage>,
    /// The objects whose tokens no longer fit.
    without_tokens: usize,
    /// The objects that have got vectors of zeros.
    with_zeros: Tally,
    warnings: Vec<String>,
}

/// One object's vectors and tokens.
type Object<'a> = (Matrix<'a>, &'a Tokens);

impl Output<'_> {
    fn add(&mut self, role: TableRole, id: &str, before: Object<'_>, after: Object<'_>) -> Result<()> {
        let (old_vectors, old_tokens) = before;
        let (vectors, own_tokens) = after;
        let package = match &self.package {
            Some(package) => package,
            None => {
                let package = self.create(old_vectors, vectors)?;
                self.package.insert(package)
            }
        };
        let tokens =
            if own_tokens.is_empty() && vectors.rows() == old_vectors.rows() { old_tokens } else { own_tokens };
        self.without_tokens += usize::from(tokens.is_empty() && !old_tokens.is_empty());
        let warnings = package.table(role).append_vectors_with_tokens(
            &[id],
            Vectors::Each(&[vectors]),
            std::slice::from_ref(tokens),
        )?;
        // That is the writer's only warning.
        if !warnings.is_empty() && old_vectors.value_faults().zero_vectors == 0 {
            self.with_zeros.add(id);
        }
        Ok(())
    }

    /// `first` is what the function has made of `source`.
    fn create(&mut self, source: Matrix<'_>, first: Matrix<'_>) -> Result<DatasetPackage> {
        let are_floats = source.number().is_float() && first.number().is_float();
        let number = match &self.options.dtype {
            Some(dtype) => Number::of(dtype)?,
            None if are_floats && source.number().width() < first.number().width() => source.number(),
            None => first.number(),
        };
        if first.number() == Number::U8 && first.dimension() * 8 == source.dimension() {
            let cure = spelling::option_with("quantize", "binary");
            self.warnings.push(format!(
                "the bytes are scored as numbers; if they are packed signs, convert with {cure} instead"
            ));
        }
        let manifest = with_vector(self.reader.manifest(), first.dimension(), number, Coding::Plain)?;
        DatasetPackage::create(self.out, self.provenance.record_in(&manifest)?, self.options.writer)
    }
}
