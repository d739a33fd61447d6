//! Several packages as one.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use itertools::Itertools;
use mvr_data::checksum::hash_files;
use mvr_data::error::InFile;
use mvr_data::index::KeyIndex;
use mvr_data::text::{listed, quoted};
use mvr_data::{
    DataReader, DataTable, DatasetPackage, Doubt, Error, Manifest, Note, Notice, PackageKind, PackageSource,
    Provenance, Result, RuleCode, TableRole, WriterOptions, options, spelling,
};
use mvr_data_files::Notes;

use super::copy::{copy_file, copy_vectors, own_files};
use super::copy_raw::copy_raw_table;
use super::provenance::{Verified, create_derived, inherited_provenance};
use super::transform::is_unidentified_step;
use super::visit_with_tokens;
use crate::Report;
use crate::import::{JudgmentSink, name_of};
use crate::publish::publish;

options! {
    /// How packages are joined.
    #[derive(Debug, Clone, Copy)]
    pub struct MergeOptions {
        /// Where packages share an ID or a judgment, keep the later package's.
        pub replace: bool,
        /// How the new package is stored. Its payloads are also packed if any source's are.
        pub writer: WriterOptions,
    }
}

/// Joins packages of one kind, in order. An ID that is in two of them is refused. Each is verified first.
pub fn merge(out: impl AsRef<Path>, packages: &[impl PackageSource], options: &MergeOptions) -> Result<Report> {
    let out = out.as_ref();
    let notes = Notes::new(options.writer.allow);
    let sources = packages
        .iter()
        .map(|package| Verified::new(package.to_reader()?.keeping_files_beside(out)?, out))
        .collect::<Result<Vec<_>>>()?;
    let mut writer = options.writer.with_validate(true);
    for source in &sources {
        writer.pack_payloads |= source.reader.has_packs()?;
        notes.extend(source.note.iter().cloned().chain(source.reader.token_warning()?));
    }
    let manifest = joint_manifest(&sources, out)?;
    let mut provenance = inherited_provenance(&sources);
    if let Some(mixture) = describe_mixture(&sources) {
        let cure = "embed and transform them all alike";
        notes.add(
            Doubt::ModelsDiffer,
            format!("the vectors come from {mixture}, so their scores cannot be compared; {cure}"),
        );
        // So that they are never taken for one model's.
        provenance.transforms.push(serde_json::json!({"mixture": mixture}));
    }
    notes.settle()?;

    let package = create_derived(out, &manifest, provenance, writer)?;
    for role in TableRole::OBJECTS {
        package.table(role).store_codebook(first_with_rows(&sources, role)?.codec(role)?)?;
        copy_objects(&sources, &LastSources::of(&sources, role, options)?, &package.table(role))?;
        notes.extend(note_missing_tokens(&sources, role)?);
    }
    copy_own_files(&sources, &package)?;
    let judged = LastSources::of(&sources, TableRole::ground_truth(), options)?;
    let readers = sources.iter().map(|source| &source.reader);
    JudgmentSink::merge(&package, readers, |source, key| judged.is_replaced(source, key), &notes)?;
    publish(&package, out, &notes)
}

/// Keeps each source's own files, such as a licence. One whose name an earlier source has taken for other content
/// goes below `merged/N`, where N counts the sources from 1.
fn copy_own_files(sources: &[Verified], package: &DatasetPackage) -> Result<()> {
    let mut copied = HashMap::new();
    for (Verified { reader, .. }, number) in sources.iter().zip(1..) {
        let paths = own_files(reader)?;
        for (path, digest) in paths.iter().zip(hash_files(reader.files(), &paths, |_| None)?) {
            let mut new_path = path.to_string();
            while copied.get(&new_path).is_some_and(|earlier| *earlier != digest) {
                new_path = format!("merged/{number}/{new_path}");
            }
            if copied.insert(new_path.clone(), digest).is_none() {
                copy_file(reader, path, package, &new_path)?;
            }
        }
    }
    Ok(())
}

/// For each key of a table that can replace another, the last source that has it.
#[derive(Default)]
struct LastSources {
    keys: KeyIndex,
    sources: Vec<usize>,
}

impl LastSources {
    fn of(sources: &[Verified], role: TableRole, options: &MergeOptions) -> Result<Self> {
        let mut last = Self::default();
        if !options.replace {
            return Ok(last);
        }
        // The first source replaces nothing, and is usually by far the largest.
        for (number, Verified { reader, .. }) in sources.iter().enumerate().skip(1) {
            let mut record = |key: &[u8]| {
                match last.keys.insert(key)? {
                    Some(earlier) => last.sources[earlier] = number,
                    None => last.sources.push(number),
                }
                Ok(())
            };
            if role == TableRole::ground_truth() {
                reader.visit_judgments(|judgment| record(&judgment.key()))?;
            } else {
                reader.visit_ids(role, |id| record(id.as_bytes()))?;
            }
        }
        Ok(last)
    }

    fn is_replaced(&self, source: usize, key: &[u8]) -> bool {
        self.keys.find(key).is_some_and(|number| self.sources[number] > source)
    }
}

fn copy_objects(sources: &[Verified], last: &LastSources, table: &DataTable) -> Result<()> {
    let role = table.role();
    for (number, Verified { reader, .. }) in sources.iter().enumerate() {
        let explain = |id: &str, error| explain_duplicate(error, sources, role, id);
        let copied = match reader.manifest().package_kind() {
            PackageKind::Raw => {
                copy_raw_table(reader, table, "merging", |id| !last.is_replaced(number, id.as_bytes()), explain)
                    .map(drop)
            }
            PackageKind::Embedded => visit_with_tokens(reader, role, "merging", |id, matrix, tokens| {
                if last.is_replaced(number, id.as_bytes()) {
                    return Ok(());
                }
                copy_vectors(id, matrix, tokens, table).map_err(|error| explain(id, error))
            }),
        };
        copied.in_file(reader.root_path())?;
    }
    Ok(())
}

fn note_missing_tokens(sources: &[Verified], role: TableRole) -> Result<Option<Notice>> {
    let mut any_has_tokens = false;
    let mut without = Vec::new();
    for Verified { reader, .. } in sources {
        if reader.has_tokens(role)? {
            any_has_tokens = true;
        } else if has_rows(reader, role) {
            without.push(reader.root_path().to_string_lossy());
        }
    }
    let is_mixed = any_has_tokens && !without.is_empty();
    let message = format!("only some rows of {role} have tokens, since there are none in {}", listed(without));
    Ok(is_mixed.then(|| Notice::new(Note::TokensPartial, message)))
}

/// If `error` is about a duplicate ID, names the first source that has the ID.
fn explain_duplicate(error: Error, sources: &[Verified], role: TableRole, id: &str) -> Error {
    if error.code() != Some(RuleCode::IdDuplicate) {
        return error;
    }
    let Some(first) = sources.iter().find(|source| source.reader.row_of(role, id).is_ok()) else { return error };
    let root = first.reader.root_path().display();
    let cure = format!("{} keeps the later one", spelling::switch("replace"));
    Error::refused(RuleCode::IdDuplicate, format!("the {role} ID {} is already in {root}; {cure}", quoted(id)))
}

/// What the sources' vectors were made with, if that is not the same for all.
fn describe_mixture(sources: &[Verified]) -> Option<String> {
    let all: Vec<_> = sources.iter().map(|source| Provenance::of(source.reader.manifest())).collect();
    let models: BTreeSet<_> = all.iter().map(|provenance| provenance.model.as_deref().unwrap_or("unnamed")).collect();
    if models.len() > 1 {
        return Some(format!("several models: {}", listed(models)));
    }
    if !all.iter().map(|provenance| (&provenance.settings, &provenance.transforms)).all_equal() {
        return Some("different settings or transforms".into());
    }
    let may_differ = all.len() > 1 && all[0].transforms.iter().any(is_unidentified_step);
    may_differ.then(|| "functions without a name, which may differ".into())
}

/// Every source's licence, as SPDX joins them. `NOASSERTION` stands for a source that states none.
fn joint_license<'a>(manifests: impl Iterator<Item = &'a Manifest>) -> String {
    let mut terms = Vec::new();
    for license in manifests.map(|manifest| manifest.license().unwrap_or("NOASSERTION")) {
        if license.contains(" OR ") {
            terms.push(format!("({license})"));
        } else {
            terms.extend(license.split(" AND ").map(String::from));
        }
    }
    terms.iter().unique().join(" AND ")
}

/// A manifest with every source's licence, and those other keys that all the sources agree on.
fn joint_manifest(sources: &[Verified], out: &Path) -> Result<Manifest> {
    let first = &sources.first().ok_or_else(|| Error::invalid("no package is given"))?.reader;
    for Verified { reader, .. } in sources {
        require_same_vectors(sources, reader).in_file(reader.root_path())?;
    }
    let first = first.manifest();
    let manifests = || sources.iter().map(|source| source.reader.manifest());
    let mut joint = match first.vector_config().zip(first.scoring()) {
        Some((config, scoring)) => Manifest::embedded(&name_of(out), config.dimension, &config.dtype, scoring)?,
        None => Manifest::raw(&name_of(out))?,
    };
    for key in ["data_name", "data_version", "description", "license", "source"] {
        if let Some(value) = first.key(key).filter(|value| manifests().all(|other| other.key(key) == Some(value))) {
            joint = joint.with_key(key, value.clone())?;
        } else if key == "license" && manifests().any(|manifest| manifest.license().is_some()) {
            joint = joint.with_license(&joint_license(manifests()))?;
        }
    }
    let encoding_of = |role| first_with_rows(sources, role)?.manifest().encoding(role);
    match (encoding_of(TableRole::base())?, encoding_of(TableRole::query())?) {
        (Some(base), Some(query)) => joint.with_encodings(&[base.clone(), query.clone()]),
        _ => Ok(joint),
    }
}

fn has_rows(reader: &DataReader, role: TableRole) -> bool {
    !reader.table_info(role).shards.is_empty()
}

/// The source that decides a table's encoding.
fn first_with_rows(sources: &[Verified], role: TableRole) -> Result<&DataReader> {
    let first = sources.iter().find(|source| has_rows(&source.reader, role)).or(sources.first());
    first.map(|source| &source.reader).ok_or_else(|| Error::invalid("no package is given"))
}

/// Requires a package to be of the sources' kind, and its stored values to stand for vectors as theirs do.
fn require_same_vectors(sources: &[Verified], other: &DataReader) -> Result<()> {
    for role in TableRole::OBJECTS {
        let first = first_with_rows(sources, role)?;
        let describe = |reader: &DataReader| -> Result<String> {
            let Some(encoding) = reader.manifest().encoding(role)? else { return Ok("Raw".into()) };
            let stored = match encoding.quantization() {
                _ if !has_rows(other, role) => String::new(),
                Some(quantization) => format!(", {role} quantised as {quantization}"),
                None => format!(", {role} in {}", encoding.stored().dtype.name()),
            };
            let scoring = quoted(reader.manifest().scoring().unwrap_or_default());
            Ok(format!("Embedded (dimension {}, scoring {scoring}{stored})", encoding.decoded().dimension))
        };
        let (ours, theirs, earlier) = (describe(first)?, describe(other)?, first.root_path().display());
        if ours != theirs || first.manifest().scoring() != other.manifest().scoring() {
            return Err(Error::invalid(format!("is {theirs}, but {earlier} is {ours}")));
        }
        if has_rows(other, role) && first.codec(role)? != other.codec(role)? {
            let cure = "merge the float packages, and then quantise";
            return Err(Error::invalid(format!("is quantised with other scales or codebooks than {earlier}; {cure}")));
        }
    }
    Ok(())
}
