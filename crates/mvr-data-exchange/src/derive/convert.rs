//! The same collection in another dtype or form, or a sample of it.

use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::text::listed;
use mvr_data::{DataReader, Doubt, Error, Notice, PackageKind, PackageSource, Result, TableRole};
use mvr_data_files::Notes;
use mvr_data_files::paths::is_readme_or_licence;

use super::convert_options::ConvertOptions;
use super::copy::{copy_file, copy_vectors, own_files};
use super::kept::KeptObjects;
use super::provenance::{Verified, create_derived, inherited_provenance};
use super::recode::Recoder;
use super::sample::Sample;

use crate::Report;
use crate::publish::publish;

/// What only a conversion has to say.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Converted {
    /// The largest change to any value, if the vectors were rounded or quantised.
    pub largest_error: Option<f64>,
}

/// Copies a package with changes. The source is verified first.
pub fn convert(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    options: &ConvertOptions,
) -> Result<Report<Converted>> {
    let out = out.as_ref();
    if options.seed != 0 && options.sample.is_none() && options.queries.is_none() {
        return Err(Error::unused_option("seed", "no sample is drawn"));
    }
    let mut reader = package.to_reader()?;
    if reads_twice(&reader, options) {
        reader = reader.keeping_files_beside(out)?;
    }
    let source = Verified::new(reader, out)?;
    let mut provenance = inherited_provenance(std::slice::from_ref(&source));
    let reader = &source.reader;
    let notes = Notes::new(options.writer.allow);
    notes.extend(source.note.iter().cloned().chain(reader.token_warning()?));
    let sample = Sample::draw(reader, options, &notes)?;
    let own_files = own_files(reader)?;
    if sample.record().is_some() {
        notes.extend(doubt_unchecked_files(&own_files).map(|doubt| doubt.in_file(reader.root_path())));
    }
    notes.settle()?;
    provenance.sample.extend(sample.record());
    let mut recoder = Recoder::plan(reader, options, &sample)?;
    let manifest = match &recoder {
        Some(recoder) => recoder.describe(reader.manifest(), &mut provenance)?,
        None => reader.manifest().clone(),
    };
    let package = create_derived(out, &manifest, provenance, options.writer)?;
    for role in TableRole::OBJECTS {
        let table = package.table(role);
        table.store_codebook(recoder.as_ref().map_or(reader.codec(role)?, |recoder| recoder.codec(role)))?;
        let mut kept = 0;
        let objects = KeptObjects { reader, role, sample: &sample };
        let copied = match reader.manifest().package_kind() {
            PackageKind::Raw => objects.copy_raw("converting", &table).map(|copied| kept = copied),
            PackageKind::Embedded => objects.visit_embedded("converting", true, |id, matrix, tokens| {
                kept += 1;
                let in_object = |error: mvr_data::Error| error.in_object(id);
                let converted = match &mut recoder {
                    Some(recoder) => recoder.recode(role, id, matrix, &tokens).map_err(in_object)?,
                    None => matrix,
                };
                copy_vectors(id, converted, tokens, &table)
            }),
        };
        copied.in_file(reader.root_path())?;
        if kept == 0 && reader.known_row_count(role)?.is_some_and(|rows| rows > 0) {
            notes.add(Doubt::TableEmpty, format!("the sample has no row of {role}; keep more"));
        }
    }
    notes.extend(recoder.as_ref().and_then(Recoder::doubt_lost_vectors));
    notes.extend(sample.copy_judgments(reader, &package)?);
    for path in &own_files {
        copy_file(reader, path, &package, path)?;
    }
    let largest_error = recoder.and_then(|recoder| recoder.largest_error());
    Ok(publish(&package, out, &notes)?.with(Converted { largest_error }))
}

/// Whether a conversion reads files before it copies them: for their IDs, for an encoding, or to find packed payloads.
fn reads_twice(reader: &DataReader, options: &ConvertOptions) -> bool {
    let lists_ids = options.keep_ids.is_some() || options.drop_ids.is_some();
    let draws = options.sample.is_some() || options.queries.is_some() || options.split.is_some();
    lists_ids || draws || options.quantize.is_some() || reader.manifest().package_kind() == PackageKind::Raw
}

/// A doubt about the publisher's own files, which may tell of the rows that a sample drops. A licence does not.
fn doubt_unchecked_files(own_files: &[Box<str>]) -> Option<Notice> {
    let unknown: Vec<_> = own_files.iter().filter(|path| !is_readme_or_licence(Path::new(&***path))).collect();
    let evidence = format!(
        "has {} that would be copied whole, with whatever they say of the rows that are dropped",
        listed(&unknown)
    );
    let cure = "look into them, or remove them from a copy of the package and refresh its checksum";
    (!unknown.is_empty()).then(|| Notice::new(Doubt::FilesUnchecked, format!("{evidence}; {cure}")))
}
