//! Whether two packages describe one collection.

use super::difference::compare_table;
use super::{Findings, Ledger};
use crate::error::{Result, RuleCode, if_present};
use crate::format::names::MANIFEST;
use crate::format::rows::object_ids;
use crate::format::{PackageKind, Provenance, TableRole};
use crate::read::DataReader;
use crate::text::{counted, listed, quoted};

/// How many of an Embedded package's first IDs are looked up in the Raw one, if no manifest links the two.
const IDS_CHECKED: usize = 100;

/// Compares the IDs of one table with the other package's.
pub(super) fn compare_ids(ledger: &Ledger, other: &DataReader, role: TableRole, findings: &mut Findings) -> Result<()> {
    let ours = ledger.keys(role);
    let mut shared = vec![false; ours.next_number()];
    findings.set_path(role.name());
    other.visit_ids(role, |id| {
        match ours.find(id.as_bytes()) {
            Some(row) => shared[row] = true,
            None => findings.add(RuleCode::IdsDiffer, || format!("{} is only in the other package", quoted(id))),
        }
        Ok(())
    })?;
    for row in ours.numbers().filter(|&row| !shared[row]) {
        findings.add(RuleCode::IdsDiffer, || format!("{} is only in this package", quoted(ours.text(row))));
    }
    Ok(())
}

/// Reports other judgments and other content, under which the same IDs give other scores.
pub(super) fn compare_contents(ours: &DataReader, other: &DataReader, findings: &mut Findings) -> Result<()> {
    compare_judgments(ours, other, findings)?;
    let doubt = match (ours.manifest().package_kind(), other.manifest().package_kind()) {
        (PackageKind::Raw, PackageKind::Raw) => return compare_objects(ours, other, findings),
        (PackageKind::Embedded, PackageKind::Raw) => describe_other_source(ours, other)?,
        (PackageKind::Raw, PackageKind::Embedded) => describe_other_source(other, ours)?,
        (PackageKind::Embedded, PackageKind::Embedded) => describe_two_sources(ours, other),
    };
    if let Some(message) = doubt {
        findings.set_path(MANIFEST);
        findings.add(RuleCode::SourceDiffers, || format!("{message}, so the texts may differ"));
    }
    Ok(())
}

fn compare_judgments(ours: &DataReader, other: &DataReader, findings: &mut Findings) -> Result<()> {
    let role = TableRole::ground_truth();
    let table = compare_table(other, ours, role)?;
    findings.set_path(role.name());
    for (count, examples, how) in [
        (table.added, &table.examples.added, "only in this package"),
        (table.removed, &table.examples.removed, "only in the other package"),
        (table.changed, &table.examples.changed, "with another label or source"),
    ] {
        if let Some(example) = examples.first() {
            let describe = || format!("{} {how}, such as {}", counted(count, "judgment"), quoted(example));
            findings.add_many(RuleCode::JudgmentsDiffer, count, describe);
        }
    }
    Ok(())
}

fn compare_objects(ours: &DataReader, other: &DataReader, findings: &mut Findings) -> Result<()> {
    for role in TableRole::OBJECTS {
        let table = compare_table(other, ours, role)?;
        if table.changed > 0 {
            let examples = listed(&table.examples.changed);
            let describe = || format!("{} with other content, such as {examples}", counted(table.changed, "object"));
            findings.set_path(role.name());
            findings.add_many(RuleCode::SourceDiffers, table.changed, describe);
        }
    }
    Ok(())
}

/// Vectors do not show their texts, so only the manifest can tell. One that names no source gives no doubt.
fn describe_other_source(embedded: &DataReader, raw: &DataReader) -> Result<Option<String>> {
    let provenance = Provenance::of(embedded.manifest());
    let sources = provenance.raw_sources();
    if !provenance.names_raw_sources() || raw.has_content_of(sources)? {
        return Ok(None);
    }
    Ok(Some(format!("the vectors were made from the package {}, which is not the Raw one given", sources.join(", "))))
}

/// A quick sign that `embedded` was not made from `raw`: its manifest, or if that names no source, its first IDs.
pub fn describe_wrong_pair(embedded: &DataReader, raw: &DataReader) -> Result<Option<String>> {
    let would_download = [embedded, raw].iter().any(|package| package.files().reads_are_costly());
    if would_download || Provenance::of(embedded.manifest()).names_raw_sources() {
        return describe_other_source(embedded, raw);
    }
    let Some(first) = embedded.get_batched_scanner(TableRole::base())?.next().transpose()? else { return Ok(None) };
    for id in object_ids(&first).iter().flatten().take(IDS_CHECKED) {
        if if_present(raw.row_of(TableRole::base(), id))?.is_none() {
            return Ok(Some(format!(
                "the vectors were made from a package that has {}, unlike the Raw one given",
                quoted(id)
            )));
        }
    }
    Ok(None)
}

fn describe_two_sources(ours: &DataReader, other: &DataReader) -> Option<String> {
    let provenances = [ours, other].map(|package| Provenance::of(package.manifest()));
    let [ours, other] = provenances.each_ref().map(|provenance| provenance.raw_sources().join(", "));
    let differ = provenances.iter().all(Provenance::names_raw_sources) && ours != other;
    differ.then(|| format!("these vectors were made from the package {ours}, and the others from {other}"))
}
