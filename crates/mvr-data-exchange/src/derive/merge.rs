//! Several packages as one.

use std::collections::BTreeSet;
use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::spelling;
use mvr_data::internal::text::{counted, listed, quoted};
use mvr_data::{
    DataTable, DatasetPackage, Error, Manifest, PackageKind, PackageSource, Provenance, Result, RuleCode, TableRole,
    WriterOptions,
};

use super::copy::{copy_object, copy_vectors, own_files};
use super::provenance::{Verified, inherited_provenance};
use super::{visit_raw, visit_with_tokens};
use crate::Report;
use crate::import::{JudgmentSink, name_of};

/// How packages are joined.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct MergeOptions {
    /// Of objects with one ID, and of judgments of one pair in one split and pool, keep the last package's.
    pub replace: bool,
    /// Compression and shard size. Payloads are packed if these say so or any source's are.
    pub writer: WriterOptions,
}

/// Joins packages of one kind, in order. An ID that is in two of them is refused. Each is verified first.
///
/// Payloads are packed if `options` say so or any source's are.
pub fn merge(out: impl AsRef<Path>, packages: &[impl PackageSource], options: WriterOptions) -> Result<Report> {
    merge_with(out, packages, &MergeOptions { replace: false, writer: options })
}

/// [`merge`] with more options.
pub fn merge_with(out: impl AsRef<Path>, packages: &[impl PackageSource], options: &MergeOptions) -> Result<Report> {
    let out = out.as_ref();
    let mut warnings = Vec::new();
    let sources =
        packages.iter().map(|package| Verified::new(package.to_reader()?, out)).collect::<Result<Vec<_>>>()?;
    let mut writer = options.writer.with_validate(true);
    for source in &sources {
        writer.pack_payloads |= source.reader.has_packs()?;
    }
    let package = DatasetPackage::create(out, joint_manifest(&sources, out, &mut warnings)?, writer)?;
    for role in TableRole::OBJECTS {
        copy_objects(&sources, &LastSources::of(&sources, role, options)?, &package.table(role))?;
        warnings.extend(warn_of_missing_tokens(&sources, role)?);
    }
    for Verified { reader, .. } in &sources {
        let root = reader.root_path().display();
        let files = own_files(reader)?.len();
        if files > 0 {
            warnings.push(format!("left out {} that {root} has beside its tables", counted(files, "file")));
        }
        warnings.extend(reader.token_warning()?.map(|warning| format!("{root}: {warning}")));
    }
    let judged = LastSources::of(&sources, TableRole::ground_truth(), options)?;
    let readers = sources.iter().map(|source| &source.reader);
    warnings.extend(JudgmentSink::merge(&package, readers, |source, key| judged.is_replaced(source, key))?);
    Report::publish(&package, out, &warnings)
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
            PackageKind::Raw => visit_raw(reader, role, "merging", |object| {
                if last.is_replaced(number, object.object_id.as_bytes()) {
                    return Ok(());
                }
                copy_object(&object, table).map_err(|error| explain(&object.object_id, error))
            }),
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

fn warn_of_missing_tokens(sources: &[Verified], role: TableRole) -> Result<Option<String>> {
    let mut any_has_tokens = false;
    let mut without = Vec::new();
    for Verified { reader, .. } in sources {
        if reader.has_tokens(role)? {
            any_has_tokens = true;
        } else if !reader.table_info(role).shards.is_empty() {
            without.push(reader.root_path().to_string_lossy());
        }
    }
    let is_mixed = any_has_tokens && !without.is_empty();
    Ok(is_mixed.then(|| format!("only some rows of {role} have tokens, since there are none in {}", listed(without))))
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
    let differ = |pair: &[Provenance]| pair[0].settings != pair[1].settings || pair[0].transforms != pair[1].transforms;
    all.windows(2).any(differ).then(|| "different settings or transforms".into())
}

/// A manifest with only the keys that all the sources agree on.
fn joint_manifest(sources: &[Verified], out: &Path, warnings: &mut Vec<String>) -> Result<Manifest> {
    let first = sources.first().ok_or_else(|| Error::invalid("no package is given"))?.reader.manifest();
    let describe = |manifest: &Manifest| {
        manifest.vector_config().map_or("Raw".into(), |config| format!("Embedded with {}", serde_json::json!(config)))
    };
    let manifests = || sources.iter().map(|source| source.reader.manifest());
    if let Some(other) = sources.iter().find(|source| source.reader.manifest().vector_config() != first.vector_config())
    {
        let message = format!("is {}, and the first package is {}", describe(other.reader.manifest()), describe(first));
        return Err(Error::invalid(message).in_file(other.reader.root_path()));
    }
    let scales_of = |manifest: &Manifest| Provenance::of(manifest).scales;
    if let Some(other) = sources.iter().find(|source| scales_of(source.reader.manifest()) != scales_of(first)) {
        let message =
            "is quantised with other scales than the first package; merge the float packages, and then quantise";
        return Err(Error::invalid(message).in_file(other.reader.root_path()));
    }
    let mut provenance = inherited_provenance(sources);
    if let Some(mixture) = describe_mixture(sources) {
        warnings.push(format!("the vectors come from {mixture}"));
        // So that they are never taken for one model's.
        provenance.transforms.push(serde_json::json!({"mixture": mixture}));
    }
    let mut joint = match first.vector_config() {
        Some(config) => Manifest::embedded(&name_of(out), config.dimension, &config.dtype, &config.scoring)?,
        None => Manifest::raw(&name_of(out))?,
    };
    for key in ["data_name", "data_version", "description", "license", "source"] {
        if let Some(value) = first.key(key).filter(|value| manifests().all(|other| other.key(key) == Some(value))) {
            joint = joint.with_key(key, value.clone())?;
        } else if key == "license" && manifests().any(|manifest| manifest.license().is_some()) {
            warnings.push("the packages' licences differ, so the manifest states none".into());
        }
    }
    provenance.record_in(&joint)
}
