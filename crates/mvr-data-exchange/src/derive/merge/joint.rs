//! What the packages must have in common, and the manifest that describes them together.

use std::collections::BTreeSet;

use itertools::Itertools;
use mvr_data::text::{listed, quoted};
use mvr_data::{DataReader, Error, Manifest, PackageKind, Provenance, Result, TableRole};

use crate::derive::provenance::{Verified, inherited_provenance};
use crate::derive::transform::is_unidentified_step;

/// `given` are the user's packages, and `encoded` the same once their vectors are stored alike.
pub(super) fn joint_provenance(given: &[Verified], encoded: &[DataReader]) -> Result<Provenance> {
    let first = &given[0].reader;
    let own = Provenance::of(first.manifest());
    let mut joint = inherited_provenance(given);
    // Adding to a whole collection makes no sample of it.
    joint.sample = own.sample;
    match describe_mixture(encoded) {
        // So that they are never taken for one model's.
        Some(mixture) => joint.transforms.push(serde_json::json!({"mixture": mixture})),
        None => (joint.transforms, joint.top_10_kept) = (own.transforms, own.top_10_kept),
    }
    if first.manifest().package_kind() == PackageKind::Raw {
        joint.lineage.extend(first.digest_before_index()?.map(|digest| vec![digest]));
        joint.lineage.extend(Some(own.derived_from).filter(|sources| !sources.is_empty()));
        joint.lineage.extend(own.lineage);
    }
    Ok(joint)
}

/// What the sources' vectors were made with, if that is not the same for all.
pub(super) fn describe_mixture(sources: &[DataReader]) -> Option<String> {
    let all: Vec<_> = sources.iter().map(|source| Provenance::of(source.manifest())).collect();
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

/// A manifest with the first source's name, version and description, and every source's licence.
pub(super) fn joint_manifest(sources: &[DataReader]) -> Result<Manifest> {
    let first = sources[0].manifest();
    let manifests = || sources.iter().map(DataReader::manifest);
    let mut joint = match first.vector_config().zip(first.scoring()) {
        Some((config, scoring)) => Manifest::embedded(first.data_name(), config.dimension, &config.dtype, scoring)?,
        None => Manifest::raw(first.data_name())?,
    };
    for key in ["data_version", "description", "license", "source"] {
        joint = first.key(key).map_or(Ok(joint.clone()), |value| joint.with_key(key, value.clone()))?;
    }
    if !manifests().map(Manifest::license).all_equal() {
        joint = joint.with_license(&joint_license(manifests()))?;
    }
    let encoding_of = |role| first_with_rows(sources, role)?.manifest().encoding(role);
    match (encoding_of(TableRole::base())?, encoding_of(TableRole::query())?) {
        (Some(base), Some(query)) => joint.with_encodings(&[base.clone(), query.clone()]),
        _ => Ok(joint),
    }
}

pub(super) fn has_rows(reader: &DataReader, role: TableRole) -> bool {
    !reader.table_info(role).shards.is_empty()
}

/// The source that decides a table's encoding.
pub(super) fn first_with_rows(sources: &[DataReader], role: TableRole) -> Result<&DataReader> {
    let first = sources.iter().find(|source| has_rows(source, role)).or(sources.first());
    first.ok_or_else(|| Error::invalid("no package is given"))
}

/// Requires a package to be of the sources' kind, and its stored values to stand for vectors as theirs do.
pub(super) fn require_same_vectors(sources: &[DataReader], other: &DataReader) -> Result<()> {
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
            let cure = "give the plain vectors that it was made from instead, which then get the same encoding";
            return Err(Error::invalid(format!("is quantised with other scales or codebooks than {earlier}; {cure}")));
        }
    }
    Ok(())
}
