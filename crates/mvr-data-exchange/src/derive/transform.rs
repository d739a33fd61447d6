//! A package whose vectors a user's function has changed.

use std::path::Path;

use arrow_schema::DataType;
use mvr_data::checksum::sha256;
use mvr_data::format::TableEncoding;
use mvr_data::numbers::{Dtype, Shape};
use mvr_data::text::counted;
use mvr_data::{
    DataReader, DatasetPackage, Doubt, Error, Matrix, Note, PackageKind, PackageSource, Provenance, Result, TableRole,
    Tokens, Vectors, WriterOptions, options, spelling,
};
use mvr_data_files::{Notes, Tally};
use serde_json::{Value, json};

use super::batched::{ChangeVectors, ObjectToChange, visit_changed};
use super::copy::{copy_file, copy_judgments, copy_vectors, own_files, visit_decoded};
use super::drift::{Drift, keeps_places};
use super::embed::Encoded;
use super::provenance::{Verified, create_derived, inherited_provenance};
use crate::Report;
use crate::publish::publish;

options! {
    /// Which vectors a function changes, and how they are stored.
    #[derive(Debug, Clone)]
    pub struct TransformOptions {
        /// The tables that the function is applied to: base, query or both.
        pub roles: Vec<TableRole> = vec![TableRole::base()],
        /// The dtype to store. By default the first result's, or a float package's own if that is narrower.
        pub dtype: Option<DataType>,
        /// How the new package is stored.
        pub writer: WriterOptions,
    }
    rust_only {
        /// The function's name, for the manifest. Packages that functions of one name have changed can be merged. The
        /// default, and any name in angle brackets, stands for a function without a name.
        pub name: String = "function".into(),
    }
}

/// The advice to transform the queries too. Only Rust and Python have this job.
fn both_roles() -> &'static str {
    spelling::either("set both roles", "give roles=(\"base\", \"query\")")
}

/// Copies an Embedded package, with what `function` pushes in place of each object's vectors.
///
/// Quantised vectors are decoded first. The first result decides the dimension. An object keeps its tokens if it keeps
/// the number and order of its vectors, unless `function` pushes others.
pub fn transform(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    options: &TransformOptions,
    mut function: impl FnMut(Matrix<'_>, &mut Encoded) -> Result<()>,
) -> Result<Report> {
    transform_with_context(package, out, options, |object, result| function(object.vectors, result))
}

/// Does what [`transform`] does, with a function that also gets each object's ID and tokens.
pub fn transform_with_context(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    options: &TransformOptions,
    mut function: impl FnMut(ObjectToChange<'_>, &mut Encoded) -> Result<()>,
) -> Result<Report> {
    transform_in_batches(package, out.as_ref(), options, &mut |objects, results| {
        objects.iter().zip(results).try_for_each(|(object, result)| function(*object, result))
    })
}

/// Does what [`transform`] does, with a function that takes several objects at once.
pub(crate) fn transform_in_batches(
    package: impl PackageSource,
    out: &Path,
    options: &TransformOptions,
    function: &mut ChangeVectors<'_>,
) -> Result<Report> {
    if options.roles.is_empty() || options.roles.contains(&TableRole::ground_truth()) {
        return Err(Error::invalid("the roles to transform are base, query or both"));
    }
    let reader = package.to_reader()?;
    reader.require_kind(PackageKind::Embedded)?;
    let source = Verified::new(reader, out)?;
    let reader = &source.reader;
    // The tables that are transformed go first, since their first result decides the manifest.
    let (changed, unchanged): (Vec<_>, Vec<_>) =
        TableRole::OBJECTS.into_iter().partition(|role| options.roles.contains(role));
    let provenance = inherited_provenance(std::slice::from_ref(&source))?;

    let mut output = Output {
        reader,
        out,
        options,
        provenance,
        package: None,
        changed_roles: &changed,
        without_tokens: 0,
        with_zeros: Tally::default(),
        rounded_to_zeros: Tally::default(),
        drift: Drift::default(),
        notes: Notes::new(options.writer.allow),
    };
    output.notes.extend(source.note.iter().cloned().chain(reader.token_warning()?));
    for &role in &changed {
        visit_changed(reader, role, function, |id, matrix, tokens, result| {
            output.add(role, id, (matrix, tokens), (result.matrix(), &result.tokens[0]))
        })?;
    }
    let no_rows = || Error::invalid("holds nothing to transform").in_file(reader.root_path());
    let package = output.package.take().ok_or_else(no_rows)?;
    output.report_vectors();
    for role in unchanged {
        visit_decoded(reader, role, "transforming", |id, matrix, tokens| {
            copy_vectors(id, matrix, tokens, &package.table(role))
        })
        .map_err(|error| advise_both_roles(error, role))?;
    }
    copy_judgments(reader, &package, |_| true)?;
    for path in &own_files(reader)? {
        copy_file(reader, path, &package, path)?;
    }
    publish(&package, out, &output.notes)
}

fn is_unnamed(name: &str) -> bool {
    name == TransformOptions::default().name || name.starts_with('<')
}

/// Whether a recorded step is by a function that nothing tells from another.
pub(super) fn is_unidentified_step(step: &Value) -> bool {
    step["function"].as_str().is_some_and(is_unnamed) && step.get("id").is_none()
}

/// A table that stays as it is may not fit the new dimension or dtype.
fn advise_both_roles(error: Error, role: TableRole) -> Error {
    if error.kind() != mvr_data::ErrorKind::InvalidInput {
        return error;
    }
    error.within(role).followed_by(format!("to change both tables alike, {}", both_roles()))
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
    /// The objects that have got vectors of zeros: from the function, or from the dtype.
    with_zeros: Tally,
    rounded_to_zeros: Tally,
    /// The tables that the function is applied to.
    changed_roles: &'a [TableRole],
    drift: Drift,
    notes: Notes,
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
        let keeps_tokens = own_tokens.is_empty() && !old_tokens.is_empty() && keeps_places(old_vectors, vectors);
        let tokens = if keeps_tokens { old_tokens } else { own_tokens };
        self.without_tokens += usize::from(tokens.is_empty() && !old_tokens.is_empty());
        let warnings = package.table(role).append_vectors_with_tokens(
            &[id],
            Vectors::Each(&[vectors]),
            std::slice::from_ref(tokens),
        )?;
        // That is the writer's only warning.
        if !warnings.is_empty() && old_vectors.value_faults().zero_vectors == 0 {
            let tally =
                if vectors.value_faults().zero_vectors > 0 { &mut self.with_zeros } else { &mut self.rounded_to_zeros };
            tally.add(id);
        }
        if self.changed_roles.len() == 1 && self.drift.add(old_vectors, vectors) {
            // The first objects tell, so a long job need not run to its end.
            self.report_drift();
            self.notes.settle()?;
        }
        Ok(())
    }

    fn report_drift(&self) {
        if let Some(cosine) = self.drift.low_cosine() {
            let evidence = format!(
                "the function turns the vectors of {} to a mean cosine of {cosine:.2} with the old ones",
                self.changed_roles[0]
            );
            let cure = both_roles();
            self.notes
                .add(Doubt::SpaceChanged, format!("{evidence}, so objects and queries would no longer fit; {cure}"));
        }
    }

    fn report_vectors(&self) {
        self.report_drift();
        if let Some(objects) = self.with_zeros.describe("object") {
            let message = format!(
                "the function gives all-zero vectors for {objects}, and those change MaxSim scores; leave them out"
            );
            self.notes.add(Doubt::VectorsZero, message);
        }
        if let Some(objects) = self.rounded_to_zeros.describe("object") {
            let cure = format!("give a wider {}", spelling::option("dtype"));
            self.notes.add(Doubt::PrecisionLost, format!("rounding turns vectors of {objects} into zeros; {cure}"));
        }
        if self.without_tokens > 0 {
            let objects = counted(self.without_tokens, "object");
            let message =
                format!("the tokens of {objects} are dropped, since the function changed the vectors' number or order");
            self.notes.add(Note::TokensPartial, message);
        }
    }

    /// Creates the package. `first` is what the function has made of `source`.
    fn create(&mut self, source: Matrix<'_>, first: Matrix<'_>) -> Result<DatasetPackage> {
        // In format version 2 the tables may differ, and the one that the function leaves alone must not be rounded.
        let mut own = source.dtype();
        for role in TableRole::OBJECTS {
            let decoded = self.reader.manifest().encoding(role)?.map(|encoding| encoding.decoded().dtype);
            own = decoded.filter(|dtype| dtype.is_float() && dtype.width() > own.width()).unwrap_or(own);
        }
        let is_wider = own.is_float() && first.dtype().is_float() && first.dtype().width() > own.width();
        let dtype = match &self.options.dtype {
            Some(dtype) => Dtype::of(dtype)?,
            None if is_wider || first.dtype() == source.dtype() => own,
            None => first.dtype(),
        };
        if first.dtype() == Dtype::U8 && first.dimension() * 8 == source.dimension() {
            let cure = spelling::option_with("quantize", "binary");
            let message = format!(
                "the function's bytes would be scored as numbers; if they are packed signs, convert with {cure} instead"
            );
            self.notes.add(Doubt::SignsAsNumbers, message);
            self.notes.settle()?;
        }
        let mut step = json!({"function": self.options.name, "roles": self.changed_roles});
        if is_unnamed(&self.options.name) {
            // What it made of which package tells this function from others without a name.
            let id = sha256(&[self.provenance.derived_from.concat().as_bytes(), first.bytes()].concat());
            step["id"] = hex::encode(&id[..8]).into();
        }
        self.provenance.transforms.push(step);
        let encoding = TableEncoding::plain(Shape { dtype, dimension: first.dimension() });
        let manifest = self.reader.manifest().with_encodings(&[encoding.clone(), encoding])?;
        create_derived(self.out, &manifest, self.provenance.clone(), self.options.writer)
    }
}
