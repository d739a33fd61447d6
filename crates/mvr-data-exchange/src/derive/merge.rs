//! Several packages as one.

use std::collections::BTreeSet;
use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::{counted, listed, quoted};
use mvr_data::{
    DatasetPackage, Error, Manifest, PackageKind, PackageSource, Result, RuleCode, TableRole, Vectors, WriterOptions,
};

use super::copy::{copy_object, own_files};
use super::provenance::{Verified, model_of};
use super::{visit_embedded, visit_raw, with_provenance};
use crate::Report;
use crate::import::{JudgmentSink, name_of};

/// Joins packages of one kind, in order. An ID that is in two of them is refused. Each is verified first.
///
/// Payloads are packed if `options` say so or any source's are.
pub fn merge(out: impl AsRef<Path>, packages: &[impl PackageSource], mut options: WriterOptions) -> Result<Report> {
    let out = out.as_ref();
    let mut warnings = Vec::new();
    let sources =
        packages.iter().map(|package| Verified::new(package.to_reader()?, out)).collect::<Result<Vec<_>>>()?;
    for source in &sources {
        options.pack_payloads |= source.reader.has_packs()?;
    }
    let package =
        DatasetPackage::create(out, joint_manifest(&sources, out, &mut warnings)?, options.with_validate(true))?;
    for role in TableRole::OBJECTS {
        let table = package.table(role);
        for Verified { reader, .. } in &sources {
            let explain = |id: &str, error| explain_duplicate(error, &sources, role, id);
            let copied = match reader.manifest().package_kind() {
                PackageKind::Raw => visit_raw(reader, role, "merging", |object| {
                    copy_object(&object, &table).map_err(|error| explain(&object.object_id, error))
                }),
                PackageKind::Embedded => visit_embedded(reader, role, "merging", |id, matrix| {
                    table.append_vectors(&[id], Vectors::Each(&[matrix])).map_err(|error| explain(id, error))?;
                    Ok(())
                }),
            };
            copied.in_file(reader.root_path())?;
        }
    }
    for Verified { reader, .. } in &sources {
        let files = own_files(reader)?.len();
        if files > 0 {
            let root = reader.root_path().display();
            warnings.push(format!("left out {} that {root} has beside its tables", counted(files, "file")));
        }
    }
    warnings.extend(JudgmentSink::merge(&package, sources.iter().map(|source| &source.reader))?);
    Report::publish(&package, out, &warnings)
}

/// If `error` is about a duplicate ID, names the first source that has the ID.
fn explain_duplicate(error: Error, sources: &[Verified], role: TableRole, id: &str) -> Error {
    if error.code() != Some(RuleCode::IdDuplicate) {
        return error;
    }
    let Some(first) = sources.iter().find(|source| source.reader.row_of(role, id).is_ok()) else { return error };
    let root = first.reader.root_path().display();
    Error::refused(RuleCode::IdDuplicate, format!("the {role} ID {} is already in {root}", quoted(id)))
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
    let models: BTreeSet<_> = manifests().filter_map(model_of).collect();
    if models.len() > 1 {
        warnings.push(format!("the vectors come from several models: {}", listed(models)));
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
    let digests: Vec<_> = sources.iter().map(|source| source.digest.clone()).collect();
    let shared_model = model_of(first).filter(|model| manifests().all(|other| model_of(other) == Some(model)));
    with_provenance(&joint, &digests, shared_model)
}
