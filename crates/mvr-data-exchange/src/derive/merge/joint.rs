//! What the packages must have in common, and the manifest that describes them together.

use std::collections::BTreeSet;

use itertools::Itertools;
use mvr_data::text::{listed, quoted};
use mvr_data::{DataReader, Error, Manifest, Provenance, Result, TableRole};

use crate::derive::provenance::{Verified, inherited_provenance};
use crate::derive::transform::is_unidentified_step;

/// `given` are the user's packages, and `encoded` the same once their vectors are stored alike.
pub(super) fn joint_provenance(given: &[Verified], encoded: &[DataReader]) -> Result<Provenance> {
    let own = Provenance::of(given[0].reader.manifest());
    let mut joint = inherited_provenance(given)?;
    // Adding to a whole collection makes no sample of it.
    joint.sample = own.sample;
    match describe_mixture(encoded) {
        // So that they are never taken for one model's.
        Some(mixture) => joint.transforms.push(serde_json::json!({"mixture": mixture})),
        None => (joint.transforms, joint.top_10_kept) = (own.transforms, own.top_10_kept),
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
    manifests.flat_map(|manifest| license_terms(manifest.license().unwrap_or("NOASSERTION"))).unique().join(" AND ")
}

/// The parts of a licence that all apply, so that a package that is merged again names none twice.
fn license_terms(license: &str) -> Vec<String> {
    let outside_brackets = |operator| {
        let is_outside = |&at: &usize| license[..at].matches('(').count() == license[..at].matches(')').count();
        Vec::from_iter(license.match_indices::<&str>(operator).map(|(at, _)| at).filter(is_outside))
    };
    if !outside_brackets(" OR ").is_empty() {
        return vec![format!("({license})")];
    }
    let ends = outside_brackets(" AND ");
    let starts = std::iter::once(0).chain(ends.iter().map(|end| end + " AND ".len()));
    starts.zip(ends.iter().copied().chain([license.len()])).map(|(start, end)| license[start..end].into()).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_a_licence_again_adds_nothing() {
        let joint = |licenses: [&str; 2]| {
            joint_license(licenses.map(|license| Manifest::raw("toy").unwrap().with_license(license).unwrap()).iter())
        };
        for (added, expected) in [
            ("MIT", "CC0-1.0 AND MIT"),
            ("MIT OR Zlib", "CC0-1.0 AND (MIT OR Zlib)"),
            ("MIT AND ISC OR Zlib", "CC0-1.0 AND (MIT AND ISC OR Zlib)"),
            ("(MIT OR Zlib) AND CC0-1.0", "CC0-1.0 AND (MIT OR Zlib)"),
        ] {
            assert_eq!(joint(["CC0-1.0", added]), expected);
            assert_eq!(joint([expected, added]), expected);
        }
    }
}
