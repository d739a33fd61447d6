//! The same collection in another dtype or form, or a sample of it.

use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::text::listed;
use mvr_data::{
    Bytes, DataReader, DatasetPackage, Doubt, EarlierPackage, Notice, PackageKind, PackageSource, Progress, Provenance,
    Result, TableRole, Tokens,
};
use mvr_data_files::Notes;
use mvr_data_files::paths::is_readme_or_licence;

use super::convert_options::ConvertOptions;
use super::copy::{copy_file, copy_vectors, own_files};
use super::kept::KeptObjects;
use super::provenance::{Verified, create_derived, inherited_provenance};
use super::recode::{Recoded, Recoder, Top10Kept};
use super::sample::Sample;
use super::update::{Copier, note_on_compression, publish_update};

use crate::Report;
use crate::publish::publish;

/// What only a conversion has to say.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Converted {
    /// The largest change to any value, if the vectors were rounded or quantised.
    pub largest_error: Option<f64>,
    /// The size of the source, unless it is on a server.
    pub bytes_before: Option<Bytes>,
    /// The size of the new package.
    pub bytes_after: Bytes,
    /// If the vectors were changed and there are queries: how much of the source's exact top 10 the new package gives.
    pub top_10_kept: Option<Top10Kept>,
}

/// Copies a package with changes. The source is verified first.
pub fn convert(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    options: &ConvertOptions,
) -> Result<Report<Converted>> {
    let out = out.as_ref();
    options.check()?;
    let mut reader = package.to_reader()?;
    if options.recodes() || options.drop_tokens {
        reader.require_kind(PackageKind::Embedded)?;
    }
    if reads_twice(options) {
        reader = reader.keeping_files_beside(out)?;
    }
    let source = Verified::new(reader, out)?;
    let mut provenance = inherited_provenance(std::slice::from_ref(&source))?;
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
    let recoder = options.recodes().then(|| Recoder::plan(reader, options, &sample)).transpose()?;
    let manifest = match &recoder {
        Some(recoder) => recoder.describe(&mut provenance)?,
        None => reader.manifest().clone(),
    };
    let package = create_derived(out, &options.naming.apply(manifest)?, provenance, options.writer)?;
    for role in TableRole::OBJECTS {
        let codec = recoder.as_ref().map_or(reader.codec(role)?, |recoder| recoder.codec(role));
        package.table(role).store_codebook(codec)?;
    }
    let written = match &recoder {
        Some(recoder) => recoder.write(&package),
        // The choice must not depend on where the source is, since it shows in the digest.
        None if sample.keeps_few_objects(reader)? => copy_objects(reader, &sample, !options.drop_tokens, &package),
        None => keep_shards(reader, options, &sample, &package, &notes),
    };
    let Recoded { largest_error, top_10_kept, doubt, kept } = written.in_file(reader.root_path())?;
    for (role, kept) in TableRole::OBJECTS.into_iter().zip(kept) {
        if kept == 0 && reader.known_row_count(role)?.is_some_and(|rows| rows > 0) {
            notes.add(Doubt::TableEmpty, format!("the sample has no row of {role}; keep more"));
        }
    }
    notes.extend(doubt);
    notes.extend(sample.copy_judgments(reader, &package)?);
    for path in &own_files {
        copy_file(reader, path, &package, path)?;
    }
    if let Some(kept) = top_10_kept {
        let mut provenance = Provenance::of(package.manifest());
        provenance.top_10_kept.push(serde_json::json!(kept));
        package.record_provenance(&provenance)?;
    }
    let bytes_before = Bytes::of(reader)?;
    // Recoding always leaves the index of vectors behind, so that needs no note.
    let report = if options.recodes() {
        publish(&package, out, &notes)?
    } else {
        publish_update(&package, reader, out, &notes)?
    };
    // The package is published, so a late cancellation must not turn it into a failure.
    let bytes_after = Progress::new().watch(|| Bytes::of(package.reader()?))?.unwrap_or_default();
    Ok(report.with(Converted { largest_error, bytes_before, bytes_after, top_10_kept }))
}

/// Copies the objects and queries that the sample keeps. A shard that loses none is kept as it is.
fn keep_shards(
    reader: &DataReader,
    options: &ConvertOptions,
    sample: &Sample,
    package: &DatasetPackage,
    notes: &Notes,
) -> Result<Recoded> {
    if options.drop_ids.is_some() {
        notes.extend(note_on_compression(reader, options.writer)?);
    }
    let copier = Copier {
        sources: &[EarlierPackage::new(reader)?],
        package,
        writer: options.writer,
        is_kept: &|_, role, id| sample.keeps(role, id),
        with_tokens: !options.drop_tokens,
        is_only_storage: sample.record().is_none() && !options.drop_tokens && !options.naming.is_given(),
        step: "converting",
    };
    Ok(Recoded { kept: copier.copy(|_, _, error| error)?.map(|copied| copied.rows), ..Recoded::default() })
}

/// Copies the objects and queries that the sample keeps, one by one. A server is asked only for those.
fn copy_objects(reader: &DataReader, sample: &Sample, with_tokens: bool, package: &DatasetPackage) -> Result<Recoded> {
    let mut copied = Recoded::default();
    for (role, kept) in TableRole::OBJECTS.into_iter().zip(&mut copied.kept) {
        let (objects, table) = (KeptObjects { reader, role, sample }, package.table(role));
        match reader.manifest().package_kind() {
            PackageKind::Raw => *kept = objects.copy_raw("converting", &table)?,
            PackageKind::Embedded => objects.visit_embedded("converting", with_tokens, |id, matrix, tokens| {
                *kept += 1;
                copy_vectors(id, matrix, if with_tokens { tokens } else { Tokens::default() }, &table)
            })?,
        }
    }
    Ok(copied)
}

/// Whether a conversion reads files before it copies them: for their IDs, for an encoding, or to see what is kept.
fn reads_twice(options: &ConvertOptions) -> bool {
    let lists_ids = options.keep_ids.is_some() || options.drop_ids.is_some();
    let draws = options.sample.is_some() || options.queries.is_some() || options.split.is_some();
    lists_ids || draws || options.quantize.is_some() || !options.recodes()
}

/// A doubt about the publisher's own files, which may tell of the rows that a sample drops. A licence does not.
pub(super) fn doubt_unchecked_files(own_files: &[Box<str>]) -> Option<Notice> {
    let unknown: Vec<_> = own_files.iter().filter(|path| !is_readme_or_licence(Path::new(&***path))).collect();
    let evidence = format!(
        "has {} that would be copied whole, with whatever they say of the rows that are dropped",
        listed(&unknown)
    );
    let cure = "look into them, or remove them from a copy of the package and refresh its checksum";
    (!unknown.is_empty()).then(|| Notice::new(Doubt::FilesUnchecked, format!("{evidence}; {cure}")))
}
